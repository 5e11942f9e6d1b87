//go:build linux && cgo

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// No share is over this budget, so only a doubt about the report can fail it.
const anyShare = "--fail-over=100%"

func TestGateRefusesTruncatedReports(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	job{dir: dir, args: tool{}.profileArgs(t, "--between=step", anyShare, stepper(t), "--", "50")}.run(t)
	const fixture = "../internal/analysis/testdata/gcstall-fixed.sqlite.gz"
	for name, path := range map[string]string{
		"recording":      filepath.Join(dir, "run.json"),
		"export":         testenv.Unpack(t, fixture),
		"gzipped export": fixture,
	} {
		t.Run(name, func(t *testing.T) {
			whole, err := filepath.Abs(path)
			check(t, err)
			content, err := os.ReadFile(whole)
			check(t, err)
			job{args: []string{command(t), "stalls", anyShare, whole}}.run(t)
			job{args: []string{command(t), "diff", anyShare, whole, whole}}.run(t)

			cut := filepath.Join(t.TempDir(), "cut")
			const parts = 40
			sizes := []int{len(content) - 2} // a recording then lacks only its closing bracket
			for part := range parts {
				sizes = append(sizes, len(content)*part/parts)
			}
			for i, size := range sizes {
				check(t, os.WriteFile(cut, content[:size], 0o666))
				job{args: []string{command(t), "stalls", anyShare, cut}, status: 2}.run(t)
				others := [][]string{{"diff", cut, whole}, {"diff", whole, cut}, {"stalls", whole, cut}}
				args := append([]string{command(t)}, others[i%len(others)]...)
				job{args: append(args, anyShare), status: 2}.run(t)
			}
		})
	}
}

func TestGateRefusesRecordingAtItsLimit(t *testing.T) {
	t.Parallel()
	// The part that was recorded is over the second budget, and that is no verdict on the whole either.
	for _, budget := range []string{anyShare, "--fail-over=0%"} {
		args := tool{}.profileArgs(t, "--between=step", "--max-size=200KiB", budget, stepper(t), "--", "500")
		contains(t, job{args: args, status: 2}.run(t).stderr, "is cut short", "size limit of 200 KiB")
	}
}

func TestGateRefusesKilledProgram(t *testing.T) {
	under(t, bothKinds(), func(t *testing.T, b tool) {
		const script = `timeout -s KILL 2 "$0" 500 /never; true`
		args := b.profileArgs(t, "--between=step", anyShare, "sh", "--", "-c", script, stepper(t))
		contains(t, job{args: args, status: 2}.run(t).stderr, "is cut short")
	})
}

func TestGateTakesWindows(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		tool  string
		flags []string
	}{
		"recorder":           {recorder, []string{"--duration=1s"}},
		"nsys":               {"2026.1", []string{"--duration=1s"}},
		"nsys's --duration":  {"2026.1", []string{"--nsys-flag=--duration=3"}},
		"nsys's older one's": {"2025.3", []string{"--nsys-flag=--duration=3"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			release := filepath.Join(dir, "release")
			args := append(c.flags, "--between=step", anyShare, stepper(t), "--", "20", release)
			out := new(watchedBuffer)
			args = append([]string{"sh", "-c", `exec "$@" 2>&1`, "sh"}, toolNamed(t, c.tool).profileArgs(t, args...)...)
			job{dir: dir, args: args, stdoutProgress: out, started: func(*os.Process) {
				eventually(t, "the report", func() bool { return strings.Contains(out.String(), goesOn) })
				check(t, os.WriteFile(release, nil, 0o666))
			}}.run(t)
		})
	}
}

func TestProfileFailsWithNoReport(t *testing.T) {
	t.Parallel()
	contains(t, job{args: tool{}.profileArgs(t, "true"), status: 2}.run(t).stderr, "no report was written")
	job{args: tool{}.profileArgs(t, "sh", "--", "-c", "exit 7"), status: 7}.run(t)
}
