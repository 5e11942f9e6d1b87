//go:build linux && cgo

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

const goesOn = "the program goes on"

func daemon(t *testing.T) string { return built(t, "daemon", command(t), "build", "./testdata/daemon") }

// watch runs a job with its stderr on its stdout. While it runs, during can wait
// for a text and send signals. Then it gets SIGTERM.
func (j job) watch(t *testing.T, during func(p *os.Process, waitFor func(text string) (soFar string))) string {
	t.Helper()
	out := new(watchedBuffer)
	j.args, j.stdoutProgress = append([]string{"sh", "-c", `exec "$@" 2>&1`, "sh"}, j.args...), out
	j.started = func(p *os.Process) {
		defer p.Signal(syscall.SIGTERM)
		during(p, func(text string) string {
			defer func() {
				if t.Failed() {
					t.Log(out)
				}
			}()
			eventually(t, text, func() bool { return strings.Contains(out.String(), text) })
			return out.String()
		})
	}
	return j.run(t).stdout
}

func daemonSaid(out string) string {
	return strings.Join(regexp.MustCompile(`(?m)daemon: .*$`).FindAllString(out, -1), "; ")
}

func TestWindow(t *testing.T) {
	under(t, everyTool(), func(t *testing.T, b tool) {
		dir := t.TempDir()
		out := job{dir: dir, args: b.profileArgs(t, "--delay=1s", "--duration=1s", daemon(t)), status: 5}.watch(t, func(p *os.Process, waitFor func(string) string) {
			contains(t, waitFor(goesOn), "wrote run.")
			wantWhole(t, b.reportIn(dir), 1)
			p.Signal(syscall.SIGHUP)
			waitFor("daemon: hangup")
		})
		want := "daemon: tracing false; daemon: hangup; daemon: terminated"
		if b.exact() { // else the hooks use metrics
			want = "daemon: tracing true; " + want
		}
		contains(t, daemonSaid(out), want)
		equal(t, "reports printed", strings.Count(out, "gonvtx: wrote"), 1)
		equal(t, "warnings", strings.Count(out, "warning"), 0)
		equal(t, "files", len(snapshot(t, dir)), 1)
	})
}

func TestWindowCutShort(t *testing.T) {
	under(t, bothKinds(), func(t *testing.T, b tool) {
		dir := t.TempDir()
		out := job{dir: dir, args: b.profileArgs(t, "--delay=1h", daemon(t)), status: 5}.watch(t, func(_ *os.Process, waitFor func(string) string) { waitFor("daemon:") })
		contains(t, out, "ended before the --delay")
		equal(t, "what the program saw", daemonSaid(out), "daemon: tracing false; daemon: terminated")
		equal(t, "files", len(snapshot(t, dir)), 0)

		out = job{dir: dir, args: b.profileArgs(t, "--delay=100ms", "--duration=1h", daemon(t)), status: 5}.watch(t, func(_ *os.Process, waitFor func(string) string) { waitFor("tracing true") })
		equal(t, "claims that the program goes on", strings.Count(out, goesOn), 0)
		wantWhole(t, b.reportIn(dir), 0)
	})
}

func TestNsysDurationLeavesTheProgram(t *testing.T) {
	under(t, []string{"2024.3", "2026.1"}, func(t *testing.T, b tool) {
		out := job{args: b.profileArgs(t, "--nsys-flag=--duration=2", daemon(t)), status: 5}.watch(t, func(p *os.Process, waitFor func(string) string) {
			contains(t, waitFor(goesOn), "wrote run.nsys-rep")
			waitFor("daemon: tracing false")
			p.Signal(syscall.SIGHUP)
			waitFor("daemon: hangup")
		})
		contains(t, daemonSaid(out), "tracing false; daemon: hangup; daemon: terminated")
	})
}

// TestServerManual runs the commands of docs/server.md, on a free port and for less time.
func TestServerManual(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/server.md")
	check(t, err)
	shown := func(start string) []string {
		line := regexp.MustCompile(`(?m)^` + start + `.*$`).Find(page)
		if line == nil {
			t.Fatalf("got no command that starts with %q in docs/server.md, want one", start)
		}
		dir := t.TempDir()
		return strings.Fields(strings.NewReplacer("gonvtx ", command(t)+" ", "2s", "500ms", "3s", "1s", "-o window", "-o "+dir+"/window", "'", "").Replace(string(line)))
	}
	const anyPort = "-listen=127.0.0.1:0"
	served := func(out string) string { return regexp.MustCompile(`serving on (\S+)`).FindStringSubmatch(out)[1] }
	get := func(url string) []byte {
		response, err := http.Get(url)
		check(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		check(t, err)
		equal(t, fmt.Sprintf("status of %s (%.80s)", url, body), response.StatusCode, http.StatusOK)
		return body
	}

	job{dir: testenv.Root(), args: append(shown("gonvtx profile --delay"), anyPort)}.watch(t, func(_ *os.Process, waitFor func(string) string) {
		url := served(waitFor("serving on"))
		contains(t, waitFor(goesOn), "request", "main.(*model).decode")
		contains(t, string(get(url+"/infer")), "tokens")
	})

	dir := t.TempDir()
	job{args: append(append([]string{built(t, "example-server", "go", "build", "../examples/server")}, shown("go run ./examples/server")[3:]...), anyPort)}.watch(t, func(_ *os.Process, waitFor func(string) string) {
		curl := shown("curl ")
		url := strings.NewReplacer("http://localhost:6060", served(waitFor("serving on")), "seconds=3", "seconds=1").Replace(curl[3])
		check(t, os.WriteFile(filepath.Join(dir, curl[2]), get(url), 0o666))
	})
	contains(t, job{dir: dir, args: shown("gonvtx stalls")}.run(t).stdout, "request", "main.(*model).decode")
}
