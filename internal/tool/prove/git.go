package prove

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A repository is the user's, and is only ever read. Git gets an index of ours, so it never opens theirs.
type repository struct {
	root  string // of the working tree, with no symbolic links in it
	index string
}

// findRepository returns the repository that holds dir. Its index will be a new file in scratch.
func findRepository(ctx context.Context, dir, scratch string) (repository, error) {
	folder, err := os.MkdirTemp(scratch, "index-")
	if err != nil {
		return repository{}, err
	}
	r := repository{root: dir, index: filepath.Join(folder, "index")}
	r.root, err = r.git(ctx, "rev-parse", "--show-toplevel")
	return r, err
}

// harmless are settings under which git starts none of the
// user's hooks, and keeps no part of our index in their repository.
var harmless = []string{
	"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false",
	"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.ignoreStat=false",
	"-c", "submodule.recurse=false",
}

// git returns what a command of git prints, without the last newline.
func (r repository) git(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(harmless, args)...)
	cmd.Dir = r.root
	// In a hook, git sets these for the repository that it runs in, which need not be this one.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_DIR=") || strings.HasPrefix(entry, "GIT_WORK_TREE=")
	})
	cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+r.index)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = fmt.Errorf("git %s: %s", args[0], bytes.TrimSpace(exit.Stderr))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// list returns the entries that a command of git prints.
func (r repository) list(ctx context.Context, command string, flags ...string) ([]string, error) {
	out, err := r.git(ctx, slices.Concat([]string{command, "-z"}, flags)...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// commit returns the commit that ref names, in its short form.
func (r repository) commit(ctx context.Context, ref string) (string, error) {
	return r.git(ctx, "rev-parse", "--verify", "--short", "--end-of-options", ref+"^{commit}")
}

// A listing sets a working tree beside a commit. Its names are relative to the root, and a folder's ends in a slash.
type listing struct {
	changed    []string          // files of the commit that are different now, or gone
	added      []string          // files that the commit lacks, whether or not git tracks them now
	ignored    []string          // files and folders
	modules    []string          // the commit's go.mod and go.work files
	submodules map[string]string // the commit of each
}

// export writes the files of a commit into the folder to, and lists how the working tree differs from them.
func (r repository) export(ctx context.Context, commit, to string) (l listing, err error) {
	for _, step := range [][]string{
		{"read-tree", commit},
		{"checkout-index", "--all", "--prefix=" + to + "/"},
		{"update-index", "-q", "--ignore-submodules", "--refresh"}, // compares the contents
	} {
		if _, err := r.git(ctx, step...); err != nil {
			return l, err
		}
	}
	var errs [3]error
	// To look into a submodule, git would refresh that one's own index.
	l.changed, errs[0] = r.list(ctx, "diff-files", "--name-only", "--ignore-submodules")
	l.added, errs[1] = r.list(ctx, "ls-files", "--others", "--exclude-standard")
	l.ignored, errs[2] = r.list(ctx, "ls-files", "--others", "--exclude-standard", "--ignored", "--directory")
	entries, err := r.list(ctx, "ls-files", "--stage")

	const submoduleMode, fileMode = "160", "100"
	l.submodules = map[string]string{}
	for _, entry := range entries {
		about, name, _ := strings.Cut(entry, "\t") // about is the mode, the object and the stage
		if strings.HasPrefix(about, submoduleMode) {
			l.submodules[name] = strings.Fields(about)[1]
		} else if strings.HasPrefix(about, fileMode) && isModuleFile(name) {
			l.modules = append(l.modules, name)
		}
	}
	return l, errors.Join(err, errors.Join(errs[:]...))
}
