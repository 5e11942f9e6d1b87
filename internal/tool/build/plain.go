package build

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// RunPlain builds the program as go build would, with nothing added to it.
// It finds the package in the same way as Run.
func (b Build) RunPlain(ctx context.Context) (Result, error) {
	defer b.Console.Step("building without the hooks")()
	scratch, err := os.MkdirTemp(filepath.Dir(b.Output), "build-")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(scratch)
	j := &job{Build: b, goCommand: goCommand{ctx: ctx, tests: b.Tests}, scratch: scratch, overlay: map[string]string{}}
	if err := j.findPackage(); err != nil {
		return Result{}, err
	}
	verb := []string{"build"}
	if j.Tests {
		verb = []string{"test", "-c", "-vet=off"}
	}
	cmd := j.command(slices.Concat(verb, []string{"-o=" + j.Output}, j.flags, j.Targets)...)
	cmd.Stdout, cmd.Stderr = j.Console, j.Console
	if err := cmd.Run(); err != nil {
		return Result{}, fmt.Errorf("go %s failed: %w", verb[0], err)
	}
	return Result{j.pkg.Dir, j.settings.GOROOT}, nil
}
