package page

import (
	"time"

	"github.com/gonvtx/gonvtx/internal/testenv/browser"
)

const (
	viewText = `text("#view")`
	// The view's start and length in milliseconds, as a copied link has them.
	viewStart  = `new URLSearchParams(location.hash.slice(1)).get("from") / 1e6`
	viewLength = `new URLSearchParams(location.hash.slice(1)).get("to") / 1e6 - ` + viewStart
)

func tooltip(u user) {
	u.open(pipeline().findings(), between(210*ms, 220*ms))
	u.reads("#gaps tbody tr", "0.2110 s 9.00 ms assist 44%")
	for _, across := range []float64{0.2, 0.6, 0.95} {
		u.Hover(u.inLane("idle", across))
		u.reads("#tip", "Gap of 9.00 ms", "at 0.2110 s", "assist 4.00 ms 44.4%", "previous work matmul", "next work softmax")
	}
	u.Press("-", "-")
	u.reads("#tip", "Gap of 8.00 ms", "at 0.2320 s")

	u.Resize(400, 420, 1)
	for _, across := range []float64{0.01, 0.5, 0.99} {
		u.Hover(u.inLane("main.main", across))
		u.sees(`(b => b.left >= 0 && b.top >= 0 && b.right <= innerWidth && b.bottom <= innerHeight)(box("#tip"))`, "true")
	}
}

func viewInURL(u user) {
	const everything = `[text("#view"), text("#details-title"), text("#unmark"), text("#flame [aria-pressed=true]")].join()`
	u.open(pipeline().findings(), "")
	var steps []string
	for _, step := range [][2]string{{"#longest", ""}, {"#causes button", "assist"}, {"#graph-gpu", ""}} {
		steps = append(steps, u.look(everything))
		u.click(step[0], step[1])
	}
	const last = "18.0 ms from 0.20650 s,Gap of 9.00 ms,50 gaps with assist ✕,GPU time"
	u.sees(everything, last)
	link := u.look("location.href")
	for i := range steps {
		u.Go(-1)
		u.sees(everything, steps[len(steps)-1-i])
	}
	u.Go(1)
	u.sees(everything, steps[1])
	u.Open(link)
	u.sees(everything, last)

	// A drag is one step of the history, however many moves it has.
	u.Mouse(u.inLane("idle", 0.9), u.inLane("idle", 0.6), u.inLane("idle", 0.4))
	u.seesBetween(viewStart, 215.4, 215.6)
	dragged := u.look(everything)
	u.Reload()
	u.sees(everything, dragged)
	u.Go(-1)
	u.sees(everything, last)
}

// A drag is still one step if the hand rests on the way.
func slowDrag(u user) {
	const rest = 400 * time.Millisecond // longer than the pause that ends a turn of the wheel
	for _, lane := range []string{"idle", "whole run"} {
		u.open(pipeline().findings(), between(300*ms, 400*ms))
		start := u.look(viewText)
		u.Dragging(u.inLane(lane, 0.8), func() {
			for _, across := range []float64{0.7, 0.6, 0.5} {
				u.Hover(u.inLane(lane, across))
				time.Sleep(rest)
			}
		})
		u.seesBetween(viewStart, 325, 520)
		u.Go(-1)
		u.sees(viewText, start)
	}
}

func themeIsKept(u user) {
	const background = `getComputedStyle(document.body).backgroundColor`
	u.open(pipeline().findings(), "")
	for range 2 {
		before := u.look(background)
		u.click("#theme", "")
		u.await(background, "another colour", func(got string) bool { return got != before })
		chosen := u.look(background)
		u.Reload()
		u.sees(background, chosen)
	}
}

func overview(u user) {
	u.open(pipeline().findings(), "")
	u.seesBetween(`area(lanePixels("whole run"), "assist") / area(lanePixels("whole run"), "gc_wait")`, 1.3, 1.42) // 200 to 147 ms
	u.Mouse(u.inLane("whole run", 0.2), u.inLane("whole run", 0.4))
	u.sees(`across("#window")`, "2 to 4")
	u.seesBetween(viewLength, 200, 208)
	u.Mouse(u.inLane("whole run", 0.3), u.inLane("whole run", 0.6))
	u.sees(`across("#window")`, "5 to 7")
	u.Mouse(u.inLane("whole run", 0.1))
	u.sees(`across("#window")`, "0 to 2")
}

func mouse(u user) {
	u.open(pipeline().findings(), between(100*ms, 200*ms))
	start := u.look(viewText)
	u.Wheel(u.inLane("idle", 0.5), 0, 60)
	u.seesBetween("scrollY", 1, 200)
	u.sees(viewText, start)

	at := u.inLane("idle", 0.25)
	u.Holding(browser.Control, func() { u.Wheel(at, 0, -100) })
	u.seesBetween(viewLength, 60, 80)
	u.seesBetween(viewStart+"+("+viewLength+")/4", 124.8, 125.2) // what is under the mouse stays there
	u.Wheel(at, 300, 0)
	u.seesBetween(viewStart, 115, 160)

	u.open(pipeline().findings(), between(100*ms, 200*ms))
	from, to := u.inLane("idle", 0.2), u.inLane("idle", 0.5)
	u.Holding(browser.Shift, func() { u.Mouse(from, to) })
	u.seesBetween(viewLength, 29.5, 30.5)
	u.click("#zoom-all", "")
	u.reads("#view", "1.02 s")
}

func keyboard(u user) {
	u.open(pipeline().findings(), between(100*ms, 200*ms))
	u.Press("w")
	u.sees(viewText, "50.0 ms from 0.12500 s")
	u.Press(browser.Right)
	u.sees(viewText, "50.0 ms from 0.13500 s")
	u.Press("0", "n", "n", "n", "p")
	u.reads("#details", "at 0.0220 s")
	u.Press(browser.Escape)
	u.sees(`text("#details")`, "")

	tabTo := func(selector string) {
		u.t.Helper()
		for range 60 {
			if u.Press(browser.TabKey); u.Eval(`return document.activeElement.matches("`+selector+`")`) == "true" {
				return
			}
		}
		u.t.Fatalf("Tab never reaches %s", selector)
	}
	u.Press("0")
	tabTo("#flame-graph")
	u.Press(browser.Down, browser.Right, browser.Down)
	u.reads("#flame-status", "main.decode: 200 ms")
	u.Press(browser.Enter)
	u.reads("#unmark", "50 gaps with main.decode")
	tabTo("#gaps tr")
	u.Press(browser.Down, browser.Down, browser.Up, browser.Enter)
	u.reads("#details", "at 0.0220 s")
}

func touch(u user) {
	u.Resize(400, 800, 2)
	u.open(pipeline().findings(), between(100*ms, 140*ms))
	path := func(across ...float64) (points []browser.Point) {
		for _, a := range across {
			points = append(points, u.inLane("idle", a))
		}
		return points
	}
	u.Touch(path(0.4, 0.35, 0.3), path(0.6, 0.65, 0.7))
	u.seesBetween(viewLength, 19, 21)
	u.seesBetween(viewStart, 109.5, 110.5)
	u.Touch(path(0.8, 0.6, 0.3))
	u.seesBetween(viewStart, 119.3, 120.7)
	u.Touch(path(0.3))
	u.reads("#details", "Gap of 8.00 ms", "at 0.1220 s")
	u.sees(`getComputedStyle(all("#plot")[0]).touchAction`, "pan-y")
}
