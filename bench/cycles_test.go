//go:build linux && cgo

package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// hookedProgram builds a package with gonvtx build.
func hookedProgram(b *testing.B, name, pkg string) string {
	return built(b, name, func(out string) []string {
		return []string{goProgram(b, "../cmd/gonvtx"), "build", "-o", out, pkg}
	})
}

// pacedWithLibrary is a plain go build that imports gonvtx.
func pacedWithLibrary(b *testing.B) string {
	return built(b, "paced-library", func(out string) []string {
		return []string{"go", "build", "-tags=library", "-o", out, "./testdata/paced"}
	})
}

// BenchmarkCycles counts a program's GC cycles under all hooks, patched and not, against those that it has alone.
func BenchmarkCycles(b *testing.B) {
	plain := goProgram(b, "./testdata/paced")
	hooked := hookedProgram(b, "paced-hooked", "./testdata/paced")
	library := pacedWithLibrary(b)
	// roomKiB is about what the program allocates from one cycle to the next.
	compare := func(name string, liveKiB, roomKiB int, change string, variables ...string) {
		b.Run(name, func(b *testing.B) {
			// With 30 cycles or more, one more or less is no more than 3%.
			garbageMiB := max(200, 30*roomKiB>>10)
			args := run{fmt.Sprint("-live=", liveKiB), fmt.Sprint("-garbage=", garbageMiB), "-change=" + change}
			alone := args.with(plain).with(variables...)
			profiled := args.with(hooked).with(variables...).with(recorded...)
			unpatched := args.with(library).with(variables...).with(recorded...)
			figures := medians(b, alone, profiled, unpatched)
			b.ReportMetric(figures[0][0], "alone-cycles")
			b.ReportMetric(figures[1][0]/figures[0][0], "patched/alone")
			b.ReportMetric(figures[2][0]/figures[0][0], "plain-build/alone")
			b.ReportMetric(figures[1][1]/figures[0][1], "patched-time/alone")
		})
	}
	for _, liveKiB := range []int{512, 1 << 10, 2 << 10, 4 << 10, 8 << 10, 64 << 10} {
		name := fmt.Sprintf("live=%gMiB/", float64(liveKiB)/1024)
		for _, percent := range []int{50, 100, 400} {
			variable := fmt.Sprint("GOGC=", percent)
			compare(name+variable, liveKiB, max(liveKiB, 4<<10)*percent/100, "", variable)
		}
		// The runtime itself takes about 5 MiB of the limit, so this binds well before GOGC=400 does.
		limitKiB := liveKiB + liveKiB/4 + 12<<10
		compare(name+"limit", liveKiB, limitKiB-liveKiB, "", "GOGC=400", fmt.Sprintf("GOMEMLIMIT=%dKiB", limitKiB))
		compare(name+"changes_GOGC", liveKiB, max(liveKiB, 4<<10), "gogc")
		compare(name+"changes_limit", liveKiB, 16<<10, "limit")
	}
}

// BenchmarkSmallHeaps counts the cycles of a patched build and of a plain one that
// imports gonvtx, both under all hooks and on two CPUs, against the program alone.
func BenchmarkSmallHeaps(b *testing.B) {
	plain := goProgram(b, "./testdata/paced")
	patched := hookedProgram(b, "paced-hooked", "./testdata/paced")
	library := pacedWithLibrary(b)
	for _, liveMiB := range []int{1, 2, 4, 8} {
		for decoders := range 3 {
			b.Run(fmt.Sprintf("live=%dMiB/json=%d", liveMiB, decoders), func(b *testing.B) {
				args := run{fmt.Sprint("-live=", liveMiB<<10), "-garbage=200", fmt.Sprint("-json=", decoders)}
				on := func(program string) run { return args.with("GOMAXPROCS=2", program) }
				figures := medians(b, on(plain), on(patched).with(recorded...), on(library).with(recorded...))
				b.ReportMetric(figures[0][0], "alone-cycles")
				b.ReportMetric(figures[1][0]/figures[0][0], "patched/alone")
				b.ReportMetric(figures[2][0]/figures[0][0], "plain-build/alone")
				b.ReportMetric(100*figures[0][2]/figures[0][1], "alone-assist-%")
				b.ReportMetric(100*figures[1][2]/figures[1][1], "patched-assist-%")
			})
		}
	}
}

// BenchmarkAgainstPlain runs whole programs under all hooks and the recorder,
// against a plain go build. The two examples mean most on a GPU.
func BenchmarkAgainstPlain(b *testing.B) {
	for _, c := range []struct{ pkg, args, unit string }{
		{"../examples/server", "-listen=localhost:0 -words=10000 -clients=8 -answers=2000", "time"},
		{"../examples/gcstall", "", "time"},
		{"./testdata/workload", "alloc 150000", "cpu"},
	} {
		name := filepath.Base(c.pkg)
		b.Run(name, func(b *testing.B) {
			args := run(strings.Fields(c.args))
			hooked := args.with(hookedProgram(b, name+"-hooked", c.pkg)).with(recorded...)
			figures := medians(b, args.with(goProgram(b, c.pkg)), hooked)
			b.ReportMetric(figures[0][0], "plain-s")
			b.ReportMetric(figures[1][0]/figures[0][0], c.unit+"/plain")
			b.ReportMetric(figures[0][1], "plain-cycles")
			b.ReportMetric(figures[1][1]/figures[0][1], "cycles/plain")
		})
	}
}
