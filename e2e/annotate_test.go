//go:build linux && cgo

package e2e

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"
)

func TestAnnotations(t *testing.T) {
	under(t, everyTool(), func(t *testing.T, b tool) {
		o := b.play(t, "", "annotations")
		o.wantWarnings()
		o.wantFacts(map[string]int64{
			"outer": 0, "inner": 1, "other_domain": 0, "pop_inner": 1, "pop_other": 0, "pop_outer": 0,
			"unmatched": -1, "lock_held": 1, "pop_after_shutdown": 0,
		})
		for message, domain := range map[string]string{
			"default mark": "", "main.annotations": "", "in package": "main", "main.(*worker).method": "test",
			fmt.Sprint("annotate.go:", o.fact("line")): "test", fmt.Sprint("annotate.go:", o.fact("line")+1): "",
			"nul\ufffdbyte": "test", "bad\ufffdutf8": "test", "größe 世界 🙂": "test", "\"quoted\\\"\n": "test",
			strings.Repeat("x", 4096) + "…": "test", "shutdown": "Go",
		} {
			equal(t, "domain of "+message[:min(len(message), 30)], o.one(message).domain, domain)
		}
		o.wantCount("registered", 2)
		o.wantCount("ignored", 0)
		o.wantCount("after Shutdown", 0)

		equal(t, "colour", o.one("styled").color, 0xff102030)
		equal(t, "ColorOf", o.one("color of").color, 0xff010203)
		equal(t, "default colour's alpha", o.one("in package").color>>24, 0xff)
		equal(t, "category", o.one("styled").categoryName, "seven")
		equal(t, "default domain's category", o.one("default mark").categoryName, "two")
		for name, value := range map[string]float64{"uint64": 1 << 40, "int64": -1 << 40, "double": math.Pi, "uint32": math.MaxUint32, "int32": -7, "float": 1.5} {
			equal(t, "payload "+name, o.one(name).payload, value)
			if !b.isRecorder() {
				equal(t, "payload's type", o.one(name).payloadType, name)
			}
		}

		second := o.one("after the second End")
		below(t, "the end of a range ended twice", o.one("ended twice").end, o.one("outlives the second End").start)
		inside(t, "a second End ends no other range", second, o.one("outlives the second End"))
		inside(t, "nesting", o.one("inner"), o.one("outer"))
		equal(t, "kind", o.one("inner").kind, pushPop)
		for _, name := range []string{"start across panic", "push across panic", "start across Goexit", "push across Goexit"} {
			e := o.one(name)
			within(t, "the end of "+name, e.end, e.start+1, o.one("after unwinding").start-1)
		}
		for name, least := range map[string]int64{"moving start": 2e6, "moving push": 1e6} {
			o.wantCount(name, 200)
			for _, e := range o.named(name) {
				if e.end-e.start < least*9/10 || e.end > o.one("open at Shutdown").start {
					t.Fatalf("%s runs from %d to %d", name, e.start, e.end)
				}
			}
		}
		open := o.one("open at Shutdown")
		within(t, "the end of a range open at Shutdown", open.end, open.start+1, o.one("shutdown").start)
		above(t, "the end of a range pushed at Shutdown", o.one("pushed at Shutdown").end, open.start)
	})
}

func TestTimedEventsAndCounters(t *testing.T) {
	under(t, everyTool(), func(t *testing.T, b tool) {
		o := b.play(t, "", "timed")
		o.one("shutdown") // nsys gives up on the rest of a report at a mark out of order
		if !b.exact() {
			o.wantFacts(map[string]int64{"recorded": 0})
			o.wantWarnings("no deferred events")
			return
		}
		o.wantFacts(map[string]int64{"recorded": 4})
		live, whole := o.named("live"), o.one("0 to 2")
		for what, at := range map[string][2]int64{
			"at 0": {0, o.one("at 0").start}, "at 1": {1, o.one("at 1").start}, "at 2": {2, o.one("at 2").start},
			"start": {0, whole.start}, "end": {2, whole.end},
		} {
			if bracket := live[at[0]]; at[1] < bracket.start-tolerance || at[1] > bracket.end+tolerance {
				t.Errorf("%s is at %d, outside %d to %d", what, at[1], bracket.start, bracket.end)
			}
		}
		equal(t, "kinds", [2]kind{o.one("at 1").kind, o.one("in order").kind}, [2]kind{mark, mark})
		o.wantCount("close", 8000)
		equal(t, "payload", whole.field("payload"), -3)
		equal(t, "counter", fmt.Sprint(o.counters["level"]), "[4.5]")
	})
}

func TestLateActivation(t *testing.T) {
	const hide = `export LATE_TOOL="$NVTX_INJECTION64_PATH" LATE_OUTPUT="$GO_NVTX_OUTPUT"; unset NVTX_INJECTION64_PATH GO_NVTX_OUTPUT; exec "$0" late`
	under(t, everyTool(), func(t *testing.T, b tool) {
		o := b.profile(t, job{args: []string{"/bin/sh", "-c", hide, scenario(t)}, env: []string{"GO_NVTX_CALLBACKS=gc"}})
		o.wantFacts(map[string]int64{"pop": -1})
		o.wantCount("too early", 0)
		e := o.one("registered")
		equal(t, "domain, category and thread", [3]string{e.domain, e.categoryName, o.threads[e.tid]}, [3]string{"test", "seven", "named early"})
		above(t, "forced cycles", count(o.named("GC"), event.forced), 0)
	})
}

