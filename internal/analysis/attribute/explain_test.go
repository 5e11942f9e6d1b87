package attribute

import (
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/modeltest"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// Times in these tests are microseconds.
var span, loss = modeltest.Span, modeltest.Loss

func oneGap() *modeltest.Process { return modeltest.OneGap().Process }

func analyze(r *model.Report) *Result {
	return Analyze(r, Options{MinGap: 100_000, Window: interval.Always})
}

func analyzeOne(p *modeltest.Process) *Result {
	return analyze(&model.Report{Processes: []*model.Process{p.Model()}, Names: []string{"", "sleep", "cuStreamWaitEvent"}})
}

func TestAttribution(t *testing.T) {
	type causes = map[profile.Cause]int64
	losses := func(list ...model.Loss) func(*modeltest.Process) {
		return func(p *modeltest.Process) { p.Losses = list }
	}
	paused := func(pause model.Pause, list ...model.Loss) func(*modeltest.Process) {
		return func(p *modeltest.Process) { p.Pauses, p.Losses = []model.Pause{pause}, list }
	}
	for name, c := range map[string]struct {
		change func(*modeltest.Process)
		want   causes // besides 10 in cuda_api, and the rest running
		gc     int64
	}{
		"a cycle that only overlaps":   {losses(), causes{}, 0},
		"another goroutine's assist":   {losses(loss(2, model.Assist, 1500, 1900, 0)), causes{}, 0},
		"a wait across the GC's start": {losses(loss(1, model.Runnable, 1400, 1700, 0)), causes{profile.Runnable: 100, profile.RunnableGC: 200}, 200},
		"an assist with waits inside": {
			losses(loss(1, model.Assist, 1500, 1900, 0), loss(1, model.ParkedInAssist, 1600, 1700, 0), loss(1, model.Runnable, 1700, 1750, 0)),
			causes{profile.Assist: 350, profile.RunnableGC: 50}, 400,
		},
		"an assist after the launch": {losses(loss(1, model.Assist, 1995, 2000, 0)), causes{}, 0},
		"asleep through a pause":     {paused(model.Pause{Span: span(1200, 1300), Goroutine: 2, Kind: model.PauseGC}, loss(1, model.Blocked, 1100, 1400, 0)), causes{profile.Blocked: 300}, 0},
		"in C through a pause":       {paused(model.Pause{Span: span(1200, 1300), Goroutine: 2, Kind: model.PauseGC}), causes{}, 0},
		"stopped by a GC pause":      {paused(model.Pause{Span: span(1200, 1300), Goroutine: 2, Kind: model.PauseGC}, loss(1, model.Runnable, 1250, 1320, 0)), causes{profile.STW: 50, profile.Runnable: 20}, 50},
		"its own pause":              {paused(model.Pause{Span: span(1200, 1300), Goroutine: 1}), causes{profile.STW: 100}, 0},
		"the profiler's pause":       {paused(model.Pause{Span: span(1200, 1300), Goroutine: 2, Kind: model.PauseProfiler}, loss(1, model.Runnable, 1200, 1300, 0)), causes{profile.Profiler: 100}, 0},
		"a chain of wakers": {
			losses(loss(1, model.Blocked, 1100, 1900, 2), loss(2, model.Sweep, 1050, 1200, 0), loss(2, model.Runnable, 1200, 1300, 0),
				loss(2, model.Blocked, 1500, 1800, 3), loss(3, model.Assist, 1600, 1950, 0)),
			causes{profile.Sweep: 100, profile.Runnable: 100, profile.Assist: 200, profile.Blocked: 400}, 300,
		},
		"merged waits that nest": {
			losses(model.Loss{Span: span(900, 1900), Busy: 700e3, Goroutine: 1, Kind: model.Assist},
				model.Loss{Span: span(910, 920), Busy: 5e3, Goroutine: 1, Kind: model.Assist},
				model.Loss{Span: span(930, 940), Busy: 5e3, Goroutine: 1, Kind: model.Assist}),
			causes{profile.Assist: 630}, 630,
		},
		"wakers in a circle": {losses(loss(1, model.Blocked, 1100, 1900, 2), loss(2, model.Blocked, 1100, 1900, 1)), causes{profile.Blocked: 800}, 0},
		"merged sweeps, half in the gap": {
			losses(model.Loss{Span: span(800, 1200), Busy: 100e3, Goroutine: 1, Kind: model.Sweep}), causes{profile.Sweep: 50}, 50,
		},
		"a goroutine made for this launch": {func(p *modeltest.Process) {
			p.Moves[1] = model.Move{At: 1989e3, Goroutine: 5, TID: 8, Age: 89e3, Creator: 1}
			p.Losses = []model.Loss{loss(1, model.WaitingForGC, 1500, 1800, 0)}
		}, causes{profile.GCWait: 300, profile.Blocked: 600}, 300},
		"calls and overhead on its old thread, until another takes it": {func(p *modeltest.Process) {
			p.Moves = append(p.Moves, model.Move{At: 1300e3, Goroutine: 2, TID: 7})
			p.Calls = append(p.Calls, model.Call{Span: span(900, 1100), TID: 7}, model.Call{Span: span(1301, 1400), TID: 7})
			p.Overhead = []model.Call{{Span: span(1050, 1080), TID: 7}, {Span: span(1500, 1600), TID: 99}}
		}, causes{profile.CUDAAPI: 70, profile.Profiler: 30}, 0},
		"a capture that began after the move": {func(p *modeltest.Process) {
			p.Moves = []model.Move{{At: 4000e3, Goroutine: 1, TID: 8, Repeated: true}}
		}, causes{}, 0},
		"a capture that ended before the events came": {func(p *modeltest.Process) { p.Decoded[0].Span = span(0, 1500) }, causes{profile.Unknown: 990}, 0},
		"no gc callback": {func(p *modeltest.Process) {
			p.Decoded[0].GC, p.Cycles, p.Losses = false, nil, []model.Loss{loss(1, model.Runnable, 1100, 1200, 0), loss(1, model.Blocked, 1200, 1300, 0)}
		}, causes{profile.Blocked: 100, profile.Unknown: 890}, 0},
		"waits that were summed away": {losses(model.Loss{Span: span(1100, 1300), Busy: 1, HidesCallers: true}), causes{profile.Unknown: 200}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			p := oneGap()
			c.change(p)
			var want profile.Split
			for cause, micros := range c.want {
				want.By[cause] = micros * 1000
			}
			want.By[profile.CUDAAPI] += 10_000
			want.By[profile.Running] = 1000_000 - want.Total()
			if got := analyzeOne(p).Profile.Of(profile.Gap).Split(); got.By != want.By || got.GC() != c.gc*1000 {
				t.Errorf("got  %v, of which the GC's %d\nwant %v", got.By, got.GC(), want.By)
			}
		})
	}
}

// polling is a process whose launcher asks CUDA something and sleeps, n times in one gap.
func polling(n int64) *modeltest.Process {
	p := oneGap()
	end := 2000 + 100*n
	p.Work[1].Span, p.Calls[1].Span, p.Decoded[0].Span = span(end, end+1), span(end-1, end), span(0, end+1)
	for at := int64(1990); at < end-10; at += 100 {
		p.Calls = append(p.Calls, model.Call{Span: span(at, at+10), TID: 8})
		p.Losses = append(p.Losses, loss(1, model.Blocked, at+20, at+90, 0))
	}
	return p
}

func TestLongGapFullOfEvents(t *testing.T) {
	const n = 300_000
	if got := analyzeOne(polling(n)).Profile.Of(profile.Gap).Split().By; got[profile.Blocked] != 70e3*n || got[profile.CUDAAPI] != 10e3*n+1e3 {
		t.Errorf("got %v, want %d ns blocked and %d in CUDA", got, int64(70e3*n), int64(10e3*n+1e3))
	}
}
