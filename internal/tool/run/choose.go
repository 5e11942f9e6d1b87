package run

import (
	"cmp"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/internal/tool/nsys"
)

// A Target is what the user asked to profile.
type Target struct {
	Name     string // for the report and the binary
	IsBinary bool   // else a package or its files
	Path     string // of the binary
}

// FindTarget tells a binary from a package.
func FindTarget(operands []string) (Target, error) {
	first := operands[0]
	isSource := func(name string) bool { return strings.HasSuffix(name, ".go") }
	if len(operands) > 1 && slices.ContainsFunc(operands, func(name string) bool { return !isSource(name) }) {
		return Target{}, errors.New("name one package or binary; the program's own arguments go after --")
	}
	path, err := filepath.Abs(first)
	if err != nil {
		return Target{}, err
	}
	t := Target{Name: strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".go"), ".exe")}
	switch info, err := os.Stat(path); {
	case err == nil && !info.IsDir() && !isSource(first):
		if _, err := exec.LookPath(path); err != nil {
			return t, fmt.Errorf("%s is neither a package nor a program that can be run", first)
		}
		t.IsBinary, t.Path = true, path
	case err != nil && first == filepath.Base(first):
		if found, err := exec.LookPath(first); err == nil {
			t.IsBinary, t.Path = true, found
		}
	}
	return t, nil
}

// Executable returns the file name for a target that is to be built.
func (t Target) Executable() string {
	if runtime.GOOS == "windows" {
		return t.Name + ".exe"
	}
	return t.Name
}

// hasCgo reports false only for a Go program that is known to lack it.
func (t Target) hasCgo(ctx context.Context) bool {
	if t.IsBinary {
		info, err := buildinfo.ReadFile(t.Path)
		return err != nil || !slices.Contains(info.Settings, debug.BuildSetting{Key: "CGO_ENABLED", Value: "0"})
	}
	out, _ := exec.CommandContext(ctx, "go", "env", "CGO_ENABLED").Output()
	return strings.TrimSpace(string(out)) != "0"
}

// ChooseTool sets Nsys, and says in words what it chose and why.
func (r *Run) ChooseTool(ctx context.Context, target Target, nsysPath string, wantRecorder bool) (string, error) {
	var why string
	switch {
	case wantRecorder:
		why = "--recorder was given"
	case runtime.GOOS != "linux":
		why = "gonvtx attaches to nsys only on Linux"
	case !target.hasCgo(ctx):
		why = "a program built without cgo cannot attach to nsys"
	default:
		tool, err := nsys.Find(nsysPath)
		if err == nil {
			r.Nsys = &tool
			return fmt.Sprintf("nsys %s (%s)", tool.Version(), tool.Path), checkNsysFlags(r.NsysFlags)
		} else if !errors.Is(err, nsys.ErrNotFound) {
			return "", err
		}
		why = "no nsys was found"
	}
	if nsysPath != "" || len(r.NsysFlags) > 0 {
		return "", errors.New("--nsys and --nsys-flag do not apply: " + why)
	}
	return "the built-in recorder, which sees no GPU work: " + why, nil
}

// ChooseReport settles where the report goes, after ChooseTool. With no name
// asked for, it takes the first free one for the program.
func (r *Run) ChooseReport(asked, program string, overwrite bool) error {
	ext := ".json"
	if r.Nsys != nil {
		ext = ".nsys-rep"
	}
	stem := cmp.Or(strings.TrimSuffix(strings.TrimSuffix(asked, ".nsys-rep"), ".json"), "gonvtx-"+program)
	name := stem + ext
	for n := 2; !overwrite && len(family(name, ext)) > 0; n++ {
		if asked != "" {
			return fmt.Errorf("%s exists; choose another name with -o, or pass --force to overwrite it", family(name, ext)[0])
		}
		name = fmt.Sprintf("%s-%d%s", stem, n, ext)
	}
	// Found out now, and not after the run.
	probe, err := os.CreateTemp(filepath.Dir(name), ".gonvtx-")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", name, cmp.Or(errors.Unwrap(err), err))
	}
	probe.Close()
	os.Remove(probe.Name())
	r.report, err = filepath.Abs(name)
	r.older = map[string]time.Time{}
	for _, path := range family(r.report, ext) {
		if info, err := os.Stat(path); err == nil {
			r.older[path] = info.ModTime()
		}
	}
	return err
}

// family returns the report at path, if it exists, and then those numbered
// after it: a child process's recording, or nsys's repeated captures.
func family(path, ext string) (paths []string) {
	if _, err := os.Lstat(path); err == nil {
		paths = append(paths, path)
	}
	dir, name := filepath.Split(path)
	stem := strings.TrimSuffix(name, ext)
	entries, _ := os.ReadDir(cmp.Or(dir, "."))
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry.Name(), stem); ok && strings.HasSuffix(rest, ext) && numbered.MatchString(strings.TrimSuffix(rest, ext)) {
			paths = append(paths, dir+entry.Name())
		}
	}
	return paths
}

var numbered = regexp.MustCompile(`^\.[0-9]+(-[0-9]+)?$`)

// Reports returns the files that the run wrote, the main one first, relative
// to the working folder if they are in it.
func (r *Run) Reports() (paths []string) {
	wd, _ := os.Getwd()
	for _, path := range family(r.report, filepath.Ext(r.report)) {
		if info, err := os.Stat(path); err == nil && !info.ModTime().Equal(r.older[path]) {
			paths = append(paths, strings.TrimPrefix(path, wd+string(filepath.Separator)))
		}
	}
	return paths
}
