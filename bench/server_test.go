//go:build linux && cgo

package bench

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

const busyAnswers = 25_000

// A serving is the figures of some runs of the example server.
type serving struct{ rate, cycles, cpu []float64 }

func (s *serving) add(b *testing.B, dir string, r run) {
	cmd := exec.Command("env", r...)
	cmd.Dir = dir
	out, _ := cmd.CombinedOutput()
	var length string
	var cycles float64
	fmt.Sscanf(resultLine.FindString(string(out)), "RESULT %s %g", &length, &cycles)
	took, err := time.ParseDuration(length)
	if err != nil {
		b.Fatalf("%s printed no result:\n%s", cmd, out)
	}
	s.rate = append(s.rate, busyAnswers/took.Seconds())
	s.cycles = append(s.cycles, cycles)
	s.cpu = append(s.cpu, float64(cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()))
}

// BenchmarkBusyServer is a server with waiting clients, under all hooks and the
// recorder. It means most on a GPU, and with CPUs to spare. server.md has the targets.
func BenchmarkBusyServer(b *testing.B) {
	plainProgram := goProgram(b, "../examples/server")
	patched := hookedProgram(b, "server-hooked", "../examples/server")
	for _, tokens := range []int{1, 100} {
		b.Run(fmt.Sprint("tokens=", tokens), func(b *testing.B) {
			dir := b.TempDir()
			args := run{
				"-listen=localhost:0", "-words=10000", "-clients=24", "-pause=0", "-kernel=5us",
				fmt.Sprint("-tokens=", tokens), fmt.Sprint("-answers=", busyAnswers),
			}
			var plain, bare, hooked serving
			for range *rounds {
				plain.add(b, dir, args.with(plainProgram))
				bare.add(b, dir, args.with(patched, "-trace")) // the patched tracer keeps nothing on the heap
				hooked.add(b, dir, args.with(patched).with(recorded...))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(plain.rate), "plain-requests/s")
			b.ReportMetric(median(bare.rate)/median(plain.rate), "bare-rate/plain")
			b.ReportMetric(median(hooked.rate)/median(plain.rate), "rate/plain")
			b.ReportMetric(median(hooked.cycles)/median(plain.cycles), "cycles/plain")
			// The recording is the last round's.
			reportCosts(b, filepath.Join(dir, "run.json"), hooked.cpu[len(hooked.cpu)-1], median(plain.cpu))
		})
	}
}

// reportCosts sets what a report says that profiling cost beside what it did, as shares of the run's CPU time.
func reportCosts(b *testing.B, recording string, cpu, plainCPU float64) {
	var report struct {
		Totals   map[string]float64
		Overhead struct {
			CPU    float64 `json:"cpu_ns"`
			Tracer float64 `json:"tracer_ns"`
		}
	}
	out := testenv.Run(b, "", goProgram(b, "../cmd/gonvtx"), "stalls", "--format=json", recording)
	if err := json.Unmarshal([]byte(out), &report); err != nil {
		b.Fatal(err)
	}
	var gaps float64
	for _, ns := range report.Totals {
		gaps += ns
	}
	b.ReportMetric(100*report.Totals["unknown"]/gaps, "unknown-%")
	b.ReportMetric(100*(cpu-plainCPU)/cpu, "measured-cpu-%")
	b.ReportMetric(100*(report.Overhead.CPU+report.Overhead.Tracer)/cpu, "stated-cpu-%")
	b.ReportMetric(100*report.Overhead.Tracer/cpu, "stated-tracer-%")
}
