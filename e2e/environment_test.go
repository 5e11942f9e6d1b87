//go:build linux && cgo

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestReportHoldsNoEnvironment(t *testing.T) {
	under(t, everyTool(), func(t *testing.T, b tool) {
		const secret = "hunter2"
		dir := t.TempDir()
		// Some are of kinds that a shell would drop or change, and together they are more than a pipe holds.
		env := []string{
			"API_TOKEN=" + secret, "odd.name=" + secret + "\n'\xff $HOME", "EMPTY=", "SHLVL=7",
			"LARGE=" + strings.Repeat(secret, 15000), "PATH=" + os.Getenv("PATH") + ":/" + secret,
		}
		// The shell's own environment is in /proc as it was given. The stepper is a child of the program.
		const script = `cat /proc/$$/environ; "$0" 3 >/dev/null`
		args := []string{"sh", "--", "-c", script, stepper(t)}
		if !b.isRecorder() {
			args = append([]string{"--nsys-flag=--export=sqlite"}, args...)
		}
		o := job{dir: dir, args: b.profileArgs(t, args...), env: append(env, "LD_PRELOAD=libm.so.6")}.run(t)
		got := strings.Split(o.stdout, "\x00")
		for _, entry := range env {
			equal(t, "the program has "+entry[:6], slices.Contains(got, entry), true)
		}
		contains(t, o.stdout, "LD_PRELOAD=libm.so.6")
		wantWhole(t, b.reportIn(dir), 3)

		paths := []string{b.reportIn(dir)}
		if !b.isRecorder() { // a report is compressed in part
			paths = append(paths, filepath.Join(dir, "run.sqlite"), filepath.Join(dir, "later.sqlite"))
			check(t, b.nsys.Export(t.Context(), paths[0], paths[2]))
		}
		for _, path := range paths {
			content, err := os.ReadFile(path)
			check(t, err)
			for _, text := range []string{secret, "API_TOKEN"} {
				equal(t, text+" is in "+filepath.Base(path), strings.Contains(string(content), text), false)
			}
		}
	})
}
