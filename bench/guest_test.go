//go:build linux && cgo

package bench

import (
	"strconv"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

var recorded = []string{"GO_NVTX_CALLBACKS=all", "GO_NVTX_OUTPUT=run.json"}

// BenchmarkGuest is the loads with the most events, against a bare flight recorder.
func BenchmarkGuest(b *testing.B) {
	guest := goProgram(b, "./testdata/guest")
	for _, load := range []string{"channel 2000000", "calls 10000000", "goroutines 10000000", "parked 100000", "parked 1000000"} {
		b.Run(load, func(b *testing.B) {
			program := append(run{guest}, strings.Fields(load)...)
			figures := medians(b, program, program.with("BARE=1"), program.with(recorded...))
			plain, bare, hooked := figures[0], figures[1], figures[2]
			b.ReportMetric(plain[0], "plain-s")
			b.ReportMetric(bare[0]/plain[0], "bare/plain")
			size, _ := strconv.ParseFloat(program[2], 64)
			b.ReportMetric((bare[3]-plain[3])*1e9/size, "tracer-ns/each")
			b.ReportMetric(hooked[0]/bare[0], "time/bare")
			b.ReportMetric(hooked[3]/bare[3], "cpu/bare")
			b.ReportMetric(bare[1], "bare-MiB")
			b.ReportMetric(hooked[1]/bare[1], "memory/bare")
			b.ReportMetric(hooked[2]-bare[2], "more-cycles")
		})
	}
}

// BenchmarkDataLimit fails if the program does not live under a limit that a plain run has ample room in.
func BenchmarkDataLimit(b *testing.B) {
	limited := run{testenv.Program(b, "prlimit"), "--data=200000000", goProgram(b, "./testdata/guest"), "channel", "2000000"}
	b.ReportMetric(medians(b, limited.with(recorded...))[0][1], "MiB")
}

// BenchmarkServer is how fast the recording of a busy HTTP server grows.
func BenchmarkServer(b *testing.B) {
	figures := medians(b, run{goProgram(b, "./testdata/guest"), "server", "8000"}.with(recorded...))[0]
	b.ReportMetric(figures[0], "MB/s")
	b.ReportMetric(figures[1], "requests/s")
}

// BenchmarkRegions is a runtime/trace region on the calling goroutine, against C's range pair, both under nsys.
func BenchmarkRegions(b *testing.B) {
	regions := underNsys(b, "nvtx", goProgram(b, "./testdata/guest"), "regions", "200000")
	figures := medians(b, regions.with("GO_NVTX_CALLBACKS=all"),
		underNsys(b, "nvtx", goProgram(b, "./testdata/workload"), peer(b), "pair", "1", "4000"),
		regions.with("GO_NVTX_CALLBACKS=", "BARE=1"))
	b.ReportMetric(figures[2][0]/figures[1][1], "bare/c")
	b.ReportMetric(figures[0][0], "region-ns")
	b.ReportMetric(figures[1][1], "c-ns")
	b.ReportMetric(figures[0][0]/figures[1][1], "region/c")
}

// BenchmarkLaunches is a loop of tiny kernels, against itself under nsys with no callbacks. It means most on a GPU.
func BenchmarkLaunches(b *testing.B) {
	profiled := underNsys(b, "cuda,nvtx", goProgram(b, "../examples/launches"))
	figures := medians(b, profiled.with("GO_NVTX_CALLBACKS="), profiled.with("GO_NVTX_CALLBACKS=all"), append(profiled.with("GO_NVTX_CALLBACKS="), "-trace"))
	b.ReportMetric(figures[0][0], "base-s")
	b.ReportMetric(figures[1][0]/figures[0][0], "all/base")
	b.ReportMetric(figures[2][0]/figures[0][0], "bare/base")
}
