//go:build linux && cgo

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// A service is a program that runs beside a test, until that ends.
type service struct {
	*exec.Cmd
	t   *testing.T
	log string // the file with its stdout and stderr, which its children can outlive it in
}

func startService(t *testing.T, env []string, args ...string) *service {
	dir := t.TempDir()
	log, err := os.Create(filepath.Join(dir, "log"))
	check(t, err)
	defer log.Close()
	d := &service{exec.Command(args[0], args[1:]...), t, log.Name()}
	d.Env, d.Stdout, d.Stderr = append(d.Environ(), env...), log, log
	check(t, d.Start())
	t.Cleanup(func() {
		d.Process.Signal(syscall.SIGTERM)
		d.Wait()
		if t.Failed() {
			t.Logf("%s:\n%.4000s", d.Cmd, d.output())
		}
	})
	return d
}

func (d *service) output() string {
	text, _ := os.ReadFile(d.log)
	return string(text)
}

// await returns the pattern's group, once the service has printed it.
func (d *service) await(pattern string) string {
	var match []string
	eventually(d.t, pattern, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(d.output())
		return match != nil
	})
	return match[1]
}

// startWatch returns the command, and the URL at which it serves.
func startWatch(t *testing.T, env []string, args ...string) (*service, string) {
	d := startService(t, env, append([]string{command(t), "watch", "--listen", "127.0.0.1:0"}, args...)...)
	return d, d.await(`see (http://\S+)/\n`)
}

func fetch(t *testing.T, address string) string {
	t.Helper()
	response, err := http.Get(address)
	check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(t, err)
	return string(body)
}

// metric sums the series that begin with a text.
func metric(t *testing.T, watch, prefix string) (sum float64) {
	for line := range strings.Lines(fetch(t, watch+"/metrics")) {
		if strings.HasPrefix(line, prefix) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			check(t, err)
			sum += value
		}
	}
	return sum
}

func awaitMore(t *testing.T, watch, prefix string) {
	t.Helper()
	before := metric(t, watch, prefix)
	eventually(t, "a rise of "+prefix, func() bool {
		time.Sleep(100 * time.Millisecond)
		return metric(t, watch, prefix) > before
	})
}

func hookedServer(t *testing.T) string {
	return built(t, "server-hooked", command(t), "build", "../examples/server")
}

// startPrometheus returns its URL.
func startPrometheus(t *testing.T, program, config string) string {
	server := startService(t, nil, program, "--config.file", config, "--storage.tsdb.path", t.TempDir(),
		"--web.listen-address", "127.0.0.1:0")
	return "http://" + server.await(`msg="Listening on" address=(\S+)`)
}

// query returns the labels of each series in Prometheus's answer, or nothing while it starts.
func query(t *testing.T, prometheus, expression string) string {
	var answer struct {
		Error string
		Data  struct {
			Result []struct{ Metric map[string]string }
		}
	}
	json.Unmarshal([]byte(fetch(t, prometheus+"/api/v1/query?query="+url.QueryEscape(expression))), &answer)
	if answer.Error != "" {
		t.Fatalf("%s: %s", expression, answer.Error)
	}
	return fmt.Sprint(answer.Data.Result)
}

// TestWatchUnderPrometheus runs the manual's configuration, queries and rule.
func TestWatchUnderPrometheus(t *testing.T) {
	t.Parallel()
	program := testenv.Program(t, "prometheus")
	dir := t.TempDir()
	d, watch := startWatch(t, withFakeCUDA(t, "FAKE_CUDA_START_MS=0"),
		"--every", "1500ms", "--keep", filepath.Join(dir, "worst"),
		hookedServer(t), "--", "-listen", "127.0.0.1:0", "-clients", "2")

	blocks := fenced(t, "watch.md", "yaml", 2)
	config := filepath.Join(dir, "prometheus.yml")
	ours := strings.NewReplacer("localhost:7464", strings.TrimPrefix(watch, "http://"), "15s", "1s")
	check(t, os.WriteFile(config, []byte(ours.Replace(blocks[0])), 0o666))
	check(t, os.WriteFile(filepath.Join(dir, "gonvtx-rules.yml"), []byte(blocks[1]), 0o666))
	contains(t, testenv.Run(t, dir, "promtool", "check", "config", config), "1 rules found")
	prometheus := startPrometheus(t, program, config)

	queries := fenced(t, "watch.md", "promql", 3)
	// The rule's threshold is left out, since the GC's share depends on the machine's load.
	alert := regexp.MustCompile(`expr: (.*) > `).FindStringSubmatch(blocks[1])[1] + " > 0"
	for expression, want := range map[string]string{
		queries[0]:          "cause:assist",
		queries[1]:          "function:main.(*model).decode",
		queries[2] + " > 0": "outcome:ok",
		alert:               "device:0",
	} {
		eventually(t, want+" from "+expression, func() bool {
			time.Sleep(200 * time.Millisecond)
			return strings.Contains(query(t, prometheus, expression), want)
		})
	}

	metrics := fetch(t, watch+"/metrics")
	job{args: []string{"promtool", "check", "metrics"}, stdin: metrics}.run(t)
	manual, err := os.ReadFile("../docs/reference/formats.md")
	check(t, err)
	for _, name := range regexp.MustCompile(`(?:# TYPE |outcome=")(\w+)`).FindAllStringSubmatch(metrics, -1) {
		contains(t, string(manual), "| `"+name[1]+"` |")
	}
	top := job{args: []string{"go", "tool", "pprof", "-top", watch + "/debug/pprof/idle"}}
	top.env = []string{"PPROF_TMPDIR=" + dir}
	contains(t, top.run(t).stdout, "Type: idle", "main.(*model).decode")
	link := regexp.MustCompile(`href="(windows/[^"]+)"`).FindStringSubmatch(fetch(t, watch+"/"))
	if link == nil {
		t.Fatal("the status page links to no window")
	}
	contains(t, fetch(t, watch+"/"+link[1]), "<!doctype html>", "The GPU was idle")

	check(t, d.Process.Signal(syscall.SIGTERM))
	check(t, d.Wait())
}

