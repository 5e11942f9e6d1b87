package page

import (
	"fmt"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
)

func adviceComesFirst(u user) {
	f := pipeline().findings()
	if len(f.Verdict.Remedies) < 2 {
		u.t.Fatalf("got the advice %v, want at least two", f.Verdict.Remedies)
	}
	first, second := f.Verdict.Remedies[0], f.Verdict.Remedies[1]
	for _, width := range []int{400, 1280} {
		u.Resize(width, 700, 1)
		u.open(f, "")
		u.sees(`text("h1")`, f.Verdict.Lead[0])
		u.reads("header", f.Verdict.Lead[1], "What to do:", first.Step, first.Expect, first.Details, f.Verdict.Details[0])
		u.reads("#table-stages", "main.main", "launches")
		u.seesBetween(`box("#advice p").bottom`, 0, 500)
	}
	u.click("#advice summary", "")
	u.reads("#advice li", second.Step, second.Expect)
}

// twoProcesses is pipeline and a second process, which assists for 30 ms in
// main.decode and sweeps for 10 ms in main.resize. The kernels have long names.
func twoProcesses() *story {
	s := pipeline()
	a := s.process(4194304, 100*ms)
	infer := a.stack(90, "main.rank", "main.main")
	a.launch("matmul", span(10*ms, 11*ms), infer)
	a.launch("softmax", span(61*ms, 62*ms), infer)
	a.Work[0].Device, a.Work[1].Device = 3, 3
	a.lose(model.Assist, launcher, span(12*ms, 42*ms), a.stack(42, "main.decode", "main.produce"))
	resize := a.stack(77, "main.resize", "main.main")
	a.lose(model.Sweep, launcher, span(45*ms, 55*ms), resize)
	a.AllocSites = []model.AllocSite{{At: 60 * ms, Bytes: 64 * mib, Count: 64, Stack: resize}}
	s.Names[s.name("matmul")] = "void_cutlass" + strings.Repeat("_Kernel<gemm>", 60)
	s.Names[s.name("softmax")] = "void at::native::softmax" + strings.Repeat("<float, at::Half, 4>", 20)
	return s
}

func columnWidths(u user) {
	for _, f := range []*analysis.Findings{twoProcesses().findings(), fixture(u.t, "two-processes")} {
		u.open(f, "")
		for _, width := range []int{1280, 1366} {
			u.Resize(width, 768, 1)
			u.sees("innerWidth", fmt.Sprint(width))
			u.reads("#table-devices tbody", "process")
			u.sees(`all("table").length - all("thead").length`, "0") // all of them have columns
			u.sees("squeezed()", "[]")
			u.sees("clipped()", "[]")
		}
	}
}

func processesAreNamed(u user) {
	u.open(twoProcesses().findings(), "")
	u.reads("#advice", "What to do in process 100:")
	u.reads("#table-launches tbody", "100 main.infer", "4194304 main.rank")
	u.reads("#table-allocs tbody", "4194304 main.resize")
	u.reads("#sites tbody", "230 ms assist process 100: 200 ms process 4194304: 30.0 ms main.decode")
	u.reads("#sites tbody", "10.0 ms sweep process 4194304 main.resize")

	u.Hover(u.inFlame(1, 0.5))
	u.reads("#tip", "process 100", "793 ms")
	u.Mouse(u.inFlame(1, 0.98))
	u.reads("#flame-status", "process 4194304: 50.0 ms")
	// Both processes have this function, and only one's gaps are marked.
	u.Mouse(u.inFlame(3, 0.1))
	u.reads("#tip", "main.decode", "process 4194304")
	u.reads("#unmark", "1 gap with main.decode in process 4194304")
}

func zoomButtonsStay(u user) {
	const place = `[box("#zoom-in").left, box("#zoom-in").top]`
	u.Resize(400, 800, 2)
	u.open(pipeline().findings(), "")
	button := u.place(`all("#zoom-in")[0]`, 0.5, 0.5)
	first := u.look(place)
	// The view's length and start are written with more digits as it narrows.
	for _, length := range []string{"510 ms", "255 ms", "128 ms", "63.8 ms", "31.9 ms", "15.9 ms", "7.97 ms"} {
		u.Mouse(button)
		u.reads("#view", length)
		u.sees(place, first)
	}
	u.Eval(`document.querySelector("#causes button").click()`) // a real click would scroll
	u.reads("#unmark", "gaps with")
	u.sees(place, first)
}
