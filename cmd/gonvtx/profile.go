package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/profile"
)

const profileHelp = `Usage: gonvtx profile [flags] PKG|PKG@VERSION|BINARY [-- ARGS]

Builds PKG with the hooks in it, runs it under nsys, or under the built-in
recorder if no nsys works, and prints on stderr why the GPU was idle. Stdin,
stdout and the exit status are the program's. Ctrl-C and SIGTERM end the capture
and then reach the program. If the program succeeds and leaves no report, the
exit status is 2.

` + profileFlagsHelp + `
Examples:
  gonvtx profile ./cmd/app -- -port 8080
  gonvtx profile --delay 30s --duration 10s --build-flag=-tags=cuda ./cmd/server
  gonvtx profile --recorder --between batch -o before ./app
  gonvtx profile --count 5 -o before/ ./cmd/app
`

const profileFlagsHelp = `Flags:
  -o, --output NAME   name the report (default gonvtx-PROGRAM, numbered if taken)
  -f, --force         overwrite a report of that name
  --count N           run it N times, for gonvtx diff; -o then names a folder
  --delay D           start the capture after D, such as 30s
  --duration D        end it after D and report at once; the program goes on
  --fail-over N%      as for gonvtx stalls; a failing program's status comes first
  --min-gap, --between, --from, --to   as for gonvtx stalls
  --callbacks LIST    as GO_NVTX_CALLBACKS, which is the default if set; else all
  --nsys PATH         the nsys to use (default: PATH, then the usual folders)
  --recorder          use the built-in recorder even if there is an nsys
  --max-size SIZE     end a recording at SIZE, such as 200MiB (default 1GiB)
  --nsys-flag FLAG    pass a flag to nsys profile; may be repeated
  --build-flag FLAG   pass a flag to go build; may be repeated
`

func runProfile(ctx context.Context, stderr *console.Console, args []string) (int, error) {
	return runJob(ctx, stderr, "profile", profileHelp, args)
}

// runJob is gonvtx profile and gonvtx test.
func runJob(ctx context.Context, stderr *console.Console, name, help string, args []string) (int, error) {
	job := &profile.Job{Tests: name == "test", Console: stderr}
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	options, output, budget := gapFlags(flags), outputFlag(flags), budgetFlag(flags)
	flags.BoolVar(&job.Force, "force", false, "")
	flags.BoolVar(&job.Force, "f", false, "")
	flags.StringVar(&job.Callbacks, "callbacks", cmp.Or(os.Getenv("GO_NVTX_CALLBACKS"), "all"), "")
	flags.StringVar(&job.Nsys, "nsys", "", "")
	flags.BoolVar(&job.Recorder, "recorder", false, "")
	flags.Func("count", "", countInto(&job.Count))
	flags.Func("delay", "", lengthInto(&job.Window.Delay))
	flags.Func("duration", "", lengthInto(&job.Window.Duration))
	flags.StringVar(&job.MaxSize, "max-size", "", "")
	nsysFlags, buildFlags := listFlag(flags, "nsys-flag"), listFlag(flags, "build-flag")
	var err error
	switch job.Targets, job.Args, err = parse(flags, help, args); {
	case errors.Is(err, flag.ErrHelp):
		return 0, nil
	case err != nil && job.Tests:
		return 0, fmt.Errorf("%w (the flags of go test go after --)", err)
	case err != nil && len(job.Targets) > 0:
		return 0, fmt.Errorf("%w (the program's own arguments go after --)", err)
	case err != nil:
		return 0, err
	case len(job.Targets) == 0 && job.Tests:
		job.Targets = []string{"."}
	case len(job.Targets) == 0:
		return 0, errors.New("name a package or a binary; see gonvtx profile --help")
	}
	job.Output, job.Options, job.NsysFlags, job.BuildFlags = *output, *options, *nsysFlags, *buildFlags

	result, err := job.Run(ctx)
	switch {
	case errors.Is(err, profile.ErrNotRun):
		stderr.Say("%v", err)
		return exitBadInput, nil
	case err != nil:
		return 0, err
	}
	gateStatus := budget.apply(stderr, result.Check)
	if result.Summary == nil { // the job has said why
		gateStatus = exitBadInput
	}
	return cmp.Or(result.Status, gateStatus), nil
}

func countInto(count *int) func(string) error {
	return func(value string) (err error) {
		*count, err = strconv.Atoi(value)
		if err != nil || *count < 1 {
			return errors.New("want a number of runs, such as 5")
		}
		return nil
	}
}

// lengthInto reads a duration. A bare number is seconds, as it is for nsys.
func lengthInto(length *time.Duration) func(string) error {
	return func(value string) (err error) {
		if *length, err = time.ParseDuration(value); err != nil && value != "" && value[len(value)-1] <= '9' {
			*length, err = time.ParseDuration(value + "s")
		}
		if err != nil || *length < 0 {
			return errors.New("want a duration such as 500ms or 30s")
		}
		return nil
	}
}