func TestWatchRidesOutARestart(t *testing.T) {
	t.Parallel()
	env := withFakeCUDA(t, "FAKE_CUDA_START_MS=0")
	server := startService(t, env, hookedServer(t), "-listen", "127.0.0.1:0")
	address := server.await(`serving on http://(\S+)\n`)
	d, watch := startWatch(t, nil, "--every", "500ms", "--for", "200ms", "http://"+address)
	// With no clients, the GPU runs nothing.
	const unused = `gonvtx_idle_seconds_total{device="0",cause="no_work"}`
	awaitMore(t, watch, unused)

	check(t, server.Process.Kill())
	awaitMore(t, watch, `gonvtx_windows_total{outcome="failed"}`)
	startService(t, env, hookedServer(t), "-listen", address)
	awaitMore(t, watch, unused)

	check(t, d.Process.Signal(syscall.SIGTERM))
	check(t, d.Wait())
}

func TestServiceOutlivesWatch(t *testing.T) {
	t.Parallel()
	temporary := t.TempDir()
	d, _ := startWatch(t, []string{"TMPDIR=" + temporary}, "--every", "1m", "--for", "59s",
		"sh", "--", "-c", `echo "pid $$"; exec "$0" -listen 127.0.0.1:0`, hookedServer(t))
	pid, err := strconv.Atoi(d.await(`pid (\d+)\n`))
	check(t, err)
	defer syscall.Kill(pid, syscall.SIGKILL)
	server := d.await(`serving on (\S+)\n`)
	isRecording := func() bool {
		paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		return slices.ContainsFunc(paths, func(path string) bool {
			file, _ := os.Readlink(path)
			return strings.HasPrefix(file, filepath.Join(temporary, "gonvtx-"))
		})
	}
	eventually(t, "a window", isRecording)

	check(t, d.Process.Kill())
	eventually(t, "the window's end", func() bool { return !isRecording() })
	equal(t, "files left", len(snapshot(t, temporary)), 0)
	contains(t, fetch(t, server+"/infer"), "tokens")
	contains(t, fetch(t, server+"/debug/gonvtx?seconds=0.01"), "process_name") // so no capture was running
}

func TestWatchPassesOnSignalsAndTheStatus(t *testing.T) {
	t.Parallel()
	const script = `trap 'echo got HUP' HUP; trap 'echo got TERM' TERM; trap 'exit 7' USR1; echo ready
		while :; do sleep 0.1; done`
	d, watch := startWatch(t, nil, "--every", "100ms", "--for", "50ms", "sh", "--", "-c", script)
	d.await(`(ready)`)
	for name, sig := range map[string]syscall.Signal{"HUP": syscall.SIGHUP, "TERM": syscall.SIGTERM} {
		check(t, d.Process.Signal(sig))
		d.await("(got " + name + ")")
	}
	awaitMore(t, watch, `gonvtx_windows_total{outcome="failed"}`)
	check(t, d.Process.Signal(syscall.SIGUSR1))
	d.Wait()
	equal(t, "exit status", d.ProcessState.ExitCode(), 7)
	equal(t, "complaints", strings.Count(d.output(), "no process of the program has the gonvtx hooks"), 1)
}

func TestWatchRefusesBadUsage(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"":                       "name a package, a binary or a URL",
		"--for 0 true":           "--for must be over 0",
		"--every 500ms true":     "cannot be less than --for",
		"--listen nonsense true": "--listen: ",
		"--keep /dev/null/worst http://name.invalid": "--keep: ",
		"--token-file token true":                    "only to a URL",
		"ftp://user:secret@name.invalid":             "must look like http://",
		"http://name.invalid -- -port 80":            "takes no arguments",
		"--token-file x http://name.invalid":         "--token-file: open x",
	} {
		o := job{args: append([]string{command(t), "watch"}, strings.Fields(args)...), status: 2}.run(t)
		contains(t, o.stderr, want)
		equal(t, "a password on stderr", strings.Contains(o.stderr, "secret"), false)
	}
}
