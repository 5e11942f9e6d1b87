//go:build linux && cgo

package e2e

import (
	"strings"
	"testing"
)

// steadyCycles stops the world for each cycle, so that the number of cycles does not depend on the machine's load.
const steadyCycles = "GODEBUG=gcstoptheworld=1"

func hookedPacing(t *testing.T) string {
	return built(t, "pacing-hooked", command(t), "build", "./testdata/pacing")
}

func libraryPacing(t *testing.T) string {
	return built(t, "pacing-library", "go", "build", "-tags=library", "./testdata/pacing")
}

func TestSameCollections(t *testing.T) {
	t.Parallel()
	plain := built(t, "pacing", "go", "build", "./testdata/pacing")
	for _, c := range []struct {
		name, mode, variables string
		needsPatch            bool
	}{
		{"the least heap", "keep", "GOGC=400", false},
		{"the live heap", "keep", "GOGC=100", false},
		{"a memory limit", "keep", "GOGC=off GOMEMLIMIT=28MiB", true},
		{"a change by the program", "change", "GOGC=200", false},
		{"a change that the program undoes", "undo", "GOGC=100", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			env := append(strings.Fields(c.variables), steadyCycles, "GO_NVTX_CALLBACKS=all")
			alone := job{args: []string{plain, c.mode}, env: env}.run(t)
			compare := func(program string, tolerance float64) {
				hooked := tool{}.profile(t, job{args: []string{program, c.mode}, env: env})
				within(t, "cycles of "+program, float64(hooked.fact("cycles"))/float64(alone.fact("cycles")), 1-tolerance, 1+tolerance)
				hooked.wantFacts(map[string]int64{"gogc": alone.fact("gogc"), "limit": alone.fact("limit")})
			}
			compare(hookedPacing(t), 0.1)
			if !c.needsPatch {
				compare(libraryPacing(t), 0.2)
			}
		})
	}
}

// In a plain build, each capture leaves the tracer's buffers behind, which are over 3 MiB.
func TestCapturesLeaveTheHeapFlat(t *testing.T) {
	t.Parallel()
	patched := built(t, "pacing-library-hooked", command(t), "build", "-tags=library", "./testdata/pacing")
	for program, most := range map[string]int64{patched: 6 << 20, libraryPacing(t): 12 << 20} {
		o := job{args: []string{program, "captures"}, env: []string{"GOGC=off"}}.run(t)
		below(t, "growth of the heap of "+program, o.fact("growth"), most)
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

func TestReportDoesNotCorrectCyclesTwice(t *testing.T) {
	t.Parallel()
	env := []string{steadyCycles, "GO_NVTX_CALLBACKS=all"}
	for _, program := range []string{hookedPacing(t), libraryPacing(t)} {
		hooked := tool{}.profile(t, job{args: []string{program, "keep"}, env: env})
		verdict := stalls(t, 0, anyShare, hooked.report).Verdict
		equal(t, "remarks on the cycles of "+program, strings.Count(verdict, "under the profiler"), 0)
	}
}
