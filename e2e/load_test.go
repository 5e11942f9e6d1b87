//go:build linux && cgo

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// TestLoad checks that nothing crashes or hangs, and that nothing is lost
// unless the report says so. With -long the loads have their full size.
func TestLoad(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, scenario string
		short, full    int
		env            string
		items          bool // it makes one event named item for each unit of size
	}{
		{"goroutines", "goroutines", 20_000, 100_000, "", true},
		{"GOGC=1", "churn", 50, 1000, "GOGC=1", false},
		{"GOGC=off", "churn", 200, 2000, "GOGC=off", false},
		{"GOMEMLIMIT", "churn", 50, 1000, "GOMEMLIMIT=8MiB", false},
		{"GOMAXPROCS=1", "churn", 500, 10_000, "GOMAXPROCS=1", false},
		{"messages", "messages", 50_000, 1_000_000, "", true},
		{"cgo", "cgo", 1_000_000, 10_000_000, "", false},
		{"threads", "threads", 200, 3000, "", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			under(t, bothKinds(), func(t *testing.T, b tool) {
				size := map[bool]int{false: c.short, true: c.full}[*long]
				o := b.profile(t, job{args: []string{scenario(t), "load-" + c.scenario, fmt.Sprint(size)}, env: strings.Fields("GO_NVTX_CALLBACKS=all " + c.env)})
				o.wantWarnings()
				cycles, items := o.wantEveryCycle(), 0
				for _, e := range o.events {
					if strings.HasPrefix(e.message, "item") && e.end != 0 {
						items++
					}
				}
				if c.items {
					equal(t, "items", items, size)
				}
				if live := o.facts()["live_bytes"]; live > 32<<20 {
					t.Errorf("%d bytes are live after distinct messages", live)
				}
				dropped := o.named("dropped")
				equal(t, "complete", stalls(t, 0, o.report).Complete, len(dropped) == 0)
				t.Logf("%d events, %d cycles, %d dropped marks over %d ms, peak RSS %d MiB", len(o.events), len(cycles), len(dropped), sum(dropped, "span_ns")/1e6, o.fact("peak_rss_kib")>>10)
			})
		})
	}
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
		equal(t, "has cycles", len(seen) > 0, true)
	})
}

func TestSoak(t *testing.T) {
	seconds := map[bool]string{false: "2", true: "600"}[*long]
	under(t, bothKinds(), func(t *testing.T, b tool) {
		o := b.play(t, "all", "load-soak", seconds)
		o.wantEveryCycle()
		o.wantCount("dropped", 0)
		var resident, gos []int64
		for tenth := range 10 {
			resident = append(resident, o.fact(fmt.Sprint("rss_kib_", tenth))>>10)
			gos = append(gos, o.fact(fmt.Sprint("go_kib_", tenth))>>10)
		}
		t.Logf("MiB after each tenth of the run: %v resident, %v mapped by Go", resident, gos)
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
			{built(t, "pie-stripped", "go", "build", "-buildmode=pie", "-trimpath", "-ldflags=-s -w", "./testdata/guest")},
			{host, library, "shutdown"},
		} {
			o := b.profile(t, job{args: args, env: []string{"GO_NVTX_CALLBACKS=all"}})
			o.wantWarnings()
			o.wantCount("main.work", 20)
			found := stalls(t, 0, "--between=main.work", "--min-gap=0", o.report)
			equal(t, filepath.Base(args[0])+": complete", found.Complete, true)
			equal(t, filepath.Base(args[0])+": has gc_wait", found.Totals["gc_wait"] > 0 && found.Totals["unknown"] == 0, true)
		}
		// A C program that leaves through exit, with the hooks still running.
		o := b.profile(t, job{args: []string{host, library}, env: []string{"GO_NVTX_CALLBACKS=all"}})
		if !b.isRecorder() {
			o.wantCount("main.work", 20)
		}
	})
}
