//go:build linux && cgo

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// tolerance is how far an event may lie from its true time, in nanoseconds.
const tolerance = 10_000

// wantEveryCycle checks the GC ranges against the runtime's own count. Cycles
// that a dropped mark admits may be missing.
func (o *outcome) wantEveryCycle() (cycles []event) {
	o.t.Helper()
	first, last := o.fact("first"), o.fact("last")
	seen := map[int64]bool{}
	for _, e := range o.named("GC") {
		if n := e.field("cycle"); seen[n] {
			o.t.Errorf("cycle %d appears twice", n)
		} else if seen[n] = true; n > first && n <= last {
			cycles = append(cycles, e)
		}
	}
	var admitted int64
	for _, e := range o.named("dropped") {
		admitted += e.field("cycles")
	}
	if missing := last - first - int64(len(cycles)); missing > admitted {
		o.t.Errorf("%d of %d cycles are missing, and %d are admitted", missing, last-first, admitted)
	}
	o.one("shutdown")
	return cycles
}

func sum(events []event, field string) (total int64) {
	for _, e := range events {
		total += e.field(field)
	}
	return total
}

func TestCycles(t *testing.T) {
	under(t, everyTool(), func(t *testing.T, b tool) {
		o := b.play(t, "gc|alloc|free", "cycles")
		if b.exact() {
			o.wantWarnings()
		} else {
			o.wantWarnings("no deferred events")
		}
		checkCycles(t, o, b.exact(), !b.exact() || b.stylesDeferred())
		if b.exact() {
			o = b.profile(t, job{args: []string{scenario(t), "cycles"}, env: []string{"GO_NVTX_CALLBACKS=gc|alloc|free", "GO_NVTX_SOURCE=metrics"}})
			o.wantWarnings()
			checkCycles(t, o, false, true)
		}
	})
}

func checkCycles(t *testing.T, o *outcome, exact, styled bool) {
	cycles := o.wantEveryCycle()
	forced := int64(len(o.named("GC was forced")) - len(o.named("GC was automatic")))
	for _, e := range cycles {
		equal(t, "domain and thread", [2]string{e.domain, o.threads[e.tid]}, [2]string{"Go", "Go runtime"})
		if styled {
			equal(t, "category", e.categoryName, map[bool]string{false: "GC auto", true: "GC forced"}[e.forced()])
		}
		if e.forced() {
			forced++
		}
	}
	equal(t, "forced cycles", forced, o.fact("last_forced")-o.fact("first_forced"))
	above(t, "cycles, against the forced ones", int64(len(cycles)), forced)
	if freed := sum(o.named("free"), "bytes"); freed < 250<<20 || freed > 400<<20 {
		t.Errorf("%d bytes freed, want the 264 MiB of garbage", freed)
	}
	if styled {
		equal(t, "colours", [3]int64{cycles[0].color, o.named("alloc")[0].color, o.named("free")[0].color}, [3]int64{0xffa52a2a, 0xffffc125, 0xff1e90ff})
	}
	if !exact {
		o.one("source metrics")
		if large := sum(o.named("alloc"), "bytes"); large < 64<<20 || large > 68<<20 {
			t.Errorf("%d bytes in large objects, want 64 MiB", large)
		}
		return
	}
	o.one("source trace")
	o.wantCount("alloc", 8)
	equal(t, "bytes in large objects", sum(o.named("alloc"), "bytes"), 64<<20)
	for _, e := range o.events {
		if e.domain == "Go" && e.message != "shutdown" {
			equal(t, "thread of "+e.message, e.tid, cycles[0].tid)
			equal(t, e.message+" is a mark", e.kind == mark, slices.Contains([]string{"alloc", "allocations", "free", "decoded", "source", "settings", "overhead", "stack"}, strings.Fields(e.message)[0]))
		}
	}
	for _, around := range o.named("around GC") {
		around.start, around.end = around.start-tolerance, around.end+tolerance
		inside := slices.DeleteFunc(slices.Clone(cycles), func(e event) bool { return !e.inside(around) || !e.forced() })
		equal(t, "forced cycles inside runtime.GC", len(inside), 1)
	}
	last := cycles[len(cycles)-1]
	atLeast(t, "bytes that the last cycle freed", last.field("heap_before")-last.field("live_after"), 7<<20)
	above(t, "its goal", last.field("goal"), 0)
	atLeast(t, "pauses that begin a cycle", len(o.named("STW GC sweep termination")), len(cycles))
	o.wantCount("STW read mem stats", 2)
	above(t, "ns of sweeping", sum(o.named("GC sweep"), "busy_ns"), 0)
	for _, name := range []string{"live heap", "heap goal", "goroutines"} {
		above(t, "the highest "+name, slices.Max(append(o.counters[name], 0)), 0)
	}
}

