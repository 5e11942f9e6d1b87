package build

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A goCommand runs go in one setting.
type goCommand struct {
	ctx      context.Context
	program  string // empty for the go on PATH
	dir      string
	env      []string // on top of this process's
	flags    []string // for list and build
	tests    bool     // whether the targets' tests count
	settings goSettings
}

type goSettings struct{ GOMOD, GOWORK, GOFLAGS, GOMODCACHE, GOROOT, GOVERSION, CGO_ENABLED, CC string }

type goPackage struct {
	Name, Dir, ImportPath     string
	GoFiles, CgoFiles         []string
	TestGoFiles, XTestGoFiles []string
	Module                    *goModule

	EmbedPatterns, TestEmbedPatterns, XTestEmbedPatterns []string
}

type goModule struct {
	Path, Version, Dir, GoMod string
	Main                      bool
}

func (g *goCommand) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(g.ctx, cmp.Or(g.program, "go"), args...)
	cmd.Dir = g.dir
	cmd.Env = append(cmd.Environ(), g.env...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it cleans up
	return cmd
}

// query runs go and decodes the JSON values that it prints.
func query[T any](g *goCommand, args ...string) ([]T, error) {
	out, err := g.command(args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		lines := slices.DeleteFunc(strings.Split(strings.TrimSpace(string(exit.Stderr)), "\n"),
			func(line string) bool { return strings.HasPrefix(line, "go: downloading ") })
		return nil, errors.New(strings.Join(lines, "\n"))
	} else if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("the go command is not on PATH; install Go 1.26 or later from go.dev/dl")
	} else if err != nil {
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	var values []T
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var v T
		if err := decoder.Decode(&v); err != nil {
			return nil, fmt.Errorf("go %s: %w", args[0], err)
		}
		values = append(values, v)
	}
	return values, nil
}

func queryOne[T any](g *goCommand, args ...string) (v T, err error) {
	values, err := query[T](g, args...)
	if err == nil && len(values) != 1 {
		err = fmt.Errorf("go %s gave %d answers", args[0], len(values))
	}
	if err != nil {
		return v, err
	}
	return values[0], nil
}

func list[T any](g *goCommand, format string, rest []string) ([]T, error) {
	// These only make sense for the build itself.
	flags := withoutFlags(g.flags, "json", "n", "x", "v", "work", "vet", "toolexec", "cover", "covermode", "coverpkg")
	return query[T](g, slices.Concat([]string{"list", format}, flags, rest)...)
}

// dependencies returns the packages that the targets are built from.
func (g *goCommand) dependencies(targets []string) ([]goPackage, error) {
	const fields = "ImportPath,Dir,Module,GoFiles,CgoFiles,EmbedPatterns,TestEmbedPatterns,XTestEmbedPatterns"
	return list[goPackage](g, "-json="+fields, append([]string{"-deps", fmt.Sprint("-test=", g.tests)}, targets...))
}

// modulesOf returns the packages' modules, by path.
func modulesOf(packages []goPackage) map[string]goModule {
	modules := map[string]goModule{}
	for _, p := range packages {
		if p.Module != nil {
			modules[p.Module.Path] = *p.Module
		}
	}
	return modules
}

// inModuleCache reports whether path is where go allows no overlay.
func (s goSettings) inModuleCache(path string) bool {
	rest, err := filepath.Rel(s.GOMODCACHE, path)
	return err == nil && filepath.IsLocal(rest)
}
