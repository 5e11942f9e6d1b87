//go:build linux && cgo

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// A culprit is the right answer for one shape of testdata/culprits.
type culprit struct {
	shape, function string
	causes          string // any one of these has most of its time
	callee          string
	blockedOn       string
	// chain has each goroutine that waited, from the launcher on, and what it waited through.
	chain    string
	waitSite string // the function in which the launcher waited
	// isLive is set if the culprit waits for long, so that the answer holds on a busy machine.
	isLive bool
}

var culprits = []culprit{
	{shape: "fresh-launcher", function: "main.buildGraph", causes: "running", chain: "main.freshLauncher.func1:start"},
	{
		shape: "wait-group", function: "main.solve", causes: "running",
		chain: "main.main:waitgroup", waitSite: "main.waitGroup",
	},
	{
		shape: "owner-thread", function: "main.score", causes: "running", callee: "slices.Sort[...]",
		chain: "main.own:channel", waitSite: "main.own",
	},
	{
		shape: "iterator", function: "main.pack", causes: "running", callee: "compress/gzip.(*Writer).Write",
		chain: "main.main:iterator",
	},
	{
		shape: "fan-out", function: "main.fetchRemote", causes: "blocked", callee: "time.Sleep", blockedOn: "timer",
		chain: "main.main:channel main.fanOut.func1:waitgroup", waitSite: "main.fanOut", isLive: true,
	},
	{
		shape: "deep", function: "main.source", causes: "blocked", callee: "time.Sleep", blockedOn: "timer",
		chain: "main.main:channel main.stage:channel", waitSite: "main.deep", isLive: true,
	},
	{
		shape: "cond", function: "main.refill", causes: "blocked", callee: "time.Sleep", blockedOn: "timer",
		chain: "main.main:cond", waitSite: "main.take", isLive: true,
	},
	{
		shape: "convoy", function: "main.reload", causes: "blocked", callee: "time.Sleep", blockedOn: "timer",
		chain: "main.main:lock", waitSite: "main.count", isLive: true,
	},
	{
		shape: "rwmutex", function: "main.reload", causes: "blocked", callee: "time.Sleep", blockedOn: "timer",
		chain: "main.main:lock", waitSite: "main.count", isLive: true,
	},
	{
		shape: "batcher", function: "main.collect", causes: "blocked", blockedOn: "timer",
		chain: "main.infer:channel", waitSite: "main.infer",
	},
	{
		shape: "idle-server", function: "net/http.(*connReader).Read", causes: "blocked", blockedOn: "request",
		chain: "main.infer:channel main.collect:channel", waitSite: "main.infer",
	},
	{
		shape: "file", function: "main.readShards", causes: "blocked", callee: "os.(*File).ReadAt", blockedOn: "file",
		chain: "main.main:channel", waitSite: "main.file",
	},
	{
		shape: "busy-workers", function: "main.compress", causes: "runnable", callee: "time.Since",
		chain: "main.main:cpu", waitSite: "main.busyWorkers",
	},
	// The collector waits for the copy in a pause, and also where it must hear from every P.
	{shape: "held-pause", function: "main.snapshot", causes: "stw assist gc_wait"},
	{shape: "mapped-file", function: "main.gather", causes: "paging"},
}

// culpritShare is how much of the gaps' time the culprit's function must get.
const culpritShare = 0.8

type namedFrame struct{ Function string }

// A chainedSite is a site in the JSON, with the way that led to it.
type chainedSite struct {
	Function, Cause string
	NS              int64
	Callee          namedFrame
	WaitSite        namedFrame `json:"wait_site"`
	BlockedOn       string     `json:"blocked_on"`
	Via             []string
	Chain           []struct{ Goroutine, Means string }
	Waits           int64
	WaitsNS         int64 `json:"waits_ns"`
	HeldUpPause     bool  `json:"held_up_pause"`
	BreaksOff       bool  `json:"chain_breaks_off"`
}

type blame struct {
	Verdict string
	Sites   []chainedSite
	Ranges  []struct {
		CPU    int64 `json:"cpu_ns"`
		Causes map[string]int64
		Sites  []chainedSite
	}
	Reports []blame // if there are several
}

func blameOf(t *testing.T, reports ...string) (b blame) {
	t.Helper()
	o := job{args: append([]string{command(t), "stalls", "--format=json"}, reports...)}.run(t)
	check(t, json.Unmarshal([]byte(o.stdout), &b))
	return b
}

// recorded returns the path of a fixture that scripts/record-culprits made.
func recorded(shape string) string {
	return filepath.Join(testenv.Root(), "internal", "analysis", "testdata", "culprits", shape+".json.gz")
}

