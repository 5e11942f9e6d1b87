// Package nsys finds and runs NVIDIA's nsys command, and keeps the environment out of its reports.
//
// [Find] chooses a [Tool], which is one installed nsys. It passes over a copy whose importer does not start, since
// that would write only raw captures (importer.go). [Tool.Import] makes a report of a raw capture, and
// [Tool.Export] makes a SQLite file of a report. Package run has the flags of nsys profile.
//
// Keeping the environment out takes two steps. [Tool.Command] starts nsys without it (environment.go), and [Scrub]
// removes what nsys read from /proc (scrub.go, wire.go). The machine's processes and their command lines stay in
// the report. A raw capture cannot be scrubbed, and a report from a bare nsys profile has had neither step.
package nsys

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/internal/tool/child"
)

// HowToGet tells a user where nsys comes from.
const HowToGet = "install Nsight Systems from developer.nvidia.com/nsight-systems, or run scripts/install-nsys in gonvtx's repository"

// ErrNotFound means that there is no nsys to be had.
var ErrNotFound = errors.New("nsys is not on PATH or in the usual install folders")

// ErrBroken means that there is an nsys, and that it cannot profile.
var ErrBroken = errors.New("nsys is installed, but does not work")

// StartTries is how often to start an nsys that gives up before the program begins.
// Its agent closes one descriptor twice as it starts. On a busy machine, the connection
// to nsys can have taken that number in between. It is too rare to happen twice running.
// What nsys then prints varies, and so does its exit status.
const StartTries = 2

// A Tool is one installed nsys.
type Tool struct {
	Path        string
	Year, Minor int
}

// Version returns the release, as in "2025.3".
func (t Tool) Version() string { return fmt.Sprintf("%d.%d", t.Year, t.Minor) }

var versionPattern = regexp.MustCompile(`Nsight Systems version (\d{4})\.(\d+)`)

// At returns the nsys at path, which may be a name on PATH.
func At(path string) (Tool, error) {
	found, err := exec.LookPath(path)
	if err == nil {
		found, err = filepath.EvalSymlinks(found) // nsys finds its libraries beside itself
	}
	if err == nil {
		found, err = filepath.Abs(found)
	}
	if err != nil {
		return Tool{}, fmt.Errorf("cannot use nsys at %s: %w", path, err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	out, err := Tool{Path: found}.Command(ctx, "--version").CombinedOutput()
	match := versionPattern.FindSubmatch(out)
	if match == nil {
		return Tool{}, fmt.Errorf("%s is not a working nsys: --version gave %q (%v)", path, LastLines(out, 1), cmp.Or(err, errors.New("no version")))
	}
	t := Tool{Path: found}
	fmt.Sscan(string(match[1])+" "+string(match[2]), &t.Year, &t.Minor)
	return t, nil
}

// Find returns the nsys to profile with: the one named, if any; else the one on
// PATH; else the newest in the usual folders. If none works, the error is
// ErrNotFound, or ErrBroken with what is wrong.
func Find(named string) (Tool, error) {
	tools, err := All(named)
	if err != nil {
		return Tool{}, err
	}
	return tools[0], nil
}

// All returns at least one nsys, in the order in which Find prefers them.
func All(named string) ([]Tool, error) {
	if named != "" {
		t, err := At(named)
		return []Tool{t}, err
	}
	tools, faults := Survey()
	switch {
	case len(tools) > 0:
		return tools, nil
	case len(faults) > 0:
		return nil, fmt.Errorf("%w: %w", ErrBroken, faults[0])
	}
	return nil, ErrNotFound
}

// Readers is All for reading reports, which a copy without a working importer can do too.
func Readers(named string) ([]Tool, error) {
	if named != "" {
		return All(named)
	}
	tools, _ := survey(func(Tool) error { return nil })
	if len(tools) == 0 {
		return nil, ErrNotFound
	}
	return tools, nil
}

// Survey returns each working nsys in the order in which Find prefers them, and
// what is wrong with each of the others that it came upon.
func Survey() (tools []Tool, faults []error) { return survey(Tool.checkImporter) }

func survey(check func(Tool) error) (tools []Tool, faults []error) {
	var seen []string
	try := func(path string) {
		real, err := filepath.EvalSymlinks(path)
		if err == nil && slices.Contains(seen, real) {
			return
		}
		seen = append(seen, real)
		t, err := At(path)
		if err == nil {
			err = check(t)
		}
		if err != nil {
			faults = append(faults, err)
		} else {
			tools = append(tools, t)
		}
	}
	if path, err := exec.LookPath("nsys"); err == nil {
		try(path)
	}
	onPath := len(tools)
	for _, pattern := range usualFolders() {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			try(path)
		}
	}
	slices.SortStableFunc(tools[onPath:], func(a, b Tool) int { return b.Compare(a) })
	return tools, faults
}

// Compare orders by release.
func (t Tool) Compare(u Tool) int { return cmp.Or(t.Year-u.Year, t.Minor-u.Minor) }

// installDir is where scripts/install-nsys puts each version.
func installDir() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("GONVTX_NSYS_DIR"), filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "gonvtx", "nsys"))
}

func usualFolders() []string {
	patterns := []string{
		"/opt/nvidia/nsight-systems*/*/bin/nsys",
		"/usr/local/cuda*/bin/nsys",
		"/usr/local/cuda*/nsight-systems*/bin/nsys",
		"/usr/lib/nsight-systems/bin/nsys",
		"/opt/nvidia/nsight-compute/*/host/target-linux-*/nsys",
		filepath.Join(installDir(), "*", "nsight-compute-*", "host", "target-linux-*", "nsys"),
	}
	if conda := os.Getenv("CONDA_PREFIX"); conda != "" {
		patterns = append(patterns, filepath.Join(conda, "nsight-compute*", "host", "target-linux-*", "nsys"))
	}
	return patterns
}

// Command returns a run of nsys, for package child to start. It has next to no environment.
func (t Tool) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, t.Path, args...)
	cmd.Env = bare(os.Environ())
	cmd.WaitDelay = 200 * time.Millisecond // its helpers outlive it, and hold its output open
	return cmd
}

// Export writes the report at from as a SQLite file, with payloads if this nsys can.
func (t Tool) Export(ctx context.Context, from, to string) error {
	args := []string{"export", "--type=sqlite", "--force-overwrite=true", "--quiet=true", "--output=" + to}
	if help, _ := child.Output(t.Command(ctx, "export", "--help")); bytes.Contains(help, []byte("--include-json")) {
		args = append(args, "--include-json=true")
	}
	out, err := child.Output(t.Command(ctx, append(args, from)...))
	if err == nil {
		_, err = os.Stat(to)
	}
	if err != nil {
		return fmt.Errorf("nsys %s could not export the report: %s", t.Version(), cmp.Or(LastLines(out, 3), err.Error()))
	}
	return nil
}

// LastLines returns the end of nsys's output on one line, without its progress bars.
func LastLines(output []byte, n int) string {
	var lines []string
	for line := range strings.FieldsFuncSeq(string(output), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "[") && !strings.HasPrefix(line, "Processing") {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(len(lines)-n, 0):], " ")
}
