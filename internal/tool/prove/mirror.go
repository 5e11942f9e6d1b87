package prove

import (
	"context"
	"errors"
	"fmt"
	"go/build"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A mirror is the machine's files as they would be with an earlier commit checked out. It is a folder
// that stands for /, so a relative path leads where it always does, even out of the repository.
//
// The commit's files are real. What git has no version of is lent, mostly as a symbolic link: all
// that is outside the repository, and what git ignores in it, such as generated code and built libraries.
type mirror struct {
	// Every write goes through this, which refuses to follow a link back to the user's files.
	files   *os.Root
	root    string // of the user's repository
	scratch string

	// These are absolute paths in the working tree.
	inputs []string // changed or new files that go build reads
	others []string // other files of the commit that have changed

	embeds map[string][]string // the go:embed patterns of the commit's folders, as far as they were read
}

// newMirror makes the mirror of a commit in scratch. The caller must close its files.
func newMirror(ctx context.Context, repo repository, commit, scratch string) (*mirror, error) {
	top := filepath.Join(scratch, "base")
	if err := os.MkdirAll(filepath.Join(top, repo.root), 0o700); err != nil {
		return nil, err
	}
	files, err := os.OpenRoot(top)
	if err != nil {
		return nil, err
	}
	m := &mirror{files: files, root: repo.root, scratch: scratch, embeds: map[string][]string{}}
	if err := errors.Join(m.export(ctx, repo, commit), m.lendSurroundings()); err != nil {
		files.Close()
		return nil, err
	}
	return m, nil
}

// at returns the place in the mirror of an absolute path.
func (m *mirror) at(name string) string { return filepath.Join(m.files.Name(), name) }

// inside returns the name under which m.files knows an absolute path.
func inside(name string) string { return filepath.Join(".", name) }

// export fills in the folder of a repository, which is the user's or one of its submodules.
func (m *mirror) export(ctx context.Context, repo repository, commit string) error {
	l, err := repo.export(ctx, commit, m.at(repo.root))
	if err != nil {
		return err
	}
	for _, name := range l.changed {
		if name = filepath.Join(repo.root, name); m.isInput(name) {
			m.inputs = append(m.inputs, name)
		} else {
			m.others = append(m.others, name)
		}
	}
	lent := l.ignored
	for _, name := range l.added {
		// A workspace is seldom committed. A folder in this list is a repository of its own.
		if strings.HasPrefix(path.Base(name), "go.work") || strings.HasSuffix(name, "/") {
			lent = append(lent, name)
		} else if name = filepath.Join(repo.root, name); m.isInput(name) {
			m.inputs = append(m.inputs, name)
		}
	}
	for _, name := range l.modules {
		name = filepath.Join(repo.root, name)
		err = errors.Join(err, m.copy(m.at(name), name))
	}
	for _, name := range lent {
		err = errors.Join(err, m.lend(filepath.Join(repo.root, name)))
	}
	for name, commit := range l.submodules {
		err = errors.Join(err, m.exportSubmodule(ctx, filepath.Join(repo.root, name), commit))
	}
	return err
}

func (m *mirror) exportSubmodule(ctx context.Context, dir, commit string) error {
	if _, err := os.Stat(filepath.Join(dir, ".git")); err != nil {
		return nil // it is not checked out, so the program does without it
	}
	repo, err := findRepository(ctx, dir, m.scratch)
	if err == nil {
		err = m.export(ctx, repo, commit)
	}
	if err != nil {
		return fmt.Errorf("in the submodule %s: %w", dir, err)
	}
	return nil
}

// lendSurroundings lends all that lies beside the repository, and beside each folder above it.
func (m *mirror) lendSurroundings() (err error) {
	for dir := m.root; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		entries, _ := os.ReadDir(dir) // a shared machine may keep the names in /home to itself
		for _, entry := range entries {
			if entry.Name() != ".git" {
				err = errors.Join(err, m.lend(filepath.Join(dir, entry.Name())))
			}
		}
	}
	return err
}

