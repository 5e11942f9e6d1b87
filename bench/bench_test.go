//go:build linux && cgo

package bench

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/testenv"
	"github.com/gonvtx/gonvtx/internal/tool/nsys"
)

var (
	rounds = flag.Int("rounds", 5, "runs of each program")
	python = flag.String("python", "", "a Python that has NVIDIA's nvtx; without it, Python is left out")
	binDir = flag.String("bin", "", "keep the built programs in this folder, and use those that it has: for a machine without Go")
)

func built(b *testing.B, name string, command func(out string) []string) string {
	path, err := filepath.Abs(filepath.Join(cmp.Or(*binDir, b.TempDir()), name))
	if _, statErr := os.Stat(path); err != nil || statErr != nil {
		args := command(path)
		testenv.Run(b, "", args[0], args[1:]...)
	}
	return path
}

func goProgram(b *testing.B, pkg string) string {
	return built(b, filepath.Base(pkg), func(out string) []string { return []string{"go", "build", "-o", out, pkg} })
}

// peer is C's side of a comparison.
func peer(b *testing.B) string {
	return built(b, "peer.so", func(out string) []string {
		return []string{"gcc", "-O2", "-shared", "-fPIC", "-I" + testenv.Headers(b), "-o", out, "testdata/peer.c", "-ldl"}
	})
}

// A run is a command, after any variables, as env takes them.
type run []string

func underNsys(b *testing.B, trace string, command ...string) run {
	tool, err := nsys.Find("")
	if err != nil {
		testenv.Missing(b, "nsys", "run scripts/install-nsys")
	}
	return append(run{tool.Path, "profile", "--trace=" + trace, "--sample=none", "--cpuctxsw=none", "--force-overwrite=true", "--output=run"}, command...)
}

func (r run) with(variables ...string) run { return slices.Concat(variables, r) }

var resultLine = regexp.MustCompile(`RESULT ([^\n]*)|kernels in ([^,]*), (\d+)`)

// medians runs each command in turn, round after round, and returns the median
// of each figure that it printed.
func medians(b *testing.B, runs ...run) [][]float64 {
	dir := b.TempDir()
	samples := make([][][]float64, len(runs)) // by run, figure and round
	for range *rounds {
		for i, r := range runs {
			cmd := exec.Command("env", r...)
			cmd.Dir, cmd.WaitDelay = dir, time.Second
			out, _ := cmd.CombinedOutput()
			match := resultLine.FindStringSubmatch(string(out))
			if match == nil {
				b.Fatalf("%s printed no result:\n%s", cmd, out)
			}
			for figure, text := range strings.Fields(strings.Join(match[1:], " ")) {
				value, err := strconv.ParseFloat(text, 64)
				if d, notDuration := time.ParseDuration(text); err != nil && notDuration == nil {
					value = d.Seconds()
				}
				if figure == len(samples[i]) {
					samples[i] = append(samples[i], nil)
				}
				samples[i][figure] = append(samples[i][figure], value)
			}
		}
	}
	result := make([][]float64, len(runs))
	for i := range runs {
		for _, values := range samples[i] {
			result[i] = append(result[i], median(values))
		}
	}
	b.ReportMetric(0, "ns/op")
	return result
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// BenchmarkAnnotations reports the time of one call or pair on each goroutine.
// Go and Python each take turns with C in one process, and are compared by way of it.
func BenchmarkAnnotations(b *testing.B) {
	goSide := goProgram(b, "./testdata/workload")
	cSide := peer(b)
	script, _ := filepath.Abs("testdata/peer.py")
	for _, tool := range []string{"off", "nsys"} {
		for _, what := range []string{"mark", "pair", "pushpop"} {
			for _, threads := range []int{1, runtime.NumCPU()} {
				b.Run(fmt.Sprintf("%s/%s/threads=%d", tool, what, threads), func(b *testing.B) {
					turnsOf := func(calls int, program ...string) run {
						return append(program, cSide, what, fmt.Sprint(threads), fmt.Sprint(calls))
					}
					runs := []run{turnsOf(2e6, goSide), turnsOf(5e4/min(threads, 4), *python, script)}
					if calls := 4000 / min(threads, 4); tool == "nsys" {
						runs = []run{
							underNsys(b, "nvtx", turnsOf(calls, goSide)...),
							turnsOf(calls, goSide).with("GO_NVTX_OUTPUT=run.json"),
							underNsys(b, "nvtx", turnsOf(calls, *python, script)...),
						}
					}
					if *python == "" {
						runs = runs[:len(runs)-1]
					}
					figures := medians(b, runs...)
					for i, figure := range figures[0] {
						b.ReportMetric(figure, []string{"go-ns", "c-ns", "go/c", "cgo/c"}[i])
					}
					if tool == "nsys" {
						b.ReportMetric(figures[1][0]/figures[0][0], "recorder/go")
					}
					if *python != "" {
						b.ReportMetric(figures[len(figures)-1][0], "plain/c")
						b.ReportMetric(figures[len(figures)-1][1], "prepared/c")
					}
				})
			}
		}
	}
}

// BenchmarkHooks is an allocation-bound program that fills two cores, against
// itself under nsys with no callbacks.
func BenchmarkHooks(b *testing.B) {
	// With gonvtx build, since it has a CPU profile of its own to share the profiler with.
	program := run{hookedProgram(b, "workload-hooked", "./testdata/workload"), "alloc", "150000"}
	profiled := underNsys(b, "nvtx", program...)
	compare := func(name string, with run) {
		b.Run(name, func(b *testing.B) {
			figures := medians(b, profiled.with("GO_NVTX_CALLBACKS="), with)
			base, hooked := figures[0], figures[1]
			b.ReportMetric(base[0], "base-cpu-s")
			b.ReportMetric(hooked[0]/base[0], "cpu/base")
			b.ReportMetric(hooked[1]/base[1], "cycles/base")
			b.ReportMetric(hooked[2]-base[2], "more-MiB")
		})
	}
	for _, name := range []string{"gc", "alloc", "free", "sched", "all", "wall"} {
		compare(name, profiled.with("GO_NVTX_CALLBACKS="+name))
	}
	compare("no samples", profiled.with("GO_NVTX_CALLBACKS=all", "GO_NVTX_SAMPLES=off"))
	compare("bare", profiled.with("GO_NVTX_CALLBACKS=", "BARE=1"))
	compare("metrics", profiled.with("GO_NVTX_CALLBACKS=gc|alloc|free", "GO_NVTX_SOURCE=metrics"))
	compare("recorder", program.with("GO_NVTX_CALLBACKS=all", "GO_NVTX_OUTPUT=run.json"))
}

// BenchmarkGcstall is the example's wall time, which means most on a GPU.
func BenchmarkGcstall(b *testing.B) {
	for _, flag := range []string{"-fixed=false", "-fixed=true"} {
		b.Run(flag[1:], func(b *testing.B) {
			profiled := underNsys(b, "cuda,nvtx", goProgram(b, "../examples/gcstall"), flag)
			figures := medians(b, profiled.with("GO_NVTX_CALLBACKS="), profiled.with("GO_NVTX_CALLBACKS=all"))
			b.ReportMetric(figures[0][0], "base-s")
			b.ReportMetric(figures[1][0]/figures[0][0], "all/base")
			b.ReportMetric(figures[1][1]-figures[0][1], "more-cycles")
		})
	}
}
