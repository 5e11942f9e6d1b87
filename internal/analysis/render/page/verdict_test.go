package page

import (
	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/testenv/browser"
)

// In these visits, what the script shows must not contradict the text.

// Most samples of the run are in main.augment, but those of its longest gap are in main.save.
func gapHasOwnSamples(u user) {
	a := newStory().process(100, 500*ms)
	augment, save := a.stack(70, "main.augment", "main.main"), a.stack(80, "main.save", "main.main")
	for step := range int64(41) {
		a.launch("matmul", span((10+10*step)*ms, (11+10*step)*ms), 0)
		a.Samples = append(a.Samples, model.Sample{At: (5 + 10*step) * ms, Goroutine: launcher, Stack: augment})
	}
	a.launch("matmul", span(460*ms, 461*ms), 0)
	for i := range int64(5) {
		a.Samples = append(a.Samples, model.Sample{At: (415 + 10*i) * ms, Goroutine: launcher, Stack: save})
	}
	u.open(a.findings(), "")
	u.reads("#sites tbody", "main.augment", "main.save")
	u.reads("#gaps tbody tr:first-child", "49.0 ms", "main.save (main.go:80)")
	u.click("#longest", "")
	u.reads("#details", "main line main.save (main.go:80)", "100.0% main.save main.go:80")
}

// An HTTP client's own goroutine waits for the network, and the user can edit only the call.
func libraryWorksForCaller(u user) {
	a := oneGap()
	const reader = 13
	call := a.stack(14, "net/http.(*persistConn).roundTrip", "net/http.Get", "main.fetch", "main.main")
	read := a.stack(9, "net.(*conn).Read", "net/http.(*persistConn).readLoop")
	wait := a.lose(model.Blocked, launcher, span(10*ms, 19*ms), call)
	wait.Waker, wait.WakerStack, wait.Reason = reader, a.stack(30, "net/http.(*persistConn).readLoop"), a.name("select")
	a.lose(model.Blocked, reader, span(10*ms, 19*ms), read).Reason = a.name("network")
	u.open(a.findings(), "#selected=gpu0:10000000")
	u.reads("#details", "main line main.fetch", "main.main (goroutine 1) was waiting for the network. main.fetch main.go:1")
	u.sees(`all("#details .chain").length`, "0")
	u.click("#sites tbody tr", "9.00 ms blocked main.fetch")
	u.reads("#unmark", "1 gap with blocked at main.fetch")
}

// The program loads for 900 ms, and then keeps the GPU busy for 100.
func slowStart(u user) {
	a := newStory().process(100, 1000*ms)
	a.lose(model.Blocked, launcher, span(0, 899*ms), a.stack(5, "main.load", "main.main"))
	infer := a.stack(12, "main.infer", "main.main")
	for step := range int64(50) {
		a.launch("matmul", span((900+2*step)*ms, (902+2*step)*ms-10*µs), infer)
	}
	u.open(a.findings(), "")
	u.reads("h1", "Start-up took")
	u.reads("#table-causes", "Start-up by cause", "blocked 899 ms")
	u.reads("#table-sites", "899 ms blocked main.load")
	u.sees(`stretches("start-up")`, "range 9, nothing 10")
	u.Hover(u.inLane("start-up", 0.2))
	u.reads("#tip", "The verdict is about this time")
}

// Both processes are idle at once, and each counts the other's work in its gaps.
func sharedGPU(u user) {
	f := fixture(u.t, "two-processes")
	idleOf := func(d *profile.Device) string { return words.Duration(f.Idle().Where(d.Has).Time()) + " in view" }
	if len(f.Devices) != 2 || f.Stalled() != f.Devices[1] {
		u.t.Fatal("the second of two devices should be the stalled one")
	}
	u.open(f, "")
	u.sees(`text("#idle-in-view")`, idleOf(f.Devices[1]))
	u.reads("#causes", "other_process", "not idle")
	u.Eval(`document.querySelector("#device").focus()`)
	u.Press(browser.Up)
	u.sees(`text("#idle-in-view")`, idleOf(f.Devices[0]))
}

func rangesAreNoGPU(u user) {
	a := newStory().process(100, 30*ms)
	for _, start := range []int64{9 * ms, 20 * ms} {
		a.Ranges = append(a.Ranges, model.Range{Span: span(start, start+ms), Name: a.name("encode"), Goroutine: launcher})
	}
	u.open(analysis.Analyze(a.model(), analysis.Options{MinGap: analysis.DefaultMinGap, Between: "encode"}), "#selected=gpu0:10000000&graph=gpu")
	u.reads("#legend", "Why the device was idle", `ranges named "encode"`)
	u.reads("#details", "Gap of 10.0 ms")
	u.sees(`text("#timeline, aside, #flame, #gaps").includes("GPU")`, "false")
}