func TestAllocMarks(t *testing.T) {
	under(t, exactTools(), func(t *testing.T, b tool) {
		o := b.profile(t, job{args: []string{scenario(t), "allocs"}, env: []string{"GO_NVTX_CALLBACKS=alloc", "GO_NVTX_ALLOC_MIN=81KiB", "GOMAXPROCS=8"}})
		o.wantWarnings()
		facts, counts := o.facts(), map[string]int{}
		for _, e := range o.named("alloc") {
			who := fmt.Sprint("size_", e.field("goroutine"))
			equal(t, "bytes of an allocation by "+who, e.field("bytes"), facts[who])
			counts[who]++
		}
		equal(t, "goroutines", len(facts), 8)
		for who := range facts {
			equal(t, "allocations by "+who, counts[who], 200)
		}
	})
}

// TestTrueTimes compares each cycle's end with the runtime's record of it.
func TestTrueTimes(t *testing.T) {
	length := map[bool]string{false: "2s", true: "10m"}[*long]
	under(t, exactTools(), func(t *testing.T, b tool) {
		o := b.play(t, "gc", "clock", length)
		tightest := map[int64]event{} // by cycle: the bracket, moved back to the cycle's end
		brackets := o.named("bracket")
		for i, since := range o.named("since end") {
			e := brackets[i]
			e.start, e.end = e.start-int64(since.payload), e.end-int64(since.payload)
			if old, ok := tightest[since.category]; !ok || e.end-e.start < old.end-old.start {
				tightest[since.category] = e
			}
		}
		var errors []int64
		for _, cycle := range o.named("GC") {
			if e, ok := tightest[cycle.field("cycle")]; ok {
				errors = append(errors, (e.start+e.end)/2-cycle.end)
			}
		}
		equal(t, "cycles found", len(errors), len(tightest))
		atLeast(t, "samples", len(errors), 5)
		// The runtime reads its clock a little after the trace's event, and its
		// thread can be descheduled in between, so single cycles may be far off, but
		// only one way. Each part of the run is checked, to catch a clock that drifts.
		parts := min(max(len(errors)/15, 1), 10)
		for i := 0; i < parts && len(errors) > 0; i++ {
			part := slices.Sorted(slices.Values(errors[i*len(errors)/parts : (i+1)*len(errors)/parts]))
			what := fmt.Sprintf("part %d of %d: the runtime's time less ours, in ns", i+1, parts)
			t.Logf("%s: %d at least, %d at the median", what, part[0], part[len(part)/2])
			atLeast(t, what+", at least", part[0], -tolerance)
			within(t, what+", at the median", part[len(part)/2], -tolerance, tolerance)
		}
	})
}

