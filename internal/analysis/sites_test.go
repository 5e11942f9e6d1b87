package analysis

import (
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/modeltest"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

func TestCalleeAndCaller(t *testing.T) {
	const loop, save = "example.com/train.(*Loop).Run", "example.com/checkpoints.(*Handler).Save"
	for name, c := range map[string]struct {
		stack          []string
		callee, caller string
	}{
		"the way into a standard package": {
			[]string{"compress/flate.(*compressor).findMatch", "compress/flate.(*Writer).Write", "compress/gzip.(*Writer).Write", "main.save"},
			"compress/gzip.(*Writer).Write", "",
		},
		"what a framework's loop was doing": {
			[]string{"compress/gzip.(*Writer).Write", save, "example.com/checkpoints.(*Handler).OnStep", "example.com/train.hook", loop, "main.main"},
			save, "",
		},
		"the loop itself":     {[]string{"example.com/train.check", loop, "main.main"}, loop, ""},
		"only the runtime":    {[]string{"runtime.mallocgc", "main.decode"}, "", ""},
		"past a method value": {[]string{"app/image.scale", "app/pool.(*Pool).run-fm", "main.step", "main.main"}, "", "main.step"},
		"past an interpreter": {
			[]string{"app/engine.Save", "reflect.Value.call", "reflect.Value.Call", "app/script.(*call).run", "app/script.Block", "main.runFile", "main.main"},
			"", "main.runFile",
		},
	} {
		r := modeltest.OneGap()
		r.CallC(1, 1989, 1996, "example.com/train.Execute", loop, "main.main")
		r.Lose(1, model.Assist, 1000, 1989, c.stack...)
		s := Analyze(r.Model(), Options{}).Of(profile.Gap).Main()
		if profile.FunctionOf(s.Callee) != c.callee || profile.FunctionOf(s.Caller) != c.caller {
			t.Errorf("%s: got the callee %q and the caller %q, want %q and %q", name, profile.FunctionOf(s.Callee), profile.FunctionOf(s.Caller), c.callee, c.caller)
		}
	}
}

func TestEachLineHasItsOwnTime(t *testing.T) {
	r := modeltest.OneGap()
	r.Lose(1, model.Assist, 1000, 1600, "main.decode")
	other := r.Lose(1, model.Assist, 1600, 1990, "main.decode")
	frame := *r.Stacks[other.Stack][0]
	frame.Line -= 4
	r.Stacks[other.Stack][0] = &frame
	sites := Analyze(r.Model(), Options{}).Of(profile.Gap)
	if lines := sites.ByLine(); lines[0].Time() != 600e3 || lines[1].Time() != 390e3 || sites.ByFunction()[0].Time() != 990e3 {
		t.Errorf("got %+v, want 600 µs at one line and 390 µs at the other", lines)
	}
}

// steps is 100 kernels of 1 ms, with 200 µs lost in each between them, and 300 ms in first after the first.
func steps(first, each string) *Findings {
	r := modeltest.OneGap()
	r.Work, r.Calls, r.Cycles, r.Moves = nil, nil, nil, r.Moves[:1]
	at := int64(100)
	for i := range uint32(100) {
		r.Calls = append(r.Calls, model.Call{Span: span(at-1, at), Correlation: i + 1, TID: 7})
		r.Work = append(r.Work, model.Work{Span: span(at, at+1000), Correlation: i + 1})
		length, function := int64(200), each
		if i == 0 {
			length, function = 300_000, first
		}
		r.CallC(1, at+1000, at+1000+length-1, function, "main.main")
		at += 1000 + length
	}
	r.Decoded[0].Span = span(0, at)
	return Analyze(r.Model(), Options{MinGap: DefaultMinGap})
}

func TestStartUpIsApart(t *testing.T) {
	f := steps("main.compile", "main.decode")
	gaps := f.Of(profile.Gap)
	startUp, steady := gaps.Where(profile.During(profile.StartUp)), gaps.Where(profile.During(profile.Steady))
	if startUp.Main().Function() != "main.compile" || steady.Main().Function() != "main.decode" {
		t.Errorf("got %q, want main.compile as start-up and main.decode after it", f.Verdict)
	}
}

func TestAdviceIsForTheIdleGPU(t *testing.T) {
	r := modeltest.OneGap()
	r.Lose(1, model.Assist, 1000, 1001, "main.decode")
	idle := modeltest.OneGap().Process
	idle.PID, idle.Work[0].Device, idle.Work[1].Device = 2, 1, 1
	idle.Work[0].End = 101e3
	r.Others = append(r.Others, idle)
	f := Analyze(r.Model(), Options{MinGap: DefaultMinGap})
	if f.Stalled().PID != 2 || len(f.Verdict.Remedies) == 0 || f.Of(profile.Gap).Split().By[profile.Assist] != 1000 {
		t.Errorf("got the advice %v for process %d, want some for process 2", f.Verdict.Remedies, f.Stalled().PID)
	}
}

func TestWorkBetweenNamedRangesOutweighsTheGCInsideThem(t *testing.T) {
	for between, want := range map[model.LossKind]bool{model.Blocked: true, model.Runnable: false} {
		r := modeltest.OneGap()
		r.Work, r.Cycles = nil, nil
		for i := range int64(10) {
			r.Ranges = append(r.Ranges, model.Range{Span: span(400*i, 400*i+100), Name: r.Name("step"), Goroutine: 1})
			r.Lose(1, model.Assist, 400*i, 400*i+50, "main.step")
			r.Lose(1, between, 400*i+100, 400*i+400, "main.prepare")
		}
		if f := Analyze(r.Model(), Options{Between: "step"}); f.IsAboutFocus != want {
			t.Errorf("got %q; want it to be about the inside of the ranges: %v", f.Verdict, want)
		}
	}
}

func TestAClientsOwnGoroutineWorksForItsCaller(t *testing.T) {
	r := modeltest.OneGap()
	r.Births = []model.Birth{{Goroutine: 2, Creator: 1}}
	r.Lose(1, model.Blocked, 1000, 1990, "runtime.selectgo", "net/http.(*Client).Get", "main.fetch", "main.main").Waker = 2
	r.Lose(2, model.Blocked, 1000, 1990, "net.(*conn).Read", "net/http.(*persistConn).readLoop").Reason = r.Name("network")
	s := Analyze(r.Model(), Options{}).Of(profile.Gap).Main()
	if s.Function() != "main.fetch" || profile.FunctionOf(s.Callee) != "net/http.(*Client).Get" || s.Outside != profile.OnNetwork {
		t.Errorf("got %s, want main.fetch, waiting for the network in Get", s.Where())
	}
}
