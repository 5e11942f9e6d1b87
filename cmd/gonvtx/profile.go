package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/summary"
	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/tool/build"
	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/run"
)

const profileHelp = `Usage: gonvtx profile [flags] PKG|BINARY [-- ARGS]

Builds PKG with the hooks in it, runs it under nsys, or under the built-in
recorder if there is no nsys, and prints on stderr why the GPU was idle. Stdin,
stdout and the exit status are the program's. Ctrl-C and SIGTERM end the capture
and then reach the program.

Flags:
  -o, --output NAME   name the report (default gonvtx-PROGRAM, numbered if taken)
  -f, --force         overwrite a report of that name
  --callbacks LIST    as GO_NVTX_CALLBACKS, which is the default if set; else all
  --nsys PATH         the nsys to use (default: PATH, then the usual folders)
  --recorder          use the built-in recorder even if there is an nsys
  --nsys-flag FLAG    pass a flag to nsys profile; may be repeated
  --build-flag FLAG   pass a flag to go build; may be repeated
  --min-gap, --between  as for gonvtx stalls

Examples:
  gonvtx profile ./cmd/app -- -port 8080
  gonvtx profile --build-flag=-tags=cuda --nsys-flag=--duration=10 ./cmd/app
  gonvtx profile --recorder --between batch -o before ./app
`

func runProfile(ctx context.Context, stderr *console.Console, args []string) (int, error) {
	flags := flag.NewFlagSet("profile", flag.ContinueOnError)
	options, output := gapFlags(flags), outputFlag(flags)
	force := flags.Bool("force", false, "")
	flags.BoolVar(force, "f", false, "")
	callbacks := flags.String("callbacks", cmp.Or(os.Getenv("GO_NVTX_CALLBACKS"), "all"), "")
	nsysPath, recorder := flags.String("nsys", "", ""), flags.Bool("recorder", false, "")
	nsysFlags, buildFlags := listFlag(flags, "nsys-flag"), listFlag(flags, "build-flag")
	operands, programArgs, err := parse(flags, profileHelp, args)
	switch {
	case err != nil && len(operands) > 0:
		return 0, fmt.Errorf("%w (the program's own arguments go after --)", err)
	case err != nil:
		return 0, err
	case len(operands) == 0:
		return 0, errors.New("name a package or a binary; see gonvtx profile --help")
	case capture.Disabled():
		return 0, errors.New("NVTX_DISABLE is set, so nothing would be recorded")
	}
	target, err := run.FindTarget(operands)
	if err != nil {
		return 0, err
	}
	if target.IsBinary && len(*buildFlags) > 0 {
		return 0, fmt.Errorf("--build-flag does not apply: %s is a binary", operands[0])
	}

	job := &run.Run{
		Binary: target.Path, Args: programArgs, Callbacks: *callbacks, NsysFlags: *nsysFlags,
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Console: stderr,
	}
	using, err := job.ChooseTool(ctx, target, *nsysPath, *recorder)
	if err != nil {
		return 0, err
	}
	if err := job.ChooseReport(*output, target.Name, *force); err != nil {
		return 0, err
	}
	if !target.IsBinary {
		b, err := build.ParseArgs(*buildFlags)
		if err != nil {
			return 0, err
		} else if len(b.Targets) > 0 || b.Output != "" {
			return 0, errors.New("--build-flag takes flags of go build other than -o, as in --build-flag=-tags=cuda")
		}
		dir, err := os.MkdirTemp("", "gonvtx-profile-")
		if err != nil {
			return 0, err
		}
		defer os.RemoveAll(dir)
		job.Binary = filepath.Join(dir, target.Executable())
		b.Targets, b.Output = operands, job.Binary
		if err := compile(ctx, stderr, b); err != nil {
			return 0, err
		}
	}

	stderr.Say("profiling with %s", using)
	status, err := job.Wait()
	if err != nil {
		stderr.Say("%v", err) // and not returned, since a signal for the program may have cancelled ctx
		return exitBadInput, nil
	}
	summarize(stderr, job, *options)
	return status, nil
}

// summarize never fails the command, whose exit status is the program's.
func summarize(stderr *console.Console, job *run.Run, options summary.Options) {
	reports := job.Reports()
	if len(reports) == 0 {
		stderr.Say("no report was written")
		return
	}
	ctx, stop := interruptible()
	defer stop()
	nsysPath := ""
	if job.Nsys != nil {
		nsysPath = job.Nsys.Path
	}
	if findings, err := analyze(ctx, stderr, reports[0], nsysPath, options); err != nil {
		stderr.Say("%v", err)
	} else {
		fmt.Fprintln(stderr)
		render.Text(stderr, findings)
		fmt.Fprintln(stderr)
	}
	stderr.Say("wrote %s", strings.Join(reports, ", "))
}
