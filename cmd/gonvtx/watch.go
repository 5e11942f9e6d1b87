package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"

	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/profile"
	"github.com/gonvtx/gonvtx/internal/tool/watch"
)

const watchHelp = `Usage: gonvtx watch [flags] PKG|PKG@VERSION|BINARY [-- ARGS]
       gonvtx watch [flags] URL

Takes a short window of a server now and then, and serves why its GPU was idle,
and at which function: /metrics for Prometheus, /debug/pprof/idle for go tool
pprof, and / for people. Between windows the hooks are off.

It starts the program, and passes on stdin, stdout, signals and the exit status.
Or it asks a running server, at the URL of that server's hooks/web handler. A URL
with no path means /debug/gonvtx.

Flags:
  --listen ADDR       where to serve (default localhost:7464). Anyone who can
                      reach it sees the program's functions and files
  --every D           the average time from one window to the next (default 30s)
  --for D             the length of a window, up to 1m (default 1s)
  --keep DIR          keep the pages of the 20 worst windows in DIR
  --keep-size SIZE    and no more than SIZE of them (default 100MiB)
  --token-file FILE   send the URL the bearer token in FILE; the default is
                      the one in GONVTX_WATCH_TOKEN, if that is set
  --min-gap, --between, --build-flag   as for gonvtx profile

Examples:
  gonvtx watch --keep /var/lib/gonvtx ./server -- -port 8080
  gonvtx watch http://localhost:6060/debug/gonvtx
`

func runWatch(ctx context.Context, stderr *console.Console, args []string) (int, error) {
	job := &watch.Job{
		Profile: profile.Job{Console: stderr},
		Every:   watch.DefaultEvery, Length: watch.DefaultLength, KeepSize: watch.DefaultKeepSize,
	}
	if err := parseWatch(job, args); err != nil {
		return 0, err
	}
	watch.Restart()
	return job.Run(ctx)
}

// parseWatch fills the job in from the arguments.
func parseWatch(job *watch.Job, args []string) (err error) {
	flags := flag.NewFlagSet("watch", flag.ContinueOnError)
	flags.StringVar(&job.Address, "listen", watch.DefaultAddress, "")
	flags.Func("every", "", lengthInto(&job.Every))
	flags.Func("for", "", lengthInto(&job.Length))
	flags.StringVar(&job.KeepDir, "keep", "", "")
	flags.Func("keep-size", "", func(value string) error {
		size, ok := capture.ParseSize(value)
		if !ok || size < 1<<20 {
			return errors.New("want a size of 1MiB or more, such as 500MiB")
		}
		job.KeepSize = int64(size)
		return nil
	})
	flags.StringVar(&job.TokenFile, "token-file", "", "")
	p := &job.Profile
	options, buildFlags := gapFlags(flags), listFlag(flags, "build-flag")
	p.Targets, p.Args, err = parse(flags, watchHelp, args)
	p.Options, p.BuildFlags = *options, *buildFlags
	_, _, addressErr := net.SplitHostPort(job.Address)
	switch {
	case err != nil && len(p.Targets) > 0:
		return fmt.Errorf("%w (the program's own arguments go after --)", err)
	case err != nil:
		return err
	case len(p.Targets) == 0:
		return errors.New("name a package, a binary or a URL; see gonvtx watch --help")
	case options.From != "" || options.To != "":
		return errors.New("--from and --to do not apply to gonvtx watch")
	case addressErr != nil:
		return errors.New("--listen: want an address, such as " + watch.DefaultAddress)
	case job.Length == 0 || job.Length > watch.MaxLength:
		return errors.New("--for must be over 0 and at most 1m")
	case job.Every < job.Length:
		return fmt.Errorf("--every is %v, and cannot be less than --for, which is %v", job.Every, job.Length)
	}
	isURL := watch.IsURL(p.Targets[0])
	switch {
	case isURL && len(p.Targets)+len(p.Args)+len(p.BuildFlags) > 1:
		return errors.New("a URL is a server that runs already, so it takes no arguments, --build-flag or second URL")
	case !isURL && job.TokenFile != "":
		return errors.New("--token-file applies only to a URL")
	}
	return nil
}
