//go:build linux && cgo

package bench

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

var (
	watchTime    = flag.Duration("watch-time", 5*time.Minute, "how long a program runs under gonvtx watch's defaults")
	watchWindows = flag.Int("watch-windows", 1000, "windows over which memory is followed")
)

func (r run) watched(b *testing.B, flags ...string) run {
	watch := run{goProgram(b, "../cmd/gonvtx"), "watch", "--listen", "127.0.0.1:0"}
	return slices.Concat(watch, flags, r[:1], run{"--"}, r[1:])
}

// laps is the seconds that each of many equal amounts of work took.
type laps []float64

func (l laps) median() float64 { return median(slices.Clone(l)) }

func (l laps) mean() (mean float64) {
	for _, lap := range l {
		mean += lap / float64(len(l))
	}
	return mean
}

// A workload runs a program for a time, and returns its laps.
type workload func(name string, program run, length time.Duration) laps

// watchCost sets a program under gonvtx watch against plain runs before and after.
//
// With the defaults, the cost is smaller than the difference between two runs. So one run has a window
// every three seconds. Its median lap is one between windows, and the rest of its time is what they cost.
// Both come from its last fifth, since launches are faster until the first window.
func watchCost(b *testing.B, plain, hooked run, measure workload) {
	const every, windows, plainTime = 3 * time.Second, 12, 5 * time.Second
	base := measure("before", plain, plainTime)
	dense := measure("dense", hooked.watched(b, "--every", every.String()), windows*every)
	var defaults laps
	if *watchTime > 0 {
		defaults = measure("defaults", hooked.watched(b), *watchTime)
	}
	after := measure("after", plain, plainTime)
	b.ReportMetric(after.mean()/base.mean(), "after/before")
	base = append(base, after...)

	late := dense[len(dense)*4/5:]
	b.ReportMetric(late.median()/base.median(), "pause/plain")
	b.ReportMetric(dense.mean()/base.mean(), "dense/plain")
	b.ReportMetric((1-late.median()/late.mean())*every.Seconds(), "s/window")
	if defaults != nil {
		b.ReportMetric(defaults.mean()/base.mean(), "defaults/plain")
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkWatchLaunches is a loop of tiny kernels. It means something only on a GPU.
func BenchmarkWatchLaunches(b *testing.B) {
	const pkg = "../examples/launches"
	args := run{"-steps", "2000000000", "-lap", "5000"}
	plain := append(run{goProgram(b, pkg)}, args...)
	hooked := append(run{hookedProgram(b, "launches-hooked", pkg)}, args...)
	watchCost(b, plain, hooked, func(name string, program run, length time.Duration) (all laps) {
		d := program.start(b)
		d.await(`(lap) at`)
		time.Sleep(length)
		logOutcomes(name, d)
		d.stop()
		var last time.Duration
		for _, match := range regexp.MustCompile(`lap at (\S+)\n`).FindAllStringSubmatch(d.output(), -1) {
			at, _ := time.ParseDuration(match[1])
			all = append(all, (at - last).Seconds())
			last = at
		}
		return all[1:]
	})
}

func logOutcomes(name string, d *daemon) {
	if !slices.Contains(d.Args, "watch") {
		return
	}
	for series, count := range d.scrape() {
		if strings.HasPrefix(series, "gonvtx_windows_total") && count > 0 {
			d.b.Log(name, series, count)
		}
	}
}

// BenchmarkWatchServer is an HTTP server that its clients keep as busy as they can. They run in this process.
func BenchmarkWatchServer(b *testing.B) {
	const clients, lapRequests = 16, 2000
	plain, hooked := run{goProgram(b, "./testdata/busy")}, run{hookedProgram(b, "busy-hooked", "./testdata/busy")}
	watchCost(b, plain, hooked, func(name string, program run, length time.Duration) (all laps) {
		d := program.start(b)
		defer d.stop()
		url := d.await(`serving on (\S+)\n`)
		client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
		var mu sync.Mutex
		var latencies []time.Duration
		var asking sync.WaitGroup
		lapStart, end := time.Now(), time.Now().Add(length)
		for range clients {
			asking.Go(func() {
				for asked := time.Now(); asked.Before(end); asked = time.Now() {
					response, err := client.Get(url)
					if err != nil {
						b.Error(err)
						return
					}
					io.Copy(io.Discard, response.Body)
					response.Body.Close()
					mu.Lock()
					latencies = append(latencies, time.Since(asked))
					if len(latencies)%lapRequests == 0 {
						all = append(all, time.Since(lapStart).Seconds())
						lapStart = time.Now()
					}
					mu.Unlock()
				}
			})
		}
		asking.Wait()
		logOutcomes(name, d)
		slices.Sort(latencies)
		b.ReportMetric(float64(latencies[len(latencies)*99/100].Microseconds()), name+"-p99-us")
		b.ReportMetric(float64(len(latencies))/length.Seconds(), name+"-requests/s")
		return all
	})
}

func exampleServer(b *testing.B, args ...string) run {
	server := hookedProgram(b, "server-hooked", "../examples/server")
	return append(run{server, "-listen", "127.0.0.1:0", "-clients", "2"}, args...)
}

// BenchmarkWatchMemory is the resident memory of both processes, after each fifth of many short windows.
func BenchmarkWatchMemory(b *testing.B) {
	// The server makes no garbage, so that its own heap does not hide a leak. The shell prints its process id.
	server := exampleServer(b, "-words", "0", "-garbage-after", "24h")
	program := append(run{"sh", "-c", `echo "pid $$"; exec "$@"`, "sh"}, server...)
	d := program.watched(b, "--every", "10ms", "--for", "10ms").start(b)
	pids := map[string]string{"watch": strconv.Itoa(d.Process.Pid), "server": d.await(`pid (\d+)\n`)}
	first := map[string]float64{}
	for fifth := 1; fifth <= 5; fifth++ {
		windows := *watchWindows * fifth / 5
		d.afterWindows(windows)
		for name, pid := range pids {
			status, _ := os.ReadFile("/proc/" + pid + "/status")
			kib, _ := strconv.ParseFloat(string(regexp.MustCompile(`VmRSS:\s*(\d+)`).FindSubmatch(status)[1]), 64)
			b.Logf("%s has %.1f MiB after %d windows and %.0f s", name, kib/1024, windows, b.Elapsed().Seconds())
			first[name] = cmp.Or(first[name], kib)
			b.ReportMetric(kib/first[name], name+"-last/first")
		}
	}
	logOutcomes("memory", d)
	b.ReportMetric(0, "ns/op")
}

// BenchmarkWatchShares is the largest difference in a cause's share between five windows and one long recording.
func BenchmarkWatchShares(b *testing.B) {
	d := exampleServer(b).watched(b, "--every", "1500ms").start(b)
	first := d.afterWindows(1) // which has the start-up
	last := d.afterWindows(6)
	logOutcomes("shares", d)
	d.stop()
	rise := func(parts ...string) float64 { return last.sum(parts...) - first.sum(parts...) }

	path := filepath.Join(b.TempDir(), "full.json")
	d = exampleServer(b).with("GO_NVTX_CALLBACKS=all", "GO_NVTX_OUTPUT="+path).start(b)
	d.await(`(serving)`)
	time.Sleep(6 * time.Second)
	d.stop()
	report, err := load.File(b.Context(), path, load.Options{})
	if err != nil {
		b.Fatal(err)
	}
	defer report.Store.Close()
	full := analysis.Analyze(report, analysis.Options{MinGap: analysis.DefaultMinGap})
	idle := map[string]int64{"short_gaps": full.Of(profile.ShortGap).Time()}
	for _, s := range full.Of(profile.Gap) {
		idle[s.Cause.String()] += s.Time
	}

	var worst float64
	var table []string
	for series := range last {
		match := regexp.MustCompile(`^gonvtx_idle_seconds_total.*cause="(\w+)"`).FindStringSubmatch(series)
		if match == nil {
			continue
		}
		watched, whole := 100*rise(series)/rise("gonvtx_observed"), 100*profile.Ratio(idle[match[1]], full.Length())
		worst = max(worst, math.Abs(watched-whole))
		if max(watched, whole) >= 1 {
			table = append(table, fmt.Sprintf("%s %.1f%% and %.1f%%", match[1], watched, whole))
		}
	}
	b.Log("windows and the whole: ", strings.Join(table, ", "))
	b.ReportMetric(worst, "points")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkWatchNotices counts the windows from when a server starts to make garbage until the
// metrics give the collector 1% of a window at its function.
func BenchmarkWatchNotices(b *testing.B) {
	const healthy = 5 * time.Second
	began := time.Now()
	d := exampleServer(b, "-garbage-after", healthy.String()).watched(b, "--every", "1500ms").start(b)
	time.Sleep(time.Until(began.Add(healthy)))
	before := d.scrape()
	b.ReportMetric(100*before.sum("gonvtx_gc_idle")/before.sum("gonvtx_observed"), "gc-%-before")
	for windows := 1; windows <= 10; windows++ {
		now := d.afterWindows(int(before.sum("gonvtx_windows_total")) + windows)
		if now.sum(`cause="assist"`, "decode") >= 0.01 {
			rise := func(name string) float64 { return now.sum(name) - before.sum(name) }
			b.ReportMetric(100*rise("gonvtx_gc_idle")/rise("gonvtx_observed"), "gc-%-after")
			b.ReportMetric(float64(windows), "windows")
			b.ReportMetric(0, "ns/op")
			return
		}
	}
	b.Fatalf("the metrics do not name the function: %v\n%s", d.scrape(), d.output())
}
