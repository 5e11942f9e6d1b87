//go:build linux && cgo

package bench

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/source/gpu"
)

var gpuPrograms = flag.String("gpu-programs", "../examples/gcstall ./testdata/blas",
	"the packages on which BenchmarkGPUAgreement compares the recorder with nsys")

func needGPU(b *testing.B) {
	if !gpu.HasDriver() {
		b.Skip("needs a GPU")
	}
}

func withHooks(b *testing.B, pkg string) string {
	return hookedProgram(b, filepath.Base(pkg)+"-hooked", pkg)
}

// A timedRun is what one command printed, and what it took.
type timedRun struct {
	output       string
	seconds, mib float64
}

func timed(b *testing.B, dir string, command run) timedRun {
	cmd := exec.Command("env", command...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	began := time.Now()
	out, _ := cmd.CombinedOutput()
	if !cmd.ProcessState.Success() {
		b.Fatalf("%s: %v\n%s", cmd, cmd.ProcessState, out)
	}
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	return timedRun{string(out), time.Since(began).Seconds(), float64(peak) / 1024}
}

// profileWith runs gonvtx profile, which writes run.json or run.nsys-rep into dir.
func profileWith(b *testing.B, dir, program string, flags ...string) timedRun {
	command := run{goProgram(b, "../cmd/gonvtx"), "profile", "--force", "-o", "run"}
	return timed(b, dir, slices.Concat(command, flags, run{program}))
}

// A gpuReport is the part of the JSON of gonvtx stalls on which the two tools must agree.
type gpuReport struct {
	Totals  map[string]float64
	Devices []struct {
		WorkCount int `json:"work_count"`
	}
	Sites []struct{ Function, Cause string }
}

func readReport(b *testing.B, dir, name string) (r gpuReport) {
	out := timed(b, dir, run{goProgram(b, "../cmd/gonvtx"), "stalls", "--format=json", name}).output
	if err := json.Unmarshal([]byte(out), &r); err != nil || len(r.Devices) != 1 {
		b.Fatalf("got %v and %d devices in %s, want one", err, len(r.Devices), name)
	}
	return r
}

// share returns a cause's part of the gaps' time, in percent.
func (r gpuReport) share(cause string) float64 {
	total := 1.0
	for _, ns := range r.Totals {
		total += ns
	}
	return 100 * r.Totals[cause] / total
}

func (r gpuReport) firstSite() string { return fmt.Sprint(r.Sites[:min(len(r.Sites), 1)]) }

// BenchmarkGPUAgreement profiles each program with nsys and with the recorder, and compares the reports.
func BenchmarkGPUAgreement(b *testing.B) {
	needGPU(b)
	for pkg := range strings.FieldsSeq(*gpuPrograms) {
		b.Run(filepath.Base(pkg), func(b *testing.B) {
			dir, program := b.TempDir(), withHooks(b, pkg)
			profileWith(b, dir, program)
			profileWith(b, dir, program, "--recorder")
			theirs, ours := readReport(b, dir, "run.nsys-rep"), readReport(b, dir, "run.json")
			var most float64
			var mostApart string
			for cause := range theirs.Totals {
				if points := math.Abs(ours.share(cause) - theirs.share(cause)); points >= most {
					most, mostApart = points, cause
				}
			}
			b.Logf("nsys: %s, recorder: %s; %s has %.1f%% and %.1f%% of %.0f ms and %.0f ms",
				theirs.firstSite(), ours.firstSite(), mostApart, theirs.share(mostApart), ours.share(mostApart),
				theirs.Totals[mostApart]/1e6, ours.Totals[mostApart]/1e6)
			b.ReportMetric(float64(theirs.Devices[0].WorkCount), "nsys-work")
			b.ReportMetric(float64(ours.Devices[0].WorkCount), "recorder-work")
			b.ReportMetric(most, "points-apart")
		})
	}
}

var loopTime = regexp.MustCompile(`kernels in ([^,]*),`)

// BenchmarkGPULaunches runs a loop of tiny kernels under each tool. It measures the loop, the whole
// command up to its report, and the program's memory.
func BenchmarkGPULaunches(b *testing.B) {
	needGPU(b)
	dir, plain, hooked := b.TempDir(), goProgram(b, "../examples/launches"), withHooks(b, "../examples/launches")
	figures := map[string][]float64{}
	add := func(unit string, value float64) { figures[unit] = append(figures[unit], value) }
	addRun := func(name string, r timedRun) {
		loop, _ := time.ParseDuration(loopTime.FindStringSubmatch(r.output)[1])
		add(name+"-loop-s", loop.Seconds())
		add(name+"-total-s", r.seconds)
	}
	for range *rounds {
		alone := timed(b, dir, run{plain})
		addRun("plain", alone)
		addRun("nsys", profileWith(b, dir, hooked))
		addRun("recorder", profileWith(b, dir, hooked, "--recorder"))
		add("more-MiB", timed(b, dir, run{hooked}.with(recorded...)).mib-alone.mib)
	}
	for unit, values := range figures {
		b.Log(unit, values)
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], unit)
	}
}

// BenchmarkGPUCaptures takes capture after capture of a busy program. e2e/testdata/cuda/captures.go has the figures.
func BenchmarkGPUCaptures(b *testing.B) {
	needGPU(b)
	program := withHooks(b, "../e2e/testdata/cuda")
	for _, c := range []struct{ count, work, callbacks string }{
		{"3", "kernels", "all"}, {"1000", "kernels", ""}, {"1000", "graphs", ""}, {"100", "graphs", "all"},
	} {
		b.Run(strings.TrimSuffix(c.count+"-"+c.work+"-"+c.callbacks, "-"), func(b *testing.B) {
			command := run{program, "captures", c.count, "30000", c.work}.with("GO_NVTX_CALLBACKS=" + c.callbacks)
			for line := range strings.Lines(timed(b, b.TempDir(), command).output) {
				if words := strings.Fields(line); len(words) == 3 && words[0] == "fact" {
					value, _ := strconv.ParseFloat(words[2], 64)
					b.ReportMetric(value, words[1])
				}
			}
		})
	}
}
