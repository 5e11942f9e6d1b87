package page

import (
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// oneGap has a gap from 10 to 20 ms.
func oneGap() actor {
	a := newStory().process(100, 30*ms)
	infer := a.stack(12, "main.infer", "main.main")
	a.launch("first", span(9*ms, 10*ms), infer)
	a.launch("second", span(20*ms, 21*ms), infer)
	return a
}

// The launcher waits for three like goroutines in turn, and the last for a decoder.
func wholeChain(u user) {
	a := oneGap()
	relay, send := a.stack(30, "main.relay"), a.stack(31, "main.relay")
	wait := func(goroutine, waker uint64, end int64, at, wokenAt model.StackID) {
		loss := a.lose(model.Blocked, goroutine, span(10*ms, end), at)
		loss.Waker, loss.WakerStack, loss.Reason = waker, wokenAt, a.name("chan receive")
	}
	wait(launcher, 21, 19*ms, a.stack(20, "main.receive", "main.main"), send)
	wait(21, 22, 19*ms-10*µs, relay, send)
	wait(22, 23, 19*ms-20*µs, relay, send)
	wait(23, 24, 19*ms-30*µs, relay, a.stack(45, "main.decode"))
	a.lose(model.Assist, 24, span(10*ms, 18*ms), a.stack(42, "main.decode"))
	u.open(a.findings(), "#selected=gpu0:10000000")
	u.reads("#details", "assist 8.00 ms", "main.decode (goroutine 24) was made to help the GC mark", "main.go:42",
		"main.main (goroutine 1) waits on a channel for main.relay (goroutine 21). waited at main.receive main.go:20",
		"main.relay (goroutine 21) waits on a channel for main.relay (goroutine 22). waited at main.relay main.go:30",
		"main.relay (goroutine 22) waits on a channel for main.relay (goroutine 23).",
		"main.relay (goroutine 23) waits on a channel for main.decode (goroutine 24).", "woken at main.decode main.go:45")
	// Only the last of the like goroutines was woken by the decoder.
	u.sees(`[...all("#details .chain")[0].querySelectorAll(":scope > ol > li")].map(e => tidy(e).includes("woken at main.decode"))`,
		"[false,false,false,true]")
	u.sees(`[...all("#details .chain")[0].querySelectorAll(":scope > ol > li")].map(e => tidy(e).includes("woken at main.relay main.go:31"))`,
		"[true,true,true,false]")
	u.sees(`all(".goroutine.involved").length`, "5")
}

func linesStayApart(u user) {
	a := oneGap()
	a.launch("third", span(28*ms, 29*ms), 0)
	a.lose(model.Assist, launcher, span(11*ms, 16*ms), a.stack(42, "main.decode", "main.main"))
	a.lose(model.Assist, launcher, span(22*ms, 25*ms), a.stack(38, "main.decode", "main.main"))
	u.open(a.findings(), "")
	u.reads("#sites", "5.00 ms assist main.decode (main.go:42)", "3.00 ms assist main.decode (main.go:38)")
	u.click("#sites tbody tr", "3.00 ms assist")
	u.reads("#gaps", "1 gap with assist at main.decode (main.go:38)", "0.0210 s")
}

func sitesMatchTimeline(u user) {
	f := fixture(u.t, "lines")
	u.open(f, "")
	var phrases []string
	for _, table := range render.Tables(f, render.Limits{Rows: 2, Name: 200}) {
		if table.ID != "sites" {
			continue
		}
		for _, row := range table.Rows {
			phrases = append(phrases, strings.Join(row[:2], " "))
		}
	}
	if len(phrases) == 0 {
		u.t.Fatal("the text has no sites")
	}
	u.reads("#sites tbody", phrases...)
}

// The first gap is 500 ms of compiling, and each of the 100 after it has 4 ms of assist.
func startUp(u user) {
	a := newStory().process(100, 1600*ms)
	infer, decode := a.stack(12, "main.infer", "main.main"), a.stack(42, "main.decode", "main.main")
	a.launch("setup", span(9*ms, 10*ms), infer)
	a.lose(model.Blocked, launcher, span(10*ms, 510*ms-2*µs), a.stack(5, "main.compile", "main.main"))
	for step := range int64(101) {
		t := (510 + 10*step) * ms
		a.launch("matmul", span(t, t+5*ms), infer)
		a.lose(model.Assist, launcher, span(t+5*ms, t+9*ms), decode)
	}
	f := a.findings()
	if f.Devices[0].StartUp.Len() == 0 {
		u.t.Fatal("the story has no start-up")
	}
	var text strings.Builder
	if render.Text(&text, f); strings.Contains(text.String(), "0.0100 s") {
		u.t.Errorf("got start-up's gap among the worst, though the verdict leaves it out:\n%s", &text)
	}
	u.open(f, "")
	u.reads("#legend", "leave out start-up", "assist "+words.Duration(f.Verdict.Samples().Split().By[profile.Assist]))
	u.sees(`text("#legend").includes("blocked 500 ms") || text("#sites").includes("main.compile")`, "false")
	u.reads("#start-up-sites", "500 ms blocked main.compile")
	u.reads("#gaps tbody tr", "0.0100 s in start-up 500 ms")
	u.click("#longest", "")
	u.reads("#details", "Gap of 5.00 ms", "assist")
	u.open(f, "")
	u.click("#switch-phase", "")
	u.reads("#legend", "include start-up", "blocked 500 ms")
	u.Hover(u.inLane("start-up", 0.2))
	u.reads("#tip", "start-up", "done only once")
}

func serverWithGPU(u user) {
	s := requests()
	a := actor{s.processes[0], s}
	infer := a.stack(12, "main.infer", "main.main")
	a.launch("first", span(9*ms, 10*ms), infer)
	a.launch("second", span(20*ms, 21*ms), infer)
	a.lose(model.Sweep, launcher, span(11*ms, 19*ms), a.stack(77, "main.batch", "main.main"))
	u.open(analysis.Analyze(s.model(), analysis.Options{MinGap: analysis.DefaultMinGap, Between: "request"}), "")
	u.reads("#rows", "GPU 0", "idle, by cause", "your ranges")
	u.reads("#table-sites", `inside "request"`, "assist main.handle")
	u.reads("#sites", "8.00 ms sweep main.batch")
	u.click("#slowest", "")
	u.reads("#details", "request, 89.0 ms")
}

func cpuHolders(u user) {
	a := oneGap()
	a.lose(model.Runnable, launcher, span(10*ms, 19*ms), a.stack(20, "main.receive", "main.main")).Holder = 30
	// Two stacks lead to one line, which must be listed once.
	crunch := []model.StackID{
		a.stack(66, "main.crunch", "main.worker", "main.pool"),
		a.stack(66, "main.crunch", "main.worker", "main.otherPool"),
	}
	for i := range int64(16) {
		a.Samples = append(a.Samples, model.Sample{At: 11*ms + i*400*µs, Goroutine: 30 + uint64(i%4), Stack: crunch[i%2]})
	}
	u.open(a.findings(), "#selected=gpu0:10000000")
	u.reads("#details", "runnable 9.00 ms", "waiting for a CPU", "This code had the CPUs", "100.0% main.crunch main.go:66")
	u.click("#sites tbody tr", "runnable main.crunch")
	u.reads("#unmark", "1 gap")
}
