package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/gate"
	"github.com/gonvtx/gonvtx/internal/tool/console"
)

// parse reads flags before and after the operands, up to any "--", and
// returns what follows that as rest. On --help it prints help.
func parse(flags *flag.FlagSet, help string, args []string) (operands, rest []string, err error) {
	if i := slices.Index(args, "--"); i >= 0 {
		args, rest = args[:i], args[i+1:]
	}
	flags.SetOutput(io.Discard)
	for {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			fmt.Print(help)
			return nil, nil, err
		} else if err != nil {
			return operands, nil, fmt.Errorf("%w; see gonvtx %s --help", err, flags.Name())
		}
		if flags.NArg() == 0 {
			return operands, rest, nil
		}
		operands, args = append(operands, flags.Arg(0)), flags.Args()[1:]
	}
}

func outputFlag(flags *flag.FlagSet) *string {
	output := flags.String("o", "", "")
	flags.StringVar(output, "output", "", "")
	return output
}

func listFlag(flags *flag.FlagSet, name string) *[]string {
	list := new([]string)
	flags.Func(name, "", func(value string) error {
		*list = append(*list, value)
		return nil
	})
	return list
}

func gapFlags(flags *flag.FlagSet) *analysis.Options {
	options := &analysis.Options{MinGap: analysis.DefaultMinGap}
	flags.StringVar(&options.Between, "between", "", "")
	flags.StringVar(&options.From, "from", "", "")
	flags.StringVar(&options.To, "to", "", "")
	flags.Func("min-gap", "", func(value string) (err error) {
		if options.MinGap, err = time.ParseDuration(strings.ReplaceAll(value, " ", "")); err != nil || options.MinGap < 0 {
			return errors.New("want a duration such as 100us or 2ms")
		}
		return nil
	})
	return options
}

// A budget is the value of --fail-over.
type budget struct {
	share float64
	given bool
}

func budgetFlag(flags *flag.FlagSet) *budget {
	b := new(budget)
	flags.Func("fail-over", "", func(value string) (err error) {
		b.share, err = parseShare(value)
		b.given = true
		return err
	})
	return b
}

// apply returns the exit status that a gate calls for, and says why unless that is 0.
func (b *budget) apply(stderr *console.Console, check func(budget float64) (gate.Outcome, string)) int {
	if !b.given {
		return 0
	}
	switch outcome, sentence := check(b.share); outcome {
	case gate.Over:
		stderr.Say("%s", sentence)
		return exitOverBudget
	case gate.Undecided:
		stderr.Say("--fail-over: %s", sentence)
		return exitBadInput
	}
	return 0
}

// parseShare insists on the percent sign: 0.5 could mean 0.5% or a half.
func parseShare(value string) (float64, error) {
	number, hasSign := strings.CutSuffix(strings.TrimSpace(value), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !hasSign && percent != 0 || !(percent >= 0 && percent <= 100) {
		return 0, errors.New("want a percentage from 0% to 100%, such as 5%")
	}
	return percent / 100, nil
}
