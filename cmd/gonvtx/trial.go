package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os/signal"
	"regexp"
	"syscall"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/profile"
	"github.com/gonvtx/gonvtx/internal/tool/trial"
)

// trialOptions are the arguments that prove and tune both take.
type trialOptions struct {
	profile profile.Job
	metric  trial.Metric
	budget  time.Duration // 0 if none was given
	format  string
}

// rateUnit finds the unit of a rate in a pattern. To take a rate for a time would turn the verdict around.
var rateUnit = regexp.MustCompile(`(?i)(/|per[ _])s(ec|econd)?\b|\ba second\b|\b[qrft]ps\b|throughput`)

// parseTrial adds the shared flags to a command's own, and reads the arguments.
func parseTrial(flags *flag.FlagSet, help string, args []string, stderr *console.Console) (o trialOptions, err error) {
	flags.StringVar(&o.format, "format", "text", "")
	flags.Func("budget", "", lengthInto(&o.budget))
	flags.Func("metric", "", o.metric.SetPattern)
	flags.BoolVar(&o.metric.HigherIsBetter, "higher-is-better", false, "")
	p := &o.profile
	p.Callbacks, p.Console, p.Options.MinGap = "all", stderr, analysis.DefaultMinGap
	flags.StringVar(&p.Options.Between, "between", "", "")
	flags.StringVar(&p.Nsys, "nsys", "", "")
	flags.BoolVar(&p.Recorder, "recorder", false, "")
	buildFlags := listFlag(flags, "build-flag")
	p.Targets, p.Args, err = parse(flags, help, args)
	p.BuildFlags = *buildFlags
	switch {
	case err != nil && len(p.Targets) > 0:
		return o, fmt.Errorf("%w (the program's own arguments go after --)", err)
	case err != nil:
		return o, err
	case len(p.Targets) == 0:
		return o, fmt.Errorf("name a package or a binary; see gonvtx %s --help", flags.Name())
	case o.format != "text" && o.format != "json":
		return o, fmt.Errorf("unknown format %q; the formats of %s are text and json", o.format, flags.Name())
	case o.budget == 0 && isGiven(flags, "budget"):
		return o, errors.New("--budget must be above 0")
	case o.metric.HigherIsBetter && o.metric.IsTime():
		return o, errors.New("--higher-is-better needs --metric")
	}
	if pattern := o.metric.Pattern; pattern != nil && !isGiven(flags, "higher-is-better") {
		o.metric.HigherIsBetter = rateUnit.MatchString(pattern.String())
	}
	return o, nil
}

func isGiven(flags *flag.FlagSet, name string) (given bool) {
	flags.Visit(func(f *flag.Flag) { given = given || f.Name == name })
	return given
}

// untilHangUp returns a context that also ends when the terminal closes.
// The program runs in a session of its own, so only we can stop it then.
func untilHangUp(ctx context.Context) (_ context.Context, stop func()) {
	if signal.Ignored(syscall.SIGHUP) {
		return ctx, func() {}
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}