// wantCulprit checks a function's share of the sites, which are largest first, and returns its largest.
func wantCulprit(t *testing.T, sites []chainedSite, function string) chainedSite {
	t.Helper()
	var there, all int64
	for _, s := range sites {
		all += s.NS
		if s.Function == function {
			there += s.NS
		}
	}
	if there == 0 || float64(there) < culpritShare*float64(all) {
		t.Fatalf("%s has %d ns of %d, want a share of %v; the sites are %+v",
			function, there, all, culpritShare, sites[:min(len(sites), 5)])
	}
	return sites[slices.IndexFunc(sites, func(s chainedSite) bool { return s.Function == function })]
}

func (want culprit) check(t *testing.T, sites []chainedSite) chainedSite {
	t.Helper()
	got := wantCulprit(t, sites, want.function)
	if !slices.Contains(strings.Fields(want.causes), got.Cause) {
		t.Errorf("got the cause %s, want one of: %s", got.Cause, want.causes)
	}
	equal(t, "callee", got.Callee.Function, want.callee)
	equal(t, "blocked_on", got.BlockedOn, want.blockedOn)
	equal(t, "chain_breaks_off", got.BreaksOff, false)
	var chain, between []string
	for i, step := range got.Chain {
		chain = append(chain, step.Goroutine+":"+step.Means)
		if i > 0 {
			between = append(between, step.Goroutine)
		}
	}
	equal(t, "chain", strings.Join(chain, " "), want.chain)
	equal(t, "via", strings.Join(got.Via, " "), strings.Join(between, " "))
	if want.waitSite != "" {
		// The body of a loop over a function is a function of its own.
		equal(t, "wait_site", strings.TrimSuffix(got.WaitSite.Function, "-range1"), want.waitSite)
	}
	return got
}

func TestCulprits(t *testing.T) {
	t.Parallel()
	for _, want := range culprits {
		t.Run(want.shape, func(t *testing.T) {
			b := blameOf(t, recorded(want.shape))
			got := want.check(t, b.Sites)
			if got.BlockedOn != "request" { // nothing is stalled, and no line is to blame
				contains(t, b.Verdict, want.function)
			}
			equal(t, "held_up_pause", got.HeldUpPause, want.shape == "held-pause")
			if want.shape == "batcher" {
				within(t, "each wait for the timer of 10 ms", got.WaitsNS/got.Waits, 9e6, 12e6)
			}
		})
	}
}

// On a busy machine any part of a gap can be a wait for a CPU, so this looks at the blocked time alone.
func TestCulpritsLive(t *testing.T) {
	program := built(t, "culprits", command(t), "build", "./testdata/culprits")
	run := func(t *testing.T, b tool, want culprit) {
		sites := blameOf(t, b.withHooks(t, program, want.shape).report).Sites
		want.check(t, slices.DeleteFunc(sites, func(s chainedSite) bool { return s.Cause != "blocked" }))
	}
	for _, want := range culprits {
		if want.isLive {
			t.Run(want.shape, func(t *testing.T) { run(t, tool{}, want) })
		}
		if want.shape == "fan-out" { // it needs the marks for new goroutines too
			under(t, []string{"2025.3"}, func(t *testing.T, b tool) { run(t, b, want) })
		}
	}
}

func TestCulpritInsideARange(t *testing.T) {
	t.Parallel()
	b := blameOf(t, recorded("late-return"))
	kernels := b.Ranges[0]
	above(t, "runnable time inside the ranges", kernels.Causes["runnable"], kernels.CPU/2)
	waits := slices.DeleteFunc(kernels.Sites, func(s chainedSite) bool { return s.Cause != "runnable" })
	wantCulprit(t, waits, "main.compress")
	contains(t, b.Verdict, "main.compress")
}

func TestCulpritInAnotherProcess(t *testing.T) {
	t.Parallel()
	alone := wantCulprit(t, blameOf(t, recorded("front-end.child")).Sites, "main.runner")
	equal(t, "blocked_on, from the child alone", alone.BlockedOn, "file_or_pipe")

	child := blameOf(t, recorded("front-end"), recorded("front-end.child")).Reports[1]
	wantCulprit(t, child.Sites, "main.loadMetadata")
	contains(t, child.Verdict, "main.loadMetadata", "json.Unmarshal", "inferred")
}

func TestKernelsBelongToWhoSentThem(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "run.pprof")
	job{args: []string{command(t), "stalls", "--format=pprof", "-o", path, recorded("owner-thread")}}.run(t)
	data, err := os.ReadFile(path)
	check(t, err)
	parsed, err := profile.ParseData(data)
	check(t, err)
	gpu, err := parsed.SampleIndexByName("gpu")
	check(t, err)
	times := map[string]int64{}
	var all int64
	for _, sample := range parsed.Sample {
		all += sample.Value[gpu]
		for _, location := range sample.Location {
			times[location.Line[0].Function.Name] += sample.Value[gpu]
		}
	}
	above(t, "GPU time under main.do", times["main.do"], all*9/10)
	below(t, "GPU time under main.own", times["main.own"], all/10)
}