func TestCostWhenOff(t *testing.T) {
	t.Parallel()
	for _, env := range [][]string{{"GO_NVTX_CALLBACKS=all|nonsense"}, {"NVTX_DISABLE=1", "GO_NVTX_CALLBACKS=all", "GO_NVTX_OUTPUT=run.json", "NVTX_INJECTION64_PATH=/none"}} {
		dir := t.TempDir()
		o := job{dir: dir, args: []string{scenario(t), "cost"}, env: env}.run(t)
		o.wantFacts(map[string]int64{"allocs": 0, "cgo_calls": 0, "goroutines": 1, "goroutines_after": 1})
		o.wantWarnings()
		equal(t, "files written", len(snapshot(t, dir)), 0)
	}
}

func TestRepeatedMessagesDoNotAllocate(t *testing.T) {
	under(t, bothKinds(), func(t *testing.T, b tool) {
		b.play(t, "", "cost").wantFacts(map[string]int64{"allocs": 0})
	})
}

func TestBesideAnotherNVTXUser(t *testing.T) {
	under(t, everyTool(), func(t *testing.T, b tool) {
		o := b.play(t, "", "neighbour", neighbourLibrary(t))
		o.wantFacts(map[string]int64{"pop": -1})
		o.wantCount("c range", 2)
		ranges, marks := o.named("c range"), o.named("go mark")
		inside(t, "C's range in Go's", ranges[0], o.one("go outer"))
		inside(t, "Go's first mark", marks[0], ranges[0])
		inside(t, "Go's second mark", marks[1], ranges[1])
	})
}

func TestThreadNames(t *testing.T) {
	under(t, everyTool(), func(t *testing.T, b tool) {
		for prefix, args := range map[string][]string{"go thread ": {"threads"}, "custom ": {"threads", "custom"}} {
			o := b.play(t, "", args...)
			seen := map[string]bool{}
			for role, tid := range o.facts() {
				name := o.threads[tid]
				want, fixed := map[string]string{"pinned": "launcher", "c_named": "from C", "c_named_later": "from C later"}[role]
				switch {
				case fixed:
					equal(t, role, name, want)
				case role == "main":
					equal(t, role, name, map[string]string{"go thread ": "go main", "custom ": "custom 0"}[prefix])
				case strings.HasPrefix(name, prefix) == (role == "c_thread") || seen[name]:
					t.Errorf("thread %s is named %q", role, name)
				}
				seen[name] = true
			}
		}
	})
}

func TestFaultyTools(t *testing.T) {
	t.Parallel()
	fake := built(t, "fake.so", "gcc", "-shared", "-fPIC", "testdata/faketool.c")
	for _, c := range []struct{ path, mode, warning string }{
		{"/no/such\nlibrary.so", "", "No such file"},
		{"/etc/passwd", "", "ELF"},
		{"libm.so.6", "", "not an NVTX tool"},
		{fake, "refuse", "refused to start"},
		{fake, "no slots", "no deferred events"},
	} {
		o := job{args: []string{scenario(t), "annotations"}, env: []string{"NVTX_INJECTION64_PATH=" + c.path, "FAKE_TOOL=" + c.mode, "GO_NVTX_CALLBACKS=all"}}.run(t)
		o.wantWarnings(c.warning)
		equal(t, "lines on stderr", strings.Count(o.stderr, "\n"), 1)
		o.wantFacts(map[string]int64{"lock_held": 1})
	}
	// An unknown tool gets C's exit, and so the chance to save its data.
	o := job{args: []string{scenario(t), "ending", "exit"}, env: []string{"NVTX_INJECTION64_PATH=" + fake, "FAKE_TOOL=marks only"}, status: 3}.run(t)
	o.wantFacts(map[string]int64{"tool_saved": 1})
}

func TestExamples(t *testing.T) {
	under(t, bothKinds(), func(t *testing.T, b tool) {
		o := b.profile(t, job{args: []string{example(t, "gcstall"), "-steps=200"}, env: []string{"GO_NVTX_CALLBACKS=gc|alloc|free"}})
		o.wantCount("kernel", 200)
		o.wantCount("alloc", 201)
		var cycles int // as many as the pacer chose
		fmt.Sscan(regexp.MustCompile(`\d+ GC cycles`).FindString(o.stdout), &cycles)
		within(t, "the cycles that the program counted", cycles, 1, len(o.named("GC")))
		o = b.profile(t, job{args: []string{example(t, "gcstall"), "-steps=200", "-fixed"}, env: []string{"GO_NVTX_CALLBACKS=alloc"}})
		o.wantCount("alloc", 1)

		o = b.profile(t, job{args: []string{example(t, "annotate")}})
		o.wantCount("main.load", 8)
		o.one("all batches")

		o = b.profile(t, job{args: []string{example(t, "threads")}})
		o.wantCount("work", 3)
		for _, e := range o.named("work") {
			contains(t, o.threads[e.tid], "worker ")
		}
	})
	contains(t, job{args: []string{example(t, "gcwatch")}}.run(t).stdout, "cycle 1 took", "allocated 8388608 bytes")
}
