package page

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

// A browser is slow to start, so one of each serves all the visits.
func TestInBrowsers(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts browsers")
	}
	visits := []struct {
		name string
		do   func(user)
	}{
		{"selected gap", selectedGap}, {"goroutine lanes", goroutineLanes}, {"new goroutine", newGoroutine},
		{"blend", blendHasNoOrder}, {"collector", collectorLanes},
		{"proportion", coloursInProportion}, {"producer plant", producerPlant}, {"devices", severalDevices},
		{"flame graph", flameGraph}, {"samples", sampledCode}, {"marks", marks}, {"all gaps", allGaps}, {"ranges", ranges}, {"server", server},
		{"tooltip", tooltip}, {"URL", viewInURL}, {"overview", overview}, {"mouse", mouse}, {"keyboard", keyboard}, {"touch", touch},
		{"legend", legend}, {"narrow", narrow}, {"names", namesStayText}, {"empty", emptyReport},
		{"advice", adviceComesFirst}, {"columns", columnWidths}, {"processes", processesAreNamed},
		{"short gaps", shortGapsAreListed}, {"no gaps", nothingToList}, {"sampled frame", sampledFrame},
		{"slow ranges", nextSlowRange}, {"zoom buttons", zoomButtonsStay}, {"slow drag", slowDrag}, {"theme", themeIsKept},
		{"chain", wholeChain}, {"lines", linesStayApart}, {"site totals", sitesMatchTimeline}, {"start-up", startUp},
		{"server's GPU", serverWithGPU}, {"CPU holders", cpuHolders},
		{"own samples", gapHasOwnSamples}, {"library", libraryWorksForCaller}, {"slow start", slowStart},
		{"shared GPU", sharedGPU}, {"no GPU", rangesAreNoGPU},
		{"running totals", runningTotals}, {"work of a frame", workOfFrame},
	}
	for name, start := range browsers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tab := start(t)
			for _, visit := range visits {
				t.Run(visit.name, func(t *testing.T) {
					u := user{tab.For(t), t}
					u.Resize(1400, 900, 1)
					visit.do(u)
				})
			}
		})
	}
}