func TestSched(t *testing.T) {
	under(t, exactTools(), func(t *testing.T, b tool) {
		o := b.play(t, "sched", "sched")
		var woken, slept int64
		for _, e := range o.named("blocked") {
			switch {
			case e.field("goroutine") != o.fact("consumer"):
			case e.reason() == "chan receive" && e.field("waker") == o.fact("producer"):
				woken += e.field("busy_ns")
			case e.reason() == "sleep":
				slept = max(slept, e.end-e.start)
			}
		}
		above(t, "ns that the consumer waited for the producer", woken, 50e6)
		above(t, "ns in the longest range of a sleep", slept, 1299e6)
		above(t, "ns of waiting for a CPU", sum(o.named("runnable"), "busy_ns"), 0)
		o.wantCount("GC", 0)

		o.wantCount("call", 2400)
		tenants, wrong := map[int64]int64{}, 0
		for _, e := range o.events {
			if e.message == "on thread" {
				equal(t, "kind", e.kind, mark)
				tenants[e.field("tid")] = e.field("goroutine")
			} else if e.message == "call" && tenants[e.tid] != int64(e.payload) {
				wrong++
			}
		}
		equal(t, "calls put on the wrong goroutine", wrong, 0)
	})
}

func TestGoodGuest(t *testing.T) {
	under(t, exactTools(), func(t *testing.T, b tool) {
		dir := t.TempDir()
		o := b.profile(t, job{dir: dir, args: []string{scenario(t), "guest"}, env: []string{"GO_NVTX_CALLBACKS=all"}})
		o.wantWarnings()
		o.wantFacts(map[string]int64{"recorder_refused": 1})
		above(t, "bytes in the program's CPU profile", o.fact("profile_bytes"), 100)
		served, own := rawEvents(t, filepath.Join(dir, "served.trace")), rawEvents(t, filepath.Join(dir, "own.trace"))
		above(t, "runs of goroutines in the served trace", len(lengths(served, rawEvent{name: "GoStart"}, rawEvent{name: "GoBlock"})), 0)
		o.wantEveryCycle()
		for message, edges := range map[string][2]rawEvent{
			"GC":                      {{name: "GCBegin"}, {name: "GCEnd"}},
			"STW GC mark termination": {{name: "STWBegin", text: "GC mark termination"}, {name: "STWEnd"}},
			"blocked":                 {{name: "GoBlock", goroutine: 1, text: "sleep"}, {name: "GoUnblock", goroutine: 1}},
		} {
			lengths := lengths(own, edges[0], edges[1])
			above(t, message+" ranges in the program's own trace", len(lengths), 2)
			for _, length := range lengths {
				if !slices.ContainsFunc(o.named(message), func(e event) bool { return time.Duration(e.end-e.start-length).Abs() <= tolerance }) {
					t.Errorf("got no %s range of %d ns, want one, as in the program's own trace", message, length)
				}
			}
		}

		o = b.play(t, "", "taken")
		o.wantWarnings("flight recorder is taken")
		o.wantFacts(map[string]int64{"sched_refused": 1})
		o.one("source metrics")
		o.wantEveryCycle()
	})
}

func TestGoTestTrace(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	tests := built(t, "root.test", "go", "test", "-c", "..")
	o := tool{}.profile(t, job{dir: dir, args: []string{tests, "-test.run=^$", "-test.trace=own.trace"}, env: []string{"GO_NVTX_CALLBACKS=all"}})
	o.wantWarnings()
	info, err := os.Stat(filepath.Join(dir, "own.trace"))
	check(t, err)
	above(t, "bytes of trace", info.Size(), 1000)
}

func TestEnvironment(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ env, warnings []string }{
		{[]string{`GO_NVTX_CALLBACKS=" GC ,, bogus|'inference'|wrong"`}, []string{`"bogus", "wrong"; the valid words are gc, alloc, free, sched, wall and all`, "ahead of time"}},
		{[]string{"GO_NVTX_CALLBACKS=gc|wall"}, []string{"hooks/wall"}},
		{[]string{"GO_NVTX_CALLBACKS=gc", "GO_NVTX_SOURCE=magic", "GO_NVTX_ALLOC_MIN=1MB"}, []string{"auto, trace or metrics", "not a size"}},
		{[]string{"GO_NVTX_CALLBACKS=all", "GO_NVTX_ALLOC_MIN=1"}, []string{"raised to 81KiB"}},
		{[]string{"GO_NVTX_CALLBACKS=all", "GO_NVTX_SOURCE='Metrics'"}, []string{"sched needs the trace source"}},
	} {
		o := tool{}.profile(t, job{args: []string{scenario(t), "ending", "return"}, env: c.env})
		o.wantWarnings(c.warnings...)
		above(t, "cycles", len(o.named("GC")), 0)
	}
}

