//go:build linux && cgo && amd64

package bench

import (
	"fmt"
	"maps"
	"math"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/event"
)

// BenchmarkCSamplesCost sets a program that is all C against itself with no samples. It is built
// with go build, where C code rules out Go's own CPU samples, so only those of C make the difference.
func BenchmarkCSamplesCost(b *testing.B) {
	for _, threads := range []int{1, runtime.NumCPU()} {
		b.Run(fmt.Sprint("threads=", threads), func(b *testing.B) {
			on := run{goProgram(b, "./testdata/clibs"), fmt.Sprint(threads)}.with(recorded...)
			figures := medians(b, on.with("GO_NVTX_SAMPLES=off"), on)
			b.ReportMetric(figures[0][0], "off-s")
			b.ReportMetric(figures[1][0]/figures[0][0], "time/off")
			b.ReportMetric(figures[1][1]/figures[0][1], "cpu/off")
		})
	}
}

// secondsInC sums the time in which C code ran, under each of the names that namesOf gives a stack.
func secondsInC(b *testing.B, path string, namesOf func(event.Stack) []string) map[string]float64 {
	report, err := load.File(b.Context(), path, load.Options{})
	if err != nil {
		b.Fatal(err)
	}
	defer report.Store.Close()
	p, seconds := report.Processes[0], map[string]float64{}
	for s := range p.NativeSamples.All {
		if stack := p.Stacks[s.Stack]; s.WaitsIn == 0 && len(stack) > 0 {
			for _, name := range namesOf(stack) {
				seconds[name] += float64(s.Weight) / 1e9
			}
		}
	}
	return seconds
}

// BenchmarkCSamplesAgainstClocks sets the time under three functions against the program's own measurement.
func BenchmarkCSamplesAgainstClocks(b *testing.B) {
	dir := b.TempDir()
	output := timed(b, dir, run{goProgram(b, "./testdata/clibs"), "2"}.with(recorded...)).output
	measured := strings.Fields(resultLine.FindStringSubmatch(output)[1])[2:]
	// uncompress ends in a tail call of uncompress2.
	functions := []string{"compress2", "uncompress2", "sqlite3_exec"}
	sampled := secondsInC(b, filepath.Join(dir, "run.json"), func(stack event.Stack) []string {
		return slices.DeleteFunc(slices.Clone(functions), func(name string) bool {
			return !slices.ContainsFunc(stack, func(f *event.Frame) bool { return f.Function == name })
		})
	})
	for i, name := range functions {
		seconds, _ := strconv.ParseFloat(measured[i], 64)
		b.ReportMetric(sampled[name]/seconds, name+"/clock")
	}
}

// perfLine matches a share, a library and a symbol. Where there is no symbol, perf gives the address.
var perfLine = regexp.MustCompile(`(?m)^ +([\d.]+)% +(lib(?:z|sqlite3)\S+) +\[\.\] (\S+)`)

// BenchmarkCSamplesAgainstPerf compares each function's own share of the two libraries' time, in one run.
func BenchmarkCSamplesAgainstPerf(b *testing.B) {
	if _, err := exec.LookPath("perf"); err != nil {
		b.Skip("needs perf")
	}
	dir := b.TempDir()
	program := run{goProgram(b, "./testdata/clibs"), "2"}
	timed(b, dir, slices.Concat(recorded, run{"perf", "record", "-q", "-o", "perf.data", "-e", "cpu-clock:u", "-F", "997"}, program))
	theirs := map[string]float64{}
	for _, match := range perfLine.FindAllStringSubmatch(timed(b, dir, run{"perf", "report", "-i", "perf.data", "--stdio", "--sort=dso,sym"}).output, -1) {
		share, _ := strconv.ParseFloat(match[1], 64)
		if strings.HasPrefix(match[3], "0x") || strings.HasSuffix(match[3], "@plt") {
			match[3] = "unnamed"
		}
		theirs[match[2]+" "+match[3]] += share
	}
	ours := secondsInC(b, filepath.Join(dir, "run.json"), func(stack event.Stack) []string {
		switch f := stack[0]; {
		case !strings.HasPrefix(f.File, "libz") && !strings.HasPrefix(f.File, "libsqlite3"):
			return nil
		case f.HasName():
			return []string{f.File + " " + f.Function}
		default:
			return []string{f.File + " unnamed"}
		}
	})
	toPercent(theirs)
	toPercent(ours)
	var most float64
	for _, name := range slices.Sorted(maps.Keys(theirs)) {
		most = max(most, math.Abs(ours[name]-theirs[name]))
		if theirs[name] >= 2 {
			b.Logf("%s: %.1f%% in perf, %.1f%% here", name, theirs[name], ours[name])
		}
	}
	b.ReportMetric(most, "points-apart")
}

func toPercent(amounts map[string]float64) {
	var all float64
	for _, amount := range amounts {
		all += amount
	}
	for name := range amounts {
		amounts[name] *= 100 / all
	}
}
