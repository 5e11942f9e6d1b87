package profile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/tool/build"
	"github.com/gonvtx/gonvtx/internal/tool/child"
	"github.com/gonvtx/gonvtx/internal/tool/nsys"
	"github.com/gonvtx/gonvtx/internal/tool/run"
)

// A Program is the target of a Job, with the tool that will record it. It can be run many times.
type Program struct {
	job     *Job
	target  target
	tool    choice
	command child.Command // Binary is empty until a package is built
	scratch []string      // the folders of what was built
}

// Find checks the job, finds its target and chooses the tool. The caller must call Close.
func (j *Job) Find(ctx context.Context) (*Program, error) {
	if err := j.check(); err != nil {
		return nil, err
	}
	t, err := findTarget(j.Targets, j.Tests)
	if err != nil {
		return nil, err
	}
	if t.binary != "" && len(j.BuildFlags) > 0 {
		return nil, fmt.Errorf("--build-flag does not apply: %s is a binary", j.Targets[0])
	}
	tool, err := j.chooseTool(ctx, t)
	if err != nil {
		return nil, err
	}
	return &Program{job: j, target: t, tool: tool, command: child.Command{Binary: t.binary, Args: j.Args}}, nil
}

// Close removes what was built.
func (p *Program) Close() {
	for _, dir := range p.scratch {
		os.RemoveAll(dir)
	}
}

// IsBinary reports whether the target is taken as it is, and not built.
func (p *Program) IsBinary() bool { return p.target.binary != "" }

// Build builds a package with the hooks in it. A binary is taken as it is.
func (p *Program) Build(ctx context.Context) error {
	if p.IsBinary() {
		return nil
	}
	b, args, err := p.describeBuild(ctx)
	if err != nil {
		return err
	}
	built, err := p.buildWithHooks(ctx, b)
	if err != nil {
		return err
	}
	p.command = commandFor(b, built, args)
	return nil
}

// commandFor returns the command that runs what was built.
func commandFor(b build.Build, built build.Result, args []string) child.Command {
	command := child.Command{Binary: b.Output, Args: args}
	if b.Tests { // as go test runs them
		path := filepath.Join(built.GOROOT, "bin") + string(os.PathListSeparator) + os.Getenv("PATH")
		command.Dir = built.Dir
		command.Env = []string{"PWD=" + built.Dir, "PATH=" + strings.TrimSuffix(path, string(os.PathListSeparator))}
	}
	return command
}

// BuildPlain returns the program as its user ships it, with no hooks added.
func (p *Program) BuildPlain(ctx context.Context) (child.Command, error) {
	if p.IsBinary() {
		return p.command, nil
	}
	b, args, err := p.describeBuild(ctx)
	if err != nil {
		return child.Command{}, err
	}
	built, err := b.RunPlain(ctx)
	return commandFor(b, built, args), err
}

// describeBuild returns a build that writes into a new folder, and the arguments that are left for the program.
func (p *Program) describeBuild(ctx context.Context) (b build.Build, args []string, err error) {
	dir, err := os.MkdirTemp("", "gonvtx-profile-")
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return b, nil, err
	}
	p.scratch = append(p.scratch, dir)
	j := p.job
	b, err = build.ParseArgs(j.BuildFlags)
	if err != nil {
		return b, nil, err
	}
	if len(b.Targets) > 0 || b.Output != "" {
		return b, nil, errors.New("--build-flag takes flags of go build other than -o, as in --build-flag=-tags=cuda")
	}
	b.Targets, b.Tests, b.Console = j.Targets, j.Tests, j.Console
	b.Output = filepath.Join(dir, p.target.executable())
	if !j.Tests {
		return b, j.Args, nil
	}
	inherited, err := build.InheritedTestFlags(ctx)
	if err != nil {
		return b, nil, err
	}
	more, args, err := build.SplitTestFlags(append(inherited, j.Args...))
	b.Flags = append(b.Flags, more...)
	return b, args, err
}

// buildWithHooks takes the recorder, and no GPU, if the program builds only without cgo.
func (p *Program) buildWithHooks(ctx context.Context, b build.Build) (build.Result, error) {
	b.NoWall = !p.wantsWall()
	if !p.tool.forceCgo {
		return b.Run(ctx)
	}
	var log bytes.Buffer
	withCgo := b
	withCgo.Cgo, withCgo.Log = true, &log
	built, err := withCgo.Run(ctx)
	if err == nil || ctx.Err() != nil {
		p.job.Console.Write(log.Bytes())
		return built, err
	}
	failure := nsys.LastLines(append([]byte(err.Error()+"\n"), log.Bytes()...), 4)
	built, err = b.Run(ctx)
	if err != nil {
		return built, err
	}
	p.tool, err = p.job.doWithoutCgo("with CGO_ENABLED=1 the program does not build: %s", failure)
	return built, err
}

// Tool says in words what records the program.
func (p *Program) Tool() string { return p.tool.String() }

// Reserve settles where a report goes. The name is as for the flag -o.
func (p *Program) Reserve(name string) (*run.Report, error) {
	return run.Reserve(run.Naming{
		Asked: name, Program: p.target.name, Ext: p.tool.ext(), Wall: p.writesWall(), Overwrite: p.job.Force,
	})
}

// writesWall reports whether a wall profile goes beside the report.
func (p *Program) writesWall() bool { return p.wantsWall() && os.Getenv(run.WallVariable) == "" }

func (p *Program) wantsWall() bool {
	// The program itself warns of words that it does not know.
	config, _ := capture.Variables{Callbacks: p.job.Callbacks}.Parse()
	return config.Wall
}

// Command returns the built program, on this process's standard files.
func (p *Program) Command() child.Command {
	command := p.command
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	return command
}

// NewRun returns a profiled run of Command. The caller sets Captured.
func (p *Program) NewRun(report *run.Report) *run.Run {
	j, command := p.job, p.Command()
	command.Env = slices.Concat(j.environment(), command.Env)
	return &run.Run{
		Command: command, Console: j.Console,
		Window: j.Window, Nsys: p.tool.nsys, NsysFlags: j.NsysFlags, Report: report, Wall: p.writesWall(),
	}
}
