//go:build linux && cgo

package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A load is a scenario that strains the hooks.
type load struct {
	name, scenario string
	short, full    int
	env            string
	items          bool    // it makes one event named item for each unit of size
	mayDrop        float64 // the share of the run whose runtime events may be lost
}

// TestLoad checks that nothing crashes or hangs, that little is lost, and that
// the report admits what is. With -long the loads have their full size.
func TestLoad(t *testing.T) {
	t.Parallel()
	for _, l := range []load{
		{"goroutines", "goroutines", 20_000, 100_000, "", true, 0.5},
		{"GOGC=1", "churn", 50, 1000, "GOGC=1", false, 0},
		{"GOGC=off", "churn", 200, 2000, "GOGC=off", false, 0},
		{"GOMEMLIMIT", "churn", 50, 1000, "GOMEMLIMIT=8MiB", false, 0},
		{"GOMAXPROCS=1", "churn", 500, 10_000, "GOMAXPROCS=1", false, 0},
		{"messages", "messages", 50_000, 1_000_000, "", true, 0},
		{"cgo", "cgo", 1_000_000, 10_000_000, "", false, 0.5},
		{"threads", "threads", 200, 3000, "", true, 0},
	} {
		t.Run(l.name, func(t *testing.T) {
			under(t, bothKinds(), func(t *testing.T, b tool) {
				// A busy machine can starve the decoder once. A slow decoder drops every time.
				dropped := l.run(t, b)
				for try := 1; try < 3 && dropped > l.mayDrop; try++ {
					dropped = min(dropped, l.run(t, b))
				}
				atMost(t, "the share of the run that was dropped, in the best of three", dropped, l.mayDrop)
			})
		})
	}
}

// run returns the share of the run whose runtime events were dropped.
func (l load) run(t *testing.T, b tool) float64 {
	size := map[bool]int{false: l.short, true: l.full}[*long]
	o := b.profile(t, job{args: []string{scenario(t), "load-" + l.scenario, fmt.Sprint(size)}, env: strings.Fields("GO_NVTX_CALLBACKS=all " + l.env)})
	o.wantWarnings()
	cycles, dropped := o.wantEveryCycle(), o.named("dropped")
	if l.items {
		equal(t, "items", count(o.events, func(e event) bool { return strings.HasPrefix(e.message, "item") && e.end != 0 }), size)
	}
	atMost(t, "live bytes after distinct messages", o.facts()["live_bytes"], 32<<20)
	equal(t, "complete", stalls(t, 0, o.report).Complete, len(dropped) == 0)
	lost, length := sum(dropped, "span_ns"), o.one("shutdown").start-o.events[0].start
	t.Logf("%d events, %d cycles, %d dropped marks over %d of %d ms, peak RSS %d MiB", len(o.events), len(cycles), len(dropped), lost/1e6, length/1e6, o.fact("peak_rss_kib")>>10)
	return float64(lost) / float64(length)
}

func TestToggling(t *testing.T) {
	under(t, everyTool(), func(t *testing.T, b tool) {
		o := b.play(t, "", "toggle")
		o.wantFacts(map[string]int64{"leaked": 0})
		o.one("shutdown")
		seen := map[int64]bool{}
		for _, e := range o.named("GC") {
			if seen[e.field("cycle")] || e.end == 0 {
				t.Errorf("cycle %d appears twice, or never ends", e.field("cycle"))
			}
			seen[e.field("cycle")] = true
		}
		above(t, "cycles", len(seen), 0)
	})
}

// TestSoak allows memory to grow by 8 MiB from the first three tenths of a run
// to the last three. A backlog that comes and goes is no growth, so the lowest
// of the last is held against the highest of the first.
func TestSoak(t *testing.T) {
	seconds := map[bool]int64{false: 3, true: 600}[*long]
	under(t, bothKinds(), func(t *testing.T, b tool) {
		o := b.play(t, "all", "load-soak", fmt.Sprint(seconds))
		o.wantEveryCycle()
		o.wantCount("dropped", 0)
		var resident, gos []int64
		for tenth := range 10 {
			resident = append(resident, o.fact(fmt.Sprint("rss_kib_", tenth))>>10)
			gos = append(gos, o.fact(fmt.Sprint("go_kib_", tenth))>>10)
		}
		t.Logf("MiB after each tenth of the run: %v resident, %v mapped by Go", resident, gos)
		growth := func(mib []int64) int64 { return slices.Min(mib[7:]) - slices.Max(mib[:3]) }
		var kept int64
		if !b.isRecorder() {
			kept = seconds / 10 // nsys holds its events in the process, under 0.1 MiB a second here
		}
		atMost(t, "MiB more mapped by Go", growth(gos), 8)
		atMost(t, "MiB more resident", growth(resident), 8+kept)
	})
}

func TestDefaultTraceSet(t *testing.T) {
	under(t, everyNsys(), func(t *testing.T, b tool) {
		b.profile(t, job{args: []string{scenario(t), "cycles"}, env: []string{"GO_NVTX_CALLBACKS=all"}, nsysFlags: []string{defaultTraceSet}}).wantEveryCycle()
	})
}

func TestDomainFilters(t *testing.T) {
	under(t, everyNsys(), func(t *testing.T, b tool) {
		for flag, want := range map[string][2]bool{"--nvtx-domain-include=Go": {true, false}, "--nvtx-domain-exclude=Go": {false, true}} {
			o := b.profile(t, job{args: []string{scenario(t), "annotations"}, env: []string{"GO_NVTX_CALLBACKS=all"}, nsysFlags: []string{flag}})
			o.wantFacts(map[string]int64{"inner": 1, "pop_outer": 0})
			var has [2]bool
			for _, e := range o.events {
				has[0], has[1] = has[0] || e.domain == "Go", has[1] || e.domain == "test"
			}
			equal(t, flag+": has Go's events, and has the program's", has, want)
		}
	})
}

func TestBuildModes(t *testing.T) {
	under(t, bothKinds(), func(t *testing.T, b tool) {
		library := built(t, "libguest.so", "go", "build", "-buildmode=c-shared", "./testdata/guest")
		host := built(t, "host", "gcc", "testdata/host.c")
		for _, args := range [][]string{
			{built(t, "pie-stripped", "go", "build", "-buildmode=pie", "-ldflags=-s -w", "./testdata/guest")},
			{host, library, "shutdown"},
		} {
			o := b.profile(t, job{args: args, env: []string{"GO_NVTX_CALLBACKS=all"}})
			o.wantWarnings()
			o.wantCount("main.work", 20)
			found := stalls(t, 0, "--between=main.work", "--min-gap=0", o.report)
			equal(t, filepath.Base(args[0])+": complete", found.Complete, true)
			above(t, filepath.Base(args[0])+": gc_wait", found.Totals["gc_wait"], 0)
			equal(t, filepath.Base(args[0])+": unknown", found.Totals["unknown"], 0)
		}
		// A C program that leaves through exit, with the hooks still running.
		o := b.profile(t, job{args: []string{host, library}, env: []string{"GO_NVTX_CALLBACKS=all"}})
		if !b.isRecorder() {
			o.wantCount("main.work", 20)
		}
	})
}
