//go:build linux && cgo

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// steadyCycles stops the world for each cycle, so that the number of cycles does not depend on the machine's load.
const steadyCycles = "GODEBUG=gcstoptheworld=1"

func hookedPacing(t *testing.T) string {
	return built(t, "pacing-hooked", command(t), "build", "./testdata/pacing")
}

func TestSameCollections(t *testing.T) {
	t.Parallel()
	plain := built(t, "pacing", "go", "build", "./testdata/pacing")
	for _, c := range []struct{ name, mode, variables string }{
		{"the least heap", "keep", "GOGC=400"},
		{"the live heap", "keep", "GOGC=100"},
		{"a memory limit", "keep", "GOGC=off GOMEMLIMIT=28MiB"},
		{"a change by the program", "change", "GOGC=200"},
	} {
		t.Run(c.name, func(t *testing.T) {
			env := append(strings.Fields(c.variables), steadyCycles, "GO_NVTX_CALLBACKS=all")
			alone := job{args: []string{plain, c.mode}, env: env}.run(t)
			hooked := tool{}.profile(t, job{args: []string{hookedPacing(t), c.mode}, env: env})
			within(t, "cycles", float64(hooked.fact("cycles"))/float64(alone.fact("cycles")), 0.9, 1.1)
			hooked.wantFacts(map[string]int64{"gogc": alone.fact("gogc"), "limit": alone.fact("limit")})
		})
	}
}

// The trace of the second round is about 3 MiB, all of which was garbage once.
func TestNextToNoGarbage(t *testing.T) {
	t.Parallel()
	env := []string{"GO_NVTX_CALLBACKS=all", "GO_NVTX_OUTPUT=run.json"}
	o := job{args: []string{hookedPacing(t), "off"}, env: env}.run(t)
	below(t, "growth of the heap", o.fact("growth"), 1<<20)
}

func TestGoTestCountsNoAllocationOfOurs(t *testing.T) {
	t.Parallel()
	dir := files{"go.mod": appMod, "app_test.go": `package app
import ("testing"; "time")
var kept *[64]byte
func wait() { for end := time.Now().Add(400 * time.Millisecond); time.Now().Before(end); {} }
func TestAllocs(t *testing.T) {
	// The runtime itself allocates when it starts a thread, so the least of a few counts.
	least := 1e9
	for i := 0; i < 4 && least > 1; i++ {
		least = min(least, testing.AllocsPerRun(1, func() { kept = new([64]byte); wait() }))
	}
	if least != 1 { t.Errorf("got %v allocations, want 1", least) }
}
func BenchmarkOne(b *testing.B) { for b.Loop() { kept = new([64]byte); wait() } }
`}.write(t)
	o, _ := tool{}.goTest(t, dir, 0, "--", "-bench=One", "-benchtime=1x", "-benchmem", "-count=3")
	contains(t, strings.Join(strings.Fields(o.stdout), " "), " 64 B/op 1 allocs/op")
	equal(t, "warnings of wrong counts", strings.Count(o.stderr, "-benchmem"), 0)
}

func TestGoTestSaysWhenItCountsOurAllocations(t *testing.T) {
	t.Parallel()
	dir := files{"go.mod": appMod, "app_test.go": `package app
import (_ "plugin"; "testing")
func TestNothing(*testing.T) {}
`}.write(t)
	o, _ := tool{}.goTest(t, dir, 0)
	contains(t, o.stderr, "-benchmem and testing.AllocsPerRun will count gonvtx's allocations too", "plugins")
}

func TestReportSaysWhenCyclesDiffer(t *testing.T) {
	t.Parallel()
	env := []string{steadyCycles, "GO_NVTX_CALLBACKS=all"}
	hooked := tool{}.profile(t, job{args: []string{hookedPacing(t), "keep"}, env: env})
	verdict := stalls(t, 0, anyShare, hooked.report).Verdict
	equal(t, "remarks on the cycles after gonvtx build", strings.Count(verdict, "under the profiler"), 0)

	program := built(t, "pacing-library", "go", "build", "-tags=library", "./testdata/pacing")
	alone := job{args: []string{program, "keep"}, env: env[:1]}.run(t).fact("cycles")
	counted := tool{}.profile(t, job{args: []string{program, "keep"}, env: env})
	verdict = stalls(t, 2, anyShare, counted.report).Verdict
	_, rest, _ := strings.Cut(verdict, "would run about ")
	var estimate float64
	fmt.Sscan(rest, &estimate)
	within(t, "the estimate in "+verdict, estimate/float64(alone), 0.85, 1.15)
}
