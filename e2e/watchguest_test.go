//go:build linux && cgo

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

const okWindows = `gonvtx_windows_total{outcome="ok"}`

func serviceProgram(t *testing.T) string {
	return built(t, "service", command(t), "build", "./testdata/service")
}

// watchService starts testdata/service under short, frequent windows.
func watchService(t *testing.T, env []string, mode string, flags ...string) (*service, string) {
	return startWatch(t, env, slices.Concat([]string{"--every=300ms", "--for=200ms"}, flags, []string{serviceProgram(t), "--", mode})...)
}

func TestWatchKeepsCounting(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		mode       string
		env, flags []string
	}{
		"no temporary folder": {mode: "steady", env: []string{"TMPDIR=/dev/null/tmp"}},
		"no folder for pages": {mode: "steady", flags: []string{"--keep=/dev/null/worst"}},
		"killed helpers":      {mode: "kill-helpers"},
		"another user":        {mode: "setuid"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if c.mode == "setuid" && os.Geteuid() != 0 {
				t.Skip("only root may change its user")
			}
			_, watch := watchService(t, c.env, c.mode, c.flags...)
			awaitMore(t, watch, okWindows)
			awaitMore(t, watch, okWindows)
		})
	}
}

func TestWatchCallsNoLongKernelIdle(t *testing.T) {
	t.Parallel()
	d, watch := watchService(t, nil, "long-kernel")
	d.await(`(in the kernel)`)
	for range 2 {
		awaitMore(t, watch, `gonvtx_windows_total{outcome="incomplete"}`)
	}
	equal(t, "idle time without work", metric(t, watch, `gonvtx_idle_seconds_total{device="0",cause="no_work"}`), 0)
}

// The shell outlives the service, so watch has the time to count the window.
func TestWatchTakesAnExitForNoFailure(t *testing.T) {
	t.Parallel()
	d, watch := startWatch(t, nil, "--every=300ms", "--for=200ms", "sh", "--", "-c", `"$0" exit; echo over; exec sleep 600`, serviceProgram(t))
	d.await(`(over)`)
	const failures = `gonvtx_windows_total{outcome="failed"}`
	before := metric(t, watch, failures) // the service may not have begun by the first windows
	awaitMore(t, watch, `gonvtx_windows_total{outcome="ended"}`)
	equal(t, "failed windows", metric(t, watch, failures), before)
}

func TestWatchStartsTheServiceThoughItsAddressIsTaken(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	d := startService(t, nil, command(t), "watch", "--listen", taken.Addr().String(), "sh", "--", "-c", "echo up; exec sleep 600")
	d.await(`(up)\n`)
	d.await(`(is in use)`)
	check(t, taken.Close())
	contains(t, fetch(t, d.await(`see (http://\S+)/\n`)+"/metrics"), okWindows)
}

func TestWatchLeavesTheServiceItsSettings(t *testing.T) {
	t.Parallel()
	settings := []string{"GOGC=off", "GOMEMLIMIT=1MiB", "GODEBUG=gctrace=1", "NVTX_DISABLE=1"}
	const script = `env | grep '^GO\|^NVTX'; echo "watch has $(tr '\0' '\n' </proc/$PPID/environ | grep -c '^GOGC=\|^GOMEMLIMIT=\|^GODEBUG=')"`
	o := job{args: []string{command(t), "watch", "--listen=127.0.0.1:0", "sh", "--", "-c", script}, env: settings}.run(t)
	for _, entry := range settings {
		equal(t, "the service has "+entry, slices.Contains(strings.Fields(o.stdout), entry), true)
	}
	contains(t, o.stdout, "watch has 0")
	equal(t, "the service has a variable of watch's", strings.Contains(o.stdout, "GONVTX_SERVICE"), false)
}

// The service starts only once Prometheus has scraped, so all of its series are new to Prometheus.
func TestPrometheusSeesEachSeriesRiseFromZero(t *testing.T) {
	t.Parallel()
	program, dir := testenv.Program(t, "prometheus"), t.TempDir()
	release, config := filepath.Join(dir, "release"), filepath.Join(dir, "prometheus.yml")
	_, watch := startWatch(t, nil, "--every=300ms", "--for=200ms", "sh", "--", "-c",
		`until [ -e "$1" ]; do sleep 0.05; done; exec "$0" steady`, serviceProgram(t), release)
	const scraping = `scrape_configs: [{job_name: w, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]`
	check(t, os.WriteFile(config, fmt.Appendf(nil, scraping, strings.TrimPrefix(watch, "http://")), 0o666))
	prometheus := startPrometheus(t, program, config)
	await := func(expression string) {
		eventually(t, expression, func() bool {
			time.Sleep(200 * time.Millisecond)
			return query(t, prometheus, expression) != "[]"
		})
	}
	await("gonvtx_windows_total")
	check(t, os.WriteFile(release, nil, 0o666))
	await("gonvtx_function_idle_seconds_total > 0")
	for _, name := range []string{"observed", "idle", "function_idle"} {
		equal(t, name+" series that began above 0", query(t, prometheus, "min_over_time(gonvtx_"+name+"_seconds_total[1h]) > 0"), "[]")
	}
}

func TestWatchAsTheFirstProcess(t *testing.T) {
	t.Parallel()
	unshare := []string{"unshare", "--pid", "--fork", "--mount-proc"}
	if exec.Command(unshare[0], append(unshare[1:], "true")...).Run() != nil {
		t.Skip("this user may not make a PID namespace")
	}
	// Each loop ends only once watch has done its part.
	const script = `orphan=$(sh -c 'true & echo $!'); while [ -e /proc/$orphan ]; do sleep 0.01; done
		for name in ALRM CONT ABRT; do
			got=; trap got=1 $name; kill -$name 1
			until [ $got ]; do sleep 0.01; done
		done; exit 7`
	job{args: append(unshare, command(t), "watch", "--listen=127.0.0.1:0", "sh", "--", "-c", script), status: 7}.run(t)
}
