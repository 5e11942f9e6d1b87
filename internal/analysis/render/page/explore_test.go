package page

import (
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/testenv/browser"
)

func flameGraph(u user) {
	u.open(pipeline().findings(), "")
	u.Hover(u.inFlame(0, 0.5))
	u.reads("#tip", "all idle time", "793 ms")
	u.Hover(u.inFlame(2, 0.9))
	u.reads("#tip", "main.decode", "200 ms, 25.2%")
	u.Hover(u.inFlame(3, 0.9))
	u.reads("#tip", "assist at main.go:42")
	const flame = `pixels(all("#flame canvas")[0])`
	u.seesBetween(`area(`+flame+`, "assist") / area(`+flame+`, "gc_wait")`, 1.25, 1.5) // 200 to 147 ms, less the labels

	// It follows the view, to the nanosecond.
	u.open(pipeline().findings(), between(600*ms, 623*ms))
	u.Hover(u.inFlame(0, 0.5))
	u.reads("#tip", "17.0 ms")
	u.sees(`area(`+flame+`, "assist")`, "0")
	u.Press("-")
	u.reads("#tip", "36.0 ms")

	u.click("#graph-gpu", "")
	u.Hover(u.inFlame(2, 0.5))
	u.reads("#tip", "main.infer", "10.0 ms, 100.0% of all GPU time")
	u.Mouse(u.inFlame(3, 0.1))
	u.reads("#gaps h2", "50 gaps before softmax")
}

// sampledPipeline has CPU samples in the launcher's running time: three in main.augment for each in main.shuffle.
func sampledPipeline() *story {
	s := pipeline()
	a := actor{s.processes[0], s}
	often, seldom := a.stack(70, "main.augment", "main.main"), a.stack(80, "main.shuffle", "main.main")
	for i := range int64(20) {
		a.Samples = append(a.Samples, model.Sample{At: (607 + 10*i) * ms, Goroutine: launcher, Stack: []model.StackID{often, often, often, seldom}[i%4]})
	}
	return s
}

func sampledCode(u user) {
	u.open(sampledPipeline().findings(), "#selected=gpu0:602000000")
	u.reads("#details", "running 5.00 ms", "samples of all such gaps", "75.0% main.augment main.go:70", "25.0% main.shuffle main.go:80")
	u.reads("#sites", "221 ms running main.augment (main.go:70)")
	u.Hover(u.inFlame(2, 0.1))
	u.reads("#tip", "main.augment", "221 ms")
}

func marks(u user) {
	// The tenths of a canvas that have a mark along their top.
	const marked = `(c => [...new Set(pixels(c, 0, 0, c.width, 1).flatMap((name, x) => name === "highlight" ? Math.floor(10 * x / c.width) : []))].join(""))`
	const inLane, inOverview = marked + `(lane("idle").querySelector("canvas"))`, marked + `(all("#overview canvas")[0])`
	u.open(pipeline().findings(), between(10*ms, 1010*ms))
	u.sees(inLane, "")
	u.click("#causes button", "gc_wait")
	u.sees(inLane, "56789")
	u.sees(inOverview, "56789")
	u.sees(`["gc_wait", "assist"].map(name => area(lanePixels("idle"), name) > 0)`, "[true,false]")
	u.reads("#gaps", "49 gaps with gc_wait", "0.5120 s")

	u.Mouse(u.inFlame(2, 0.9))
	u.reads("#unmark", "50 gaps with main.decode")
	u.sees(inLane, "01234")
	u.Hover(u.inFlame(3, 0.1))
	u.reads("#tip", "assist") // the frame now fills the width
	u.click("#unmark", "")
	u.sees(inLane, "")

	u.click("#sites tbody tr", "gc_wait main.checkpoint")
	u.reads("#unmark", "49 gaps with gc_wait at main.checkpoint")
	u.Press("n")
	u.reads("#details", "at 0.5120 s")
}

func allGaps(u user) {
	u.open(pipeline().findings(), "")
	u.reads("#gaps", "99 gaps", "of 10", "0.2110 s 9.00 ms assist 44% main.decode (main.go:42) matmul softmax step")
	// All but one are equally long, and each must still come up exactly once.
	u.sees(`(async seen => {
		for (let page = 0; page < 10; page++, all("#later-page")[0].click(), await frames()) seen.push(...all("#gaps td:first-child").map(tidy));
		return [seen.length, new Set(seen).size];
	})([])`, "[99,99]")
	u.click("#by-time", "")
	u.reads("#gaps tbody", "0.0120 s", "0.0220 s")
	u.click("#gap-page", "")
	u.Holding(browser.Control, func() { u.Press("a") })
	u.Press("1", "0", browser.Enter)
	u.click("#gaps tbody tr:last-child", "")
	u.reads("#details", "at 0.9920 s")
	u.seesBetween(`box("#highlight").top`, 0, 900)
}

func ranges(u user) {
	u.open(pipeline().findings(), "")
	u.reads("#ranges tbody", "step 100 901 ms 9.00 ms 9.50 ms running 44%", "9.50 ms")
	u.click("#ranges button", "9.50 ms")
	u.reads("#details", "step, 9.50 ms", "at 0.3100 s", "assist 4.00 ms", "main.receive main.go:20")
	u.sees(`tidy(all(".lane").find(e => e.getBoundingClientRect().bottom > box("#outline").top))`, "your ranges")
}

// requests is a server, with no gaps, and more requests and goroutines at once than there is room for.
func requests() *story {
	s := newStory()
	a := s.process(100, 200*ms)
	handle := a.stack(9, "main.handle")
	for g := range int64(40) {
		a.Ranges = append(a.Ranges, model.Range{Span: span(g*ms, (50+2*g)*ms), Name: s.name("request"), Goroutine: uint64(100 + g)})
		a.lose(model.Assist, uint64(100+g), span(45*ms, (46+g)*ms), handle)
	}
	return s
}

func server(u user) {
	u.open(requests().findings(), "")
	u.sees(`all("#flame, #gaps, #longest").length`, "0")
	u.sees(`all(".lane.ranges").length`, "3")
	u.reads(".lane.ranges", "your ranges (3 of 40)")
	u.click("#slowest", "")
	u.reads("#details", "request, 89.0 ms", "assist 40.0 ms", "main.handle (goroutine 139) was made to help the GC mark", "main.go:9")
	u.sees(`all(".lane.ranges").length`, "4")
	u.click("#more-lanes", "")
	u.click("#more-lanes", "")
	u.sees(`all(".lane.ranges").length`, "40")
}