func fixture(t testing.TB, name string) *analysis.Findings {
	r, err := load.File(t.Context(), testenv.Export(t, name), load.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return analysis.Analyze(r, analysis.Options{MinGap: analysis.DefaultMinGap})
}

func selectedGap(u user) {
	u.open(pipeline().findings(), between(100*ms, 110*ms))
	u.Mouse(u.inLane("idle", 0.3))
	u.reads("#details", "Gap of 8.00 ms", "at 0.1020 s", "process 100, GPU 0",
		"previous work softmax main.infer main.go:12", "next work matmul main.infer main.go:12", "launched by main.main (goroutine 1)",
		"assist 4.00 ms 50.0%", "main.produce (goroutine 7) was made to help the GC mark",
		"main.decode main.go:42", "main.produce main.go:1",
		"main.main (goroutine 1) waits on a channel for main.produce (goroutine 7)", "waited at main.receive main.go:20",
		"blocked 3.00 ms 37.5%", "main.main (goroutine 1) was blocked (chan receive)", "main.receive main.go:20",
		"woken by main.produce (goroutine 7) main.produce main.go:31", "running 998 µs")
	u.reads("#details", "in range step")
	u.sees(`across("#highlight")`, "2 to 10")
	u.click("#next", "")
	u.reads("#details", "at 0.1120 s")
	u.click("#deselect", "")
	u.sees(`all("#details, #highlight").length`, "0")
}

func goroutineLanes(u user) {
	u.open(pipeline().findings(), between(100*ms, 110*ms))
	u.reads(".goroutine .label", "main.main goroutine 1 · launches work", "main.produce goroutine 7 · others wait for it")
	u.sees(`stretches("idle")`, "nothing 2, blocked 4, assist 8, blocked 9, running 10")
	u.sees(`stretches("main.main")`, "running 2, blocked 9, running 10")
	u.sees(`stretches("main.produce")`, "running 4, assist 8, running 10")
	u.sees(`across("#links")`, "9 to 9")
	u.sees(`[box("#links").top, box("#links").bottom].map(y => tidy(all(".lane").find(e => e.getBoundingClientRect().bottom > y)).split(" ")[0])`,
		`["main.main","main.produce"]`)
	u.Mouse(u.inLane("main.main", 0.5))
	u.reads("#details", "blocked, 7.00 ms", "chan receive", "main.receive main.go:20", "woken by main.produce (goroutine 7)")
}

// A launcher that did not exist when the gap began waited for the goroutine that started it.
func newGoroutine(u user) {
	s := newStory()
	a := s.process(100, 30*ms)
	a.launch("first", span(9*ms, 10*ms), 0)
	a.launch("second", span(20*ms, 21*ms), 0)
	a.lose(model.Assist, launcher, span(11*ms, 15*ms), 0)
	a.Moves = append(a.Moves, model.Move{At: 19 * ms, Age: 3 * ms, Goroutine: 9, Creator: launcher, TID: launcherThread})
	u.open(s.findings(), between(10*ms, 20*ms)+"&selected=gpu0:10000000")
	u.reads("#details", "launched by goroutine 9", "goroutine 1 was made to help the GC mark")
	u.sees(`across("#chosen-links")`, "6 to 6")
}

// A merged loss says how long it took in all, and the page must not make up when.
func blendHasNoOrder(u user) {
	s := newStory()
	a := s.process(100, 30*ms)
	a.launch("first", span(9*ms, 10*ms), 0)
	a.launch("second", span(20*ms, 21*ms), 0)
	a.lose(model.Sweep, launcher, span(12*ms, 16*ms), 0).Busy = ms
	u.open(s.findings(), between(10*ms, 20*ms))
	u.sees(`stretches("idle")`, "running 2, sweep 6, running 10")
	u.seesBetween(`area(lanePixels("idle"), "sweep") / area(lanePixels("idle"), "running")`, 0.105, 0.12)
	u.open(s.findings(), between(15*ms, 16*ms))
	u.reads("#causes", "running 750 µs", "sweep 250 µs")
	u.Mouse(u.inLane("idle", 0.5))
	u.reads("#details", "sweep 1.00 ms", "not exactly when")
}

func collectorLanes(u user) {
	u.open(pipeline().findings(), between(1000*ms, 1020*ms))
	u.sees(`stretches("GC cycles")`, "nothing 1, GC cycle 3, nothing 5, GC cycle 10")
	u.Hover(u.inLane("GC cycles", 0.8))
	u.reads("#tip", "unfinished GC, 10.0 ms", "The report ends during this cycle")
	u.Hover(u.inLane("program paused", 0.25))
	u.reads("#tip", "pause for GC mark termination, 20.0 µs", "paused by goroutine 3")

	u.open(pipeline().findings(), between(100*ms, 110*ms))
	u.Hover(u.inLane("heap", 0.55))
	u.reads("#tip", "size 140 MiB", "goal 200 MiB", "limit 300 MiB")
	// From the foot up, in ninths of the lane, where the heap is at its largest. The goal has the colour of the dots.
	u.sees(`(c => pixels(c, 8 * Math.floor(0.3 * c.width / 8), 0, 1, c.height).reverse())(lane("heap").querySelector("canvas"))
		.flatMap((name, y, column) => name && name !== column[y + 1] ? name + " " + Math.round(15 * y / column.length) : []).join()`,
		"heap 8,goal 9,limit 14")
}

func coloursInProportion(u user) {
	u.open(launchBound(20_000, 1).findings(), "")
	for name, share := range map[string]float64{"sweep": 3.0 / 145, "short gaps": 50.0 / 145} {
		u.seesBetween(fmt.Sprintf(`area(lanePixels("idle"), %q) / area(lanePixels("idle"), "running")`, name), 0.9*share, 1.1*share)
	}
	u.seesBetween(`area(lanePixels("GPU 0"), "kernel") / lanePixels("GPU 0").length`, 0.49, 0.51)
	u.open(launchBound(10, 1).findings(), between(200*µs, 700*µs))
	u.sees(`stretches("idle")`, "nothing 2, short gaps 3, nothing 5, running 8, nothing 10")
	u.Hover(u.inLane("idle", 0.25))
	u.reads("#tip", "Short gap of 50.0 µs")
}

// This run on a GPU has no stacks, and its launcher never assists.
func producerPlant(u user) {
	f := fixture(u.t, "producer-pinned")
	u.open(f, "")
	u.click("#causes button", "assist")
	u.click("#gaps tbody tr", "")
	var worst attribute.ExplainedGap
	for gap := range f.Events.Devices[0].Gaps {
		if gap.Span == f.Worst[0].Span {
			worst = *gap
		}
	}
	u.reads("#details", fmt.Sprintf("launched by goroutine %d", worst.Launch.Goroutine()), "assist", "was made to help the GC mark", "waits on a channel for")
	u.sees(fmt.Sprintf(`text("#details").includes("goroutine %d was made")`, worst.Launch.Goroutine()), "false")
	u.sees(`all(".goroutine.involved").map(e => [/launches|others/.exec(tidy(e))[0], area(pixels(e.querySelector("canvas")), "assist") > 1000]).slice(0, 2)`,
		`[["launches",false],["others",true]]`)
	u.reads("#flame", "no Go stacks")
}

func severalDevices(u user) {
	s := pipeline()
	a := s.process(200, 100*ms)
	a.launch("first", span(10*ms, 11*ms), 0)
	a.launch("second", span(61*ms, 62*ms), 0)
	a.Work[0].Device, a.Work[1].Device = 3, 3
	u.open(s.findings(), "")
	u.reads("#rows", "process 100", "GPU 0", "process 200", "GPU 3")
	u.reads("#gaps tbody", "process 200, GPU 3", "50.0 ms", "process 100, GPU 0", "9.00 ms")
	u.click("#gaps tbody tr", "50.0 ms")
	u.reads("#details", "Gap of 50.0 ms", "process 200, GPU 3")
}

func legend(u user) {
	u.open(pipeline().findings(), "")
	u.reads("#legend", "A gap is a time when the GPU had nothing to run")
	u.reads("#legend", "assist 200 ms · 25.2% made to help the GC mark")
	u.sees(`[...new Set(all("#timeline .lane canvas").flatMap(c => pixels(c)))].includes("?")`, "false")

	// No report has every paint, so these are read from the style sheet.
	b := build(pipeline().findings())
	var names []string
	for _, paint := range b.Paints {
		names = append(names, fmt.Sprintf("%q", paint.Name))
	}
	colours := `[` + strings.Join(names, ",") + `, "card"].map(name => {
		const probe = document.body.appendChild(document.createElement("i"));
		probe.style.color = "var(--" + name.replace(" ", "_") + ", var(--unknown))";
		return [name, getComputedStyle(probe).color.match(/\d+/g)];
	})`
	backgrounds := map[string]bool{}
	for range 2 {
		u.sees(colours+`.flatMap(([a, p], i, list) => list.slice(0, i).filter(([b, q]) => distance(p, q) < 0.085).map(([b]) => a + " is like " + b))`, "[]")
		u.seesBetween(`distance(legend()["GC cycle"], legend().stw)`, 0.14, 1)
		u.seesBetween(`area(lanePixels("idle"), "assist")`, 1000, 1e6)
		backgrounds[u.look(`getComputedStyle(document.body).backgroundColor`)] = true
		u.click("#theme", "")
	}
	if len(backgrounds) != 2 {
		u.t.Errorf("the themes have the backgrounds %v, want two", backgrounds)
	}
}

func narrow(u user) {
	s := pipeline()
	s.Names[s.name("matmul")] = "void_cutlass" + strings.Repeat("_Kernel<gemm>", 60)
	s.Names[s.name("step")] = strings.Repeat("step", 60)
	for _, width := range []int{400, 900, 1400} {
		u.Resize(width, 800, 1)
		u.open(s.findings(), "#selected=gpu0:102000000&mark=cause:assist")
		u.reads("#gaps tbody", "0.0120 s", "assist", "main.decode", "void_cutlass")
		u.sees("clipped()", "[]")
		u.seesBetween(`box("#plot").width`, 330, 1400)
	}
}

const hostile = "</script><!--<img src=x onerror=\"document.title='run'\">\x1b[2J\u202e\n{{.}}"

func namesStayText(u user) {
	s := pipeline()
	for i := range s.Names[1:] {
		s.Names[i+1] = hostile
	}
	for _, stack := range s.processes[0].Stacks {
		for _, frame := range stack {
			frame.Function, frame.File = strings.ReplaceAll(hostile, "/", ""), hostile
		}
	}
	u.Open(save(u.t, s.findings(), hostile, script()) + "#selected=gpu0:102000000&graph=<img>&mark=<img>:__proto__&skip=-1e99&more=x&from=9e15")
	u.Hover(u.inLane("idle", 0.5))
	for _, selector := range []string{".file", "#details", "#gaps", "#ranges", "#sites", "#tip", ".goroutine .label"} {
		u.reads(selector, `script><!--<img src=x onerror="document.title='run'">\x1b[2J\u202e\n{{.}}`)
	}
	u.sees(`[document.images.length, document.scripts.length, performance.getEntriesByType("resource").length, /[\x1b\u202e]/.test(document.body.innerText)]`, "[0,3,0,false]")
}

func emptyReport(u user) {
	u.open(newStory().findings(), "")
	u.sees(`all("#timeline, #flame, #gaps, #legend, #invitation").length`, "0")
	u.sees(`text("h1").length > 0`, "true")
}
