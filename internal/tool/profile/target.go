package profile

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/gonvtx/gonvtx/internal/tool/build"
)

// A target is what the user asked to profile.
type target struct {
	name   string // for the report, and the binary if it is to be built
	binary string // empty for a package or its files
}

// findTarget tells a binary from a package. Tests are always a package's.
func findTarget(operands []string, tests bool) (target, error) {
	first := operands[0]
	isSource := func(name string) bool { return strings.HasSuffix(name, ".go") }
	if len(operands) > 1 && slices.ContainsFunc(operands, func(name string) bool { return !isSource(name) }) {
		if tests {
			return target{}, errors.New("name one package; the flags of go test go after --")
		}
		return target{}, errors.New("name one package or binary; the program's own arguments go after --")
	}
	abs, err := filepath.Abs(first)
	if err != nil {
		return target{}, err
	}
	t := target{name: strings.TrimSuffix(strings.TrimSuffix(filepath.Base(abs), ".go"), ".exe")}
	pkg, _, versioned := build.CutVersion(first)
	info, err := os.Stat(abs)
	if err != nil && strings.Contains(pkg, "/") { // an import path, which go names without its major version
		prefix, _, _ := module.SplitPathVersion(pkg)
		t.name = path.Base(prefix)
	}
	switch {
	case tests:
		t.name += ".test"
	case err == nil && !info.IsDir() && !isSource(first):
		if _, err := exec.LookPath(abs); err != nil {
			return t, fmt.Errorf("%s is neither a package nor a program that can be run", first)
		}
		t.binary = abs
	case err != nil && !versioned && first == filepath.Base(first):
		if found, err := exec.LookPath(first); err == nil {
			t.binary = found
		}
	}
	return t, nil
}

// executable returns the file name for a target that is to be built.
func (t target) executable() string {
	if runtime.GOOS == "windows" {
		return t.name + ".exe"
	}
	return t.name
}
