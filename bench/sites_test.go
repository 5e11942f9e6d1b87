//go:build linux && cgo

package bench

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A plantedReport is what this benchmark reads of gonvtx stalls' JSON.
type plantedReport struct {
	Totals  map[string]int64
	Devices []struct {
		Duration int64 `json:"duration_ns"`
	}
	Sites []struct {
		Function, Cause string
		Caller          struct{ Function string }
		NS              int64
	}
}

// A plantRunner profiles examples/planted: on the GPU under nsys if there is one, else with the recorder.
type plantRunner struct {
	command, planted string
	hasGPU           bool
}

func newPlantRunner(b *testing.B) plantRunner {
	r := plantRunner{command: goProgram(b, "../cmd/gonvtx"), planted: goProgram(b, "../examples/planted")}
	out, _ := exec.Command(r.planted, "-cause=sleep", "-steps=1").CombinedOutput()
	r.hasGPU = strings.HasPrefix(string(out), "GPU:")
	return r
}

func (r plantRunner) profile(b *testing.B, args ...string) (report plantedReport) {
	dir, program := b.TempDir(), append(run{r.planted}, args...)
	path := filepath.Join(dir, "run.json")
	if r.hasGPU {
		program, path = underNsys(b, "cuda,nvtx", program...), filepath.Join(dir, "run.nsys-rep")
	} else {
		program = program.with("GO_NVTX_OUTPUT=" + path)
	}
	cmd := exec.Command("env", program.with("GO_NVTX_CALLBACKS=all", "GO_NVTX_SAMPLES=on")...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	cmd = exec.Command(r.command, "stalls", "--format=json", path)
	cmd.Env = append(os.Environ(), "GONVTX_CACHE=off")
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &report)
	}
	if err != nil || len(report.Devices) != 1 {
		b.Fatalf("%s: got %v and %d devices, want one", cmd, err, len(report.Devices))
	}
	return report
}

// BenchmarkSites reports, for each plant, its cause's share of the gaps' time,
// and the planted function's share of that cause.
func BenchmarkSites(b *testing.B) {
	runner := newPlantRunner(b)
	for _, c := range []struct {
		plant, cause, function string
		needsGPU               bool
	}{
		{"assist", "assist", "main.allocate", false},
		{"limit", "assist", "main.allocate", false},
		{"starve", "runnable_gc", "main.yield", false},
		{"forced", "gc_wait", "main.collect", false},
		{"producer", "assist", "main.allocate", false},
		{"finalizer", "finalizer", "main.release", false},
		{"stw", "stw", "main.dumpStacks", true}, // without one, the pause falls inside the range that stands for a kernel
		{"overdue", "stw", "main.dumpStacks", false},
		{"sleep", "blocked", "main.nap", false},
		{"lock", "blocked", "main.hold", false},
		{"compute", "running", "main.compute", false},
		{"native", "native", "main.convert", false},
		{"crowded", "throttled", "main.compute", false},
		{"innocent", "blocked", "main.doze", false},
		{"malloc", "cuda_api", "main.scratch", true},
		{"device-memory", "cuda_api", "main.leaveToFinalizer", true},
		{"queued", "queued", "main.queueHostWork", true},
	} {
		b.Run(c.plant, func(b *testing.B) {
			if c.needsGPU && !runner.hasGPU {
				b.Skip("this plant needs a GPU")
			}
			var ofGaps, ofCause []float64
			for range *rounds {
				report := runner.profile(b, "-cause="+c.plant)
				var all, planted int64
				for _, s := range report.Sites {
					if all += s.NS; s.Cause == c.cause && (s.Function == c.function || s.Caller.Function == c.function) {
						planted += s.NS
					}
				}
				cause := float64(report.Totals[c.cause])
				ofGaps, ofCause = append(ofGaps, 100*cause/float64(max(all, 1))), append(ofCause, 100*float64(planted)/max(cause, 1))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ofGaps), "cause-%")
			b.ReportMetric(median(ofCause), "function-%")
		})
	}
}
