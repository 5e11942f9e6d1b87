//go:build linux && cgo

package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"
)

// tuneMemory is the limit for both gonvtx tune and the grid, in MiB.
const tuneMemory = 256

// A shortJob is a program of testdata/jobs, with the environment that its user has set.
type shortJob struct {
	name string
	env  []string
	size int // the percentage of its usual work, or 0 for all
}

var shortJobs = []shortJob{
	{name: "convert"}, {name: "cache"}, {name: "tokenize", env: []string{"GOGC=25"}},
	{name: "rank", env: []string{"GOMAXPROCS=1"}}, {name: "journal", env: []string{"GOMEMLIMIT=12MiB"}},
}

// jobsProgram returns the command, and the jobs with the hooks in them, which are off unless a profiler asks.
func jobsProgram(b *testing.B) (command, jobs string) {
	command = goProgram(b, "../cmd/gonvtx")
	return command, built(b, "jobs", func(out string) []string {
		return []string{command, "build", "-o", out, "./testdata/jobs"}
	})
}

func (j shortJob) percent() string { return fmt.Sprint(cmp.Or(j.size, 100)) }

// tune returns the setting that gonvtx tune recommends, and how often it ran the job.
func (j shortJob) tune(b *testing.B, command, program string) (setting []string, runs int) {
	limit := fmt.Sprintf("--max-memory=%dMiB", tuneMemory)
	cmd := exec.Command(command, "tune", "--recorder", "--format=json", limit, program, "--", j.name, j.percent())
	cmd.Env = append(os.Environ(), j.env...)
	var result struct {
		Runs int
		Best struct{ Env map[string]string }
	}
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &result)
	}
	if err != nil {
		b.Fatalf("%s: %v", cmd, err)
	}
	for name, value := range result.Best.Env {
		setting = append(setting, name+"="+value)
	}
	return setting, result.Runs
}

// timeEach runs the job under each setting in turn, round after round. It returns the
// median seconds of each, or 0 for a setting that outgrew tuneMemory.
func (j shortJob) timeEach(b *testing.B, program string, settings [][]string, rounds int) (seconds []float64) {
	times, outgrew := make([][]float64, len(settings)), make([]bool, len(settings))
	for range rounds {
		for i, setting := range settings {
			cmd := exec.Command(program, j.name, j.percent())
			cmd.Env = slices.Concat(os.Environ(), j.env, setting)
			began := time.Now()
			if err := cmd.Run(); err != nil {
				b.Fatalf("%s with %s: %v", cmd, setting, err)
			}
			times[i] = append(times[i], time.Since(began).Seconds())
			outgrew[i] = outgrew[i] || cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10 > tuneMemory
		}
	}
	for i := range settings {
		seconds = append(seconds, median(times[i]))
		if outgrew[i] {
			seconds[i] = 0
		}
	}
	return seconds
}

// searchGrid returns the fastest of all combinations of the three variables.
func (j shortJob) searchGrid(b *testing.B, program string) (best []string, runs int) {
	const gridRounds = 3
	var grid [][]string
	for _, percent := range []string{"50", "100", "200", "400", "800", "1600", "3200", "6400", "off"} {
		for _, limit := range []string{"off", fmt.Sprint(tuneMemory/4, "MiB"), fmt.Sprint(tuneMemory*3/4, "MiB")} {
			for _, procs := range []int{max(runtime.NumCPU()/2, 1), runtime.NumCPU(), 2 * runtime.NumCPU()} {
				setting := []string{"GOGC=" + percent, "GOMEMLIMIT=" + limit, fmt.Sprint("GOMAXPROCS=", procs)}
				grid = append(grid, setting)
			}
		}
	}
	seconds := j.timeEach(b, program, grid, gridRounds)
	fitting := slices.DeleteFunc(slices.Clone(seconds), func(s float64) bool { return s == 0 })
	return grid[slices.Index(seconds, slices.Min(fitting))], gridRounds * len(grid)
}

// BenchmarkTune sets the time that gonvtx tune saves beside what a full grid search
// saves. Both choices are timed afresh, since a search flatters its own winner.
func BenchmarkTune(b *testing.B) {
	const freshRounds = 15
	command, program := jobsProgram(b)
	for _, j := range shortJobs {
		b.Run(j.name, func(b *testing.B) {
			gridBest, gridRuns := j.searchGrid(b, program)
			settings, tuneRuns := [][]string{nil, gridBest}, 0
			for range *rounds {
				setting, runs := j.tune(b, command, program)
				settings, tuneRuns = append(settings, setting), tuneRuns+runs
			}
			seconds := j.timeEach(b, program, settings, freshRounds)
			b.Logf("the baseline, the grid's choice and tune's: %s took %.4f s", settings, seconds)
			if slices.Contains(seconds, 0) {
				b.Fatal("a chosen setting outgrew the limit")
			}
			base, grid, tuned := seconds[0], seconds[1], mean(seconds[2:])
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(base/grid, "grid-speedup")
			b.ReportMetric(base/tuned, "tune-speedup")
			if base > 1.05*grid { // a share of a smaller gain would be all noise
				b.ReportMetric(100*(base-tuned)/(base-grid), "%-of-gain")
			}
			b.ReportMetric(100*float64(tuneRuns)/float64(*rounds*gridRuns), "%-of-runs")
		})
	}
}

// BenchmarkNothingToTune counts the tunings that recommend a setting to a program that none helps.
func BenchmarkNothingToTune(b *testing.B) {
	const tunings = 40
	command, program := jobsProgram(b)
	var recommended, allRuns float64
	for range tunings {
		setting, runs := shortJob{name: "settled", size: 15}.tune(b, command, program)
		allRuns += float64(runs)
		if len(setting) > 0 {
			b.Log("recommended", setting)
			recommended++
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(recommended, "of-40")
	b.ReportMetric(allRuns/tunings, "runs")
}

func mean(values []float64) (mean float64) {
	for _, value := range values {
		mean += value / float64(len(values))
	}
	return mean
}
