//go:build linux && cgo

package bench

import (
	"context"
	"encoding/json"
	"flag"
	"math"
	"math/rand/v2"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
)

var (
	addsLoad    = flag.Bool("load", true, "BenchmarkProve loads the machine itself; turn it off where the machine is busy already")
	proveBudget = flag.String("prove-budget", "2m", "the --budget of each gonvtx prove")
)

// driftingLoad keeps every CPU busy for a part of the time, until ctx ends. The part
// wanders between none and half. What that does to a program is measured, as its drift.
func driftingLoad(ctx context.Context) {
	const slice = 4 * time.Millisecond
	var spinners sync.WaitGroup
	began := time.Now()
	for range runtime.NumCPU() {
		spinners.Go(func() {
			for ctx.Err() == nil {
				// Two waves whose lengths have no common measure never repeat.
				seconds := time.Since(began).Seconds()
				part := (2 + math.Sin(seconds) + math.Sin(math.E*seconds)) / 8
				length := float64(slice) * (0.5 + rand.Float64())
				for from := time.Now(); time.Since(from) < time.Duration(part*length); {
				}
				time.Sleep(time.Duration((1 - part) * length))
			}
		})
	}
	spinners.Wait()
}

// reference returns the true speedup, as nearly as many pairs of its own can tell it. drift is the time of
// the base in its slowest stretch of ten pairs, as a multiple of that in its fastest.
func reference(b *testing.B, base, changed, name string) (speedup, drift float64) {
	const pairs, stretch = 200, 10
	var ratios, baseTimes, stretches []float64
	for pair := range pairs {
		seconds := map[string]float64{}
		for turn := range 2 {
			program, began := []string{base, changed}[(pair+turn)%2], time.Now()
			if err := exec.Command(program, name).Run(); err != nil {
				b.Fatal(err)
			}
			seconds[program] = time.Since(began).Seconds()
		}
		ratios, baseTimes = append(ratios, seconds[base]/seconds[changed]), append(baseTimes, seconds[base])
	}
	for times := range slices.Chunk(baseTimes, stretch) {
		stretches = append(stretches, median(times))
	}
	return median(ratios), slices.Max(stretches) / slices.Min(stretches)
}

// BenchmarkProve compares each program four times with a copy of itself, and four
// times with a version that does a tenth more work: twice as the base, and twice as the change.
func BenchmarkProve(b *testing.B) {
	command := goProgram(b, "../cmd/gonvtx")
	version := func(name, rounds string) string {
		return built(b, name, func(out string) []string {
			return []string{"go", "build", "-o", out, "-ldflags=-X main.rounds=" + rounds, "./testdata/short"}
		})
	}
	usual, same, longer := version("short-usual", "20"), version("short-same", "20"), version("short-longer", "22")
	if *addsLoad {
		go driftingLoad(b.Context())
	}
	for _, name := range []string{"digest", "sort", "encode", "workers", "waits"} {
		b.Run(name, func(b *testing.B) {
			truth, drift := reference(b, longer, usual, name)
			trials := []struct {
				base, changed, want string
				truth               float64
			}{{longer, usual, "better", truth}, {usual, same, "noise", 1}, {usual, longer, "worse", 1 / truth}, {same, usual, "noise", 1}}
			totals := map[string]float64{"found-of-4": 0, "invented-of-4": 0, "held-of-8": 0, "speedup": truth, "drift": drift}
			for _, trial := range slices.Repeat(trials, 2) {
				var got struct {
					Change                   string
					Speedup, Low, High, Runs float64
				}
				cmd := exec.Command(command, "prove", "--format=json", "--budget="+*proveBudget, "--base="+trial.base, trial.changed, "--", name)
				out, err := cmd.Output()
				if err == nil {
					err = json.Unmarshal(out, &got)
				}
				if err != nil {
					b.Fatalf("%s: %v", cmd, err)
				}
				b.Logf("want %s and %.3f: %+v", trial.want, trial.truth, got)
				if trial.want != "noise" && got.Change == trial.want {
					totals["found-of-4"]++
				} else if got.Change != trial.want && got.Change != "noise" {
					totals["invented-of-4"]++
				}
				if got.Low <= trial.truth && trial.truth <= got.High {
					totals["held-of-8"]++
				}
				totals["runs"] += got.Runs / 8
			}
			b.ReportMetric(0, "ns/op")
			for unit, total := range totals {
				b.ReportMetric(total, unit)
			}
		})
	}
}