func TestWall(t *testing.T) {
	under(t, bothKinds(), func(t *testing.T, b tool) {
		binary := built(t, "gcstall-hooked", command(t), "build", "../examples/gcstall")
		path := filepath.Join(t.TempDir(), "wall.pprof")
		o := b.profile(t, job{args: []string{binary, "-steps=500", "-fixed"}, env: []string{"GO_NVTX_CALLBACKS=gc|wall", "GO_NVTX_WALL_OUTPUT=" + path}})
		o.wantWarnings()
		contains(t, testenv.Run(t, "", "go", "tool", "pprof", "-top", path), "main.main")
		above(t, "the profiler's pauses", len(o.named("STW profiler (goroutine profile)")), 0)
		o.wantCount("STW goroutine profile", 0)
	})
}

func TestCaptureRange(t *testing.T) {
	under(t, everyNsys(), func(t *testing.T, b tool) {
		for _, how := range []string{"push", "start"} {
			o := b.profile(t, job{
				args: []string{scenario(t), "capture", how}, env: []string{"GO_NVTX_CALLBACKS=all"},
				nsysFlags: []string{"--capture-range=nvtx", "--nvtx-capture=wanted@test", "--capture-range-end=stop"},
			})
			o.wantCount("inside", 3)
			o.wantCount("before 0", 0)
			equal(t, "forced cycles", count(o.named("GC"), event.forced), 3)
		}
	})
}

// TestCaptureWindows ends the capture while the program runs on.
func TestCaptureWindows(t *testing.T) {
	under(t, everyNsys(), func(t *testing.T, b tool) {
		env := []string{"GO_NVTX_CALLBACKS=all"}
		verify := func(o *outcome) {
			t.Helper()
			// Each step collects once, and the last moments may be lost.
			if cycles, steps := len(o.named("GC")), len(o.named("kernel")); steps < 20 || cycles < steps/2 {
				t.Errorf("%d cycles in %d steps", cycles, steps)
			}
			found := stalls(t, 0, "--nsys", b.nsys.Path, o.report)
			equal(t, "complete", found.Complete, false)
			if b.exact() {
				equal(t, "main cause, leaving aside the last moments", found.top("unknown"), "gc_wait")
			}
		}
		for _, flags := range [][]string{{"--duration=3"}, {"--delay=1", "--duration=3"}} {
			verify(b.profile(t, job{args: []string{scenario(t), "steady", "never"}, env: env, nsysFlags: flags, status: -1}))
		}

		dir, session := t.TempDir(), fmt.Sprint("gonvtx-test-", time.Now().UnixNano())
		report, stop := filepath.Join(dir, "run.nsys-rep"), filepath.Join(dir, "stop")
		control := func(args ...string) string { return job{args: append([]string{b.nsys.Path}, args...)}.run(t).stdout }
		o := job{args: []string{b.nsys.Path, "launch", "--session-new=" + session, "--trace=nvtx", scenario(t), "steady", stop}, env: env, started: func(*os.Process) {
			defer os.WriteFile(stop, nil, 0o666)
			eventually(t, "the session", func() bool {
				return slices.ContainsFunc(strings.Split(control("sessions", "list"), "\n"), func(line string) bool {
					return strings.Contains(line, session) && strings.Contains(line, "Launched")
				})
			})
			control("start", "--session="+session, "--sample=none", "--cpuctxsw=none", "--output="+report)
			time.Sleep(3 * time.Second)
			control("stop", "--session="+session)
		}}.run(t)
		o.report, o.timeline = report, b.read(t, report)
		verify(o)
	})
}
