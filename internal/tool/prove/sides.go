package prove

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/tool/child"
	"github.com/gonvtx/gonvtx/internal/tool/profile"
)

// A side is one version of the program.
type side struct {
	name    string
	job     profile.Job
	program *profile.Program
	plain   child.Command // as its user ships it, with no hooks added

	// mirror is where it is built, from the folder that stands for dir. It is nil for the user's own files.
	mirror *mirror
	dir    string
}

// sides are the two versions that are compared.
type sides struct{ base, new side }

func (s *sides) close() {
	for _, side := range []*side{&s.base, &s.new} {
		if side.program != nil {
			side.program.Close()
		}
		if side.mirror != nil {
			side.mirror.files.Close()
		}
	}
}

const twoBinaries = "build each version, and compare the binaries: gonvtx prove --base ./old ./new"

// prepare finds both sides, and builds them with no hooks.
func (s *sides) prepare(ctx context.Context, j *Job, scratch string) (err error) {
	s.new = side{name: j.Profile.Targets[0], job: j.Profile}
	s.new.program, err = s.new.job.Find(ctx)
	if err != nil {
		return err
	}
	if !s.new.program.IsBinary() {
		s.new.name = "the working tree"
		// To stamp a binary, go runs git status, which rewrites the user's index.
		s.new.job.BuildFlags = slices.Concat(j.Profile.BuildFlags, []string{"-buildvcs=false"})
	}
	if err := s.findBase(ctx, j.Base, scratch); err != nil {
		return err
	}
	if m := s.base.mirror; m != nil && m.hasHiddenHeader() {
		s.new.job.BuildFlags = slices.Concat(s.new.job.BuildFlags, []string{"-a"})
	}

	s.new.plain, err = s.new.program.BuildPlain(ctx)
	if err != nil {
		return fmt.Errorf("%s: %w", s.new.name, err)
	}
	err = s.base.build(func() (err error) {
		s.base.program, err = s.base.job.Find(ctx)
		if err == nil {
			s.base.plain, err = s.base.program.BuildPlain(ctx)
		}
		return err
	})
	// Both run in one folder, so that they have the same input, on the same disk.
	s.base.plain.Dir, s.base.plain.Env, s.base.plain.Args = s.new.plain.Dir, s.new.plain.Env, s.new.plain.Args
	return err
}

// build calls a step that runs the go command on the side's files.
func (s *side) build(step func() error) error {
	if s.mirror == nil {
		return step()
	}
	leave, err := s.mirror.enter(s.dir)
	if err == nil {
		defer leave()
		err = step()
	}
	if err != nil {
		return fmt.Errorf("%s does not build: %w\nIt has the commit's files, and those that git ignores. "+
			"Name another commit with --base, or %s", s.name, err, twoBinaries)
	}
	return nil
}

// findBase takes base for a commit if it can, since a binary is often named like a branch: main.
func (s *sides) findBase(ctx context.Context, base, scratch string) error {
	var repo repository
	var commit string
	dir, targets, err := resolve(s.new.job.Targets)
	if err != nil {
		return err
	}
	if s.new.program.IsBinary() {
		err = fmt.Errorf("%s is a binary, so --base must name the binary to compare it with, "+
			"as in gonvtx prove --base ./old ./new. To compare with a commit, name the package", s.new.name)
	} else {
		repo, commit, err = findCommit(ctx, folderOf(targets[0], dir), base, scratch)
	}
	if err != nil {
		return s.takeBinary(base, err)
	}

	m, err := newMirror(ctx, repo, commit, scratch)
	if err != nil {
		return err
	}
	s.base = side{name: "commit " + commit, job: s.new.job, mirror: m, dir: dir}
	if len(m.inputs)+len(m.others) == 0 {
		return fmt.Errorf("there is no change to prove: the working tree is the same as %s. Edit the program first. "+
			"If the change is committed, name the commit before it, as in --base %s~1", s.base.name, base)
	}
	if _, err := os.Stat(m.at(dir)); err != nil || !isWithin(dir, repo.root) {
		s.base.dir = repo.root
	}
	for i, target := range targets {
		if filepath.IsAbs(target) {
			targets[i] = m.at(target)
		}
	}
	s.base.job.Targets = targets
	return nil
}

// takeBinary makes a binary the base. noCommit says why the name is not a commit's.
func (s *sides) takeBinary(name string, noCommit error) error {
	path, _ := filepath.Abs(name)
	info, err := os.Stat(path)
	switch {
	case err == nil && info.Mode().IsRegular():
		if _, err := exec.LookPath(path); err != nil {
			return fmt.Errorf("--base %s is neither a commit nor a program that can be run", name)
		}
	case s.new.program.IsBinary():
		if path, err = exec.LookPath(name); err != nil {
			return fmt.Errorf("there is no program named %s. %w", name, noCommit)
		}
	default:
		return noCommit
	}
	s.base = side{name: name, job: s.new.job}
	s.base.job.Targets, s.base.job.BuildFlags, s.base.job.Tests = []string{path}, nil, false
	return nil
}

// findCommit returns the repository that holds dir, and the commit that ref names there.
func findCommit(ctx context.Context, dir, ref, scratch string) (repo repository, commit string, err error) {
	repo, err = findRepository(ctx, dir, scratch)
	if errors.Is(err, exec.ErrNotFound) {
		return repo, "", errors.New("git is not on PATH. Install it, or " + twoBinaries)
	} else if err != nil {
		return repo, "", fmt.Errorf("found no git repository for %s (%w).\nCommit the program and then edit it, or %s",
			dir, err, twoBinaries)
	}
	commit, err = repo.commit(ctx, ref)
	if err != nil && ref == "HEAD" {
		err = errors.New("the repository has no commit yet. Commit the program and then edit it, or " + twoBinaries)
	} else if err != nil {
		err = fmt.Errorf("--base %s is neither a commit of %s nor a binary; a shallow clone may lack it", ref, repo.root)
	}
	return repo, commit, err
}

// resolve returns the working folder and the targets as git spells paths:
// absolute, and with no symbolic links. An import path stays as it is.
func resolve(targets []string) (dir string, resolved []string, err error) {
	dir, err = os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	for _, target := range targets {
		if path, err := filepath.EvalSymlinks(target); err == nil && filepath.IsAbs(path) {
			target = path
		} else if err == nil {
			target = filepath.Join(dir, path)
		}
		resolved = append(resolved, target)
	}
	return dir, resolved, err
}

// folderOf returns the folder that a resolved target lies in. An import path is looked up from dir.
func folderOf(target, dir string) string {
	switch {
	case !filepath.IsAbs(target):
		return dir
	case strings.HasSuffix(target, ".go"):
		return filepath.Dir(target)
	}
	return target
}
