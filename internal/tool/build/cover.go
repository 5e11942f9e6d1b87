package build

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// measuresCoverage reports whether the cover tool needs help. It reads files from
// the disk, and so misses the overlay. It skips test files, so a test binary needs none.
func (j *job) measuresCoverage() bool {
	return !j.Tests && len(withoutFlags(j.flags, "cover", "covermode", "coverpkg")) < len(j.flags)
}

// coversStandardPackage takes the value of -coverpkg.
func coversStandardPackage(patterns, pkg string) bool {
	for pattern := range strings.SplitSeq(patterns, ",") {
		root, isTree := strings.CutSuffix(pattern, "...")
		if pattern == "all" || pattern == "std" || pattern == pkg || isTree && strings.HasPrefix(pkg+"/", root) {
			return true
		}
	}
	return false
}

// runWithCoverHooks runs a tool. If that is the cover tool, it adds the hooks to
// the output, so that they count in no figure.
func (p toolPlan) runWithCoverHooks(args []string) (status int, err error) {
	hookName, hook := p.hookFile("exit", "main", false)
	listAt := slices.Index(args, "-outfilelist") + 1
	hookAt := slices.IndexFunc(args, func(arg string) bool { return filepath.Base(arg) == hookName })
	if listAt == 0 || hookAt < listAt {
		return runTool(args)
	}
	list, err := os.ReadFile(args[listAt])
	if err != nil {
		return 0, err
	}
	// The inputs end the arguments, and their outputs end the list.
	outputs := strings.Split(strings.TrimSpace(string(list)), "\n")
	outputAt := len(outputs) - (len(args) - hookAt)
	if outputAt < 0 {
		return 0, errors.New("this version of Go runs its cover tool in a way that gonvtx does not know; build without -cover")
	}
	hookOutput := outputs[outputAt]
	outputs = slices.Delete(outputs, outputAt, outputAt+1)
	if err := os.WriteFile(args[listAt], []byte(strings.Join(outputs, "\n")+"\n"), 0o666); err != nil {
		return 0, err
	}
	if status, err := runTool(slices.Delete(args, hookAt, hookAt+1)); status != 0 || err != nil {
		return status, err
	}
	for _, path := range outputs {
		source, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(path, addPrologues(source, p.ExitHook.mainPrologue), 0o666)
		}
		if err != nil {
			return 0, err
		}
	}
	return 0, os.WriteFile(hookOutput, hook, 0o666)
}