// lend puts a file or folder into the mirror as it is now, unless something has its place.
func (m *mirror) lend(name string) error {
	if _, err := m.files.Lstat(inside(name)); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := m.files.MkdirAll(inside(filepath.Dir(name)), 0o700); err != nil {
		return err
	}
	info, err := os.Stat(name)
	switch {
	case err != nil:
	case info.Mode().IsRegular() && (isModuleFile(name) || m.isEmbedded(name)):
		return m.copy(name, name)
	case info.IsDir() && m.isEmbedded(name): // go embeds no links
		return os.CopyFS(m.at(name), os.DirFS(name))
	}
	return m.files.Symlink(name, inside(name))
}

// isModuleFile reports whether a file can name a module's folder, or is one that go may add sums to.
func isModuleFile(name string) bool {
	return slices.Contains([]string{"go.mod", "go.work", "go.work.sum"}, filepath.Base(name))
}

// copy writes a file into the mirror. An absolute path that leads a
// module into the repository would lead it to the new code, so that is changed.
func (m *mirror) copy(from, name string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if isModuleFile(name) {
		rootPath := regexp.MustCompile(`([\s"])(` + regexp.QuoteMeta(m.root) + `([\s"/]|$))`)
		content = rootPath.ReplaceAll(content, []byte("${1}"+strings.ReplaceAll(m.files.Name(), "$", "$$")+"${2}"))
	}
	return m.files.WriteFile(inside(name), content, 0o600)
}

// The files that go build reads from a package's folder, besides those that are embedded.
var (
	headerTypes = strings.Fields(".h .hh .hpp .hxx")
	inputTypes  = append(strings.Fields(".go .mod .sum .work .pgo .c .cc .cpp .cxx .m .f .s .S .swig .syso .a"),
		headerTypes...)
)

func (m *mirror) isInput(name string) bool {
	return slices.Contains(inputTypes, filepath.Ext(name)) || m.isEmbedded(name)
}

// isEmbedded reports whether a package of the commit embeds a file, or anything in a folder.
func (m *mirror) isEmbedded(name string) bool {
	for dir := filepath.Dir(name); isWithin(dir, m.root) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		parts := strings.Split(strings.TrimPrefix(name, dir+"/"), "/")
		for _, pattern := range m.embedsOf(dir) {
			// The shorter of the two is a folder that holds the other.
			wanted := strings.Split(strings.TrimPrefix(pattern, "all:"), "/")
			depth := min(len(parts), len(wanted))
			if matches, _ := path.Match(path.Join(wanted[:depth]...), path.Join(parts[:depth]...)); matches {
				return true
			}
		}
	}
	return false
}

func (m *mirror) embedsOf(dir string) []string {
	if _, isRead := m.embeds[dir]; !isRead {
		everyFile := build.Default
		everyFile.UseAllFiles, everyFile.CgoEnabled = true, true
		pkg, _ := everyFile.ImportDir(m.at(dir), 0) // with an error, it has what could be read
		m.embeds[dir] = slices.Concat(pkg.EmbedPatterns, pkg.TestEmbedPatterns, pkg.XTestEmbedPatterns)
	}
	return m.embeds[dir]
}

// isWithin reports whether name is dir, or lies under it.
func isWithin(name, dir string) bool {
	rest, err := filepath.Rel(dir, name)
	return err == nil && filepath.IsLocal(rest)
}

// hasHiddenHeader reports whether a C header has changed in a folder
// with no Go files. The go command does not notice that, and uses what it compiled before.
func (m *mirror) hasHiddenHeader() bool {
	return slices.ContainsFunc(m.inputs, func(name string) bool {
		beside, _ := fs.Glob(os.DirFS(filepath.Dir(name)), "*.go")
		return slices.Contains(headerTypes, filepath.Ext(name)) && len(beside) == 0
	})
}

// enter makes the go command see the mirror as it would see the machine from dir, until leave is called.
func (m *mirror) enter(dir string) (leave func(), err error) {
	home, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	if err := os.Chdir(m.at(dir)); err != nil {
		return nil, err
	}
	workspace := os.Getenv("GOWORK")
	if filepath.IsAbs(workspace) {
		os.Setenv("GOWORK", m.at(workspace))
	}
	return func() {
		os.Chdir(home)
		if filepath.IsAbs(workspace) {
			os.Setenv("GOWORK", workspace)
		}
	}, nil
}
