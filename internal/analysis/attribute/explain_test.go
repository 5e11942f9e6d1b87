package attribute

import (
	"math/rand/v2"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/modeltest"
)

// Times in these tests are microseconds.
var span, loss = modeltest.Span, modeltest.Loss

func oneGap() *model.Process { return modeltest.OneGap().Process }

func analyze(r *model.Report) *Result {
	return Analyze(r, Options{MinGap: 100_000, Window: interval.Always})
}

func analyzeOne(p *model.Process) *Result {
	return analyze(&model.Report{Processes: []*model.Process{p}, Names: []string{"", "sleep", "cuStreamWaitEvent"}})
}

func TestAttribution(t *testing.T) {
	type causes = map[Cause]int64
	losses := func(list ...model.Loss) func(*model.Process) { return func(p *model.Process) { p.Losses = list } }
	paused := func(pause model.Pause, list ...model.Loss) func(*model.Process) {
		return func(p *model.Process) { p.Pauses, p.Losses = []model.Pause{pause}, list }
	}
	for name, c := range map[string]struct {
		change func(*model.Process)
		want   causes // besides 10 in cuda_api, and the rest running
		gc     int64
	}{
		"a cycle that only overlaps":   {losses(), causes{}, 0},
		"another goroutine's assist":   {losses(loss(2, model.Assist, 1500, 1900, 0)), causes{}, 0},
		"a wait across the GC's start": {losses(loss(1, model.Runnable, 1400, 1700, 0)), causes{Runnable: 100, RunnableGC: 200}, 200},
		"an assist with waits inside": {
			losses(loss(1, model.Assist, 1500, 1900, 0), loss(1, model.ParkedInAssist, 1600, 1700, 0), loss(1, model.Runnable, 1700, 1750, 0)),
			causes{Assist: 350, RunnableGC: 50}, 400,
		},
		"an assist after the launch": {losses(loss(1, model.Assist, 1995, 2000, 0)), causes{}, 0},
		"asleep through a pause":     {paused(model.Pause{Span: span(1200, 1300), Goroutine: 2, Kind: model.PauseGC}, loss(1, model.Blocked, 1100, 1400, 0)), causes{Blocked: 300}, 0},
		"in C through a pause":       {paused(model.Pause{Span: span(1200, 1300), Goroutine: 2, Kind: model.PauseGC}), causes{}, 0},
		"stopped by a GC pause":      {paused(model.Pause{Span: span(1200, 1300), Goroutine: 2, Kind: model.PauseGC}, loss(1, model.Runnable, 1250, 1320, 0)), causes{STW: 50, Runnable: 20}, 50},
		"its own pause":              {paused(model.Pause{Span: span(1200, 1300), Goroutine: 1}), causes{STW: 100}, 0},
		"the profiler's pause":       {paused(model.Pause{Span: span(1200, 1300), Goroutine: 2, Kind: model.PauseProfiler}, loss(1, model.Runnable, 1200, 1300, 0)), causes{Profiler: 100}, 0},
		"a chain of wakers": {
			losses(loss(1, model.Blocked, 1100, 1900, 2), loss(2, model.Sweep, 1050, 1200, 0), loss(2, model.Runnable, 1200, 1300, 0),
				loss(2, model.Blocked, 1500, 1800, 3), loss(3, model.Assist, 1600, 1950, 0)),
			causes{Sweep: 100, Assist: 200, Blocked: 500}, 300,
		},
		"wakers in a circle": {losses(loss(1, model.Blocked, 1100, 1900, 2), loss(2, model.Blocked, 1100, 1900, 1)), causes{Blocked: 800}, 0},
		"merged sweeps, half in the gap": {
			losses(model.Loss{Span: span(800, 1200), Busy: 100e3, Goroutine: 1, Kind: model.Sweep}), causes{Sweep: 50}, 50,
		},
		"a goroutine made for this launch": {func(p *model.Process) {
			p.Moves[1] = model.Move{At: 1989e3, Goroutine: 5, TID: 8, Age: 89e3, Creator: 1}
			p.Losses = []model.Loss{loss(1, model.WaitingForGC, 1500, 1800, 0)}
		}, causes{GCWait: 300, Blocked: 600}, 300},
		"calls and overhead on its old thread, until another takes it": {func(p *model.Process) {
			p.Moves = append(p.Moves, model.Move{At: 1300e3, Goroutine: 2, TID: 7})
			p.Calls = append(p.Calls, model.Call{Span: span(900, 1100), TID: 7}, model.Call{Span: span(1301, 1400), TID: 7})
			p.Overhead = []model.Call{{Span: span(1050, 1080), TID: 7}, {Span: span(1500, 1600), TID: 99}}
		}, causes{CUDAAPI: 70, Profiler: 30}, 0},
		"a capture that began after the move": {func(p *model.Process) {
			p.Moves = []model.Move{{At: 4000e3, Goroutine: 1, TID: 8, Repeated: true}}
		}, causes{}, 0},
		"a capture that ended before the events came": {func(p *model.Process) { p.Decoded[0].Span = span(0, 1500) }, causes{Unknown: 990}, 0},
		"no gc callback": {func(p *model.Process) {
			p.Decoded[0].GC, p.Cycles, p.Losses = false, nil, []model.Loss{loss(1, model.Runnable, 1100, 1200, 0), loss(1, model.Blocked, 1200, 1300, 0)}
		}, causes{Blocked: 100, Unknown: 890}, 0},
		"waits that were summed away": {losses(model.Loss{Span: span(1100, 1300), Busy: 1, HidesCallers: true}), causes{Unknown: 200}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			p := oneGap()
			c.change(p)
			var want Split
			for cause, micros := range c.want {
				want.By[cause] = micros * 1000
			}
			want.By[CUDAAPI] += 10_000
			want.By[Running] = 1000_000 - want.Total()
			if got := analyzeOne(p).Totals; got.By != want.By || got.GC() != c.gc*1000 {
				t.Errorf("got  %v, of which the GC's %d\nwant %v", got.By, got.GC(), want.By)
			}
		})
	}
}

// polling is a process whose launcher asks CUDA something and sleeps, n times in one gap.
func polling(n int64) *model.Process {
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
	if got := analyzeOne(polling(n)).Totals.By; got[Blocked] != 70e3*n || got[CUDAAPI] != 10e3*n+1e3 {
		t.Errorf("got %v, want %d ns blocked and %d in CUDA", got, int64(70e3*n), int64(10e3*n+1e3))
	}
}

// TestCausesAddUp feeds in reports that make no sense, with everything overlapping.
func TestCausesAddUp(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 1))
		some := func(longest int64) interval.Span {
			start := random.Int64N(10e6)
			return interval.Span{Start: start, End: start + random.Int64N(longest)}
		}
		p := &model.Process{Decoded: []model.Decoded{{Span: some(10e6), GC: seed%3 > 0, Sched: true}, {Span: some(10e6), GC: true, Sched: true}}}
		busy := map[uint32][]interval.Span{}
		for i := range uint32(30) {
			w := model.Work{Span: some(300e3), Correlation: i, Device: i % 2, IsMigration: i%7 == 0}
			busy[w.Device] = append(busy[w.Device], w.Span)
			p.Work = append(p.Work, w)
			p.Calls = append(p.Calls, model.Call{Span: some(100e3), Correlation: random.Uint32N(30), TID: i % 4, Name: model.Name(i % 3)})
			p.CCalls = append(p.CCalls, model.CCall{Span: some(400e3), Goroutine: random.Uint64N(2 + seed%3), Stack: model.StackID(i % 5), Count: 1})
			p.Samples = append(p.Samples, model.Sample{At: some(1).Start, Goroutine: random.Uint64N(4), Stack: model.StackID(i % 5), TID: i % 3})
			p.Throttles = append(p.Throttles, model.Throttle{Span: some(2e6), Off: random.Int64N(1e6), On: random.Int64N(1e6), TID: i % 3})
			p.Ranges = append(p.Ranges, model.Range{Span: some(2e6), TID: i % 4})
			p.Moves = append(p.Moves, model.Move{At: some(1).Start, Goroutine: random.Uint64N(4), TID: i % 3, Age: random.Int64N(2) * 1e6, Creator: random.Uint64N(4)})
			p.Pauses = append(p.Pauses, model.Pause{Span: some(100e3), Goroutine: random.Uint64N(4), Kind: model.PauseKind(i % 3)})
			p.Cycles = append(p.Cycles, model.Cycle{Span: some(500e3), Exact: true})
			for range 3 {
				p.Losses = append(p.Losses, model.Loss{
					Span: some(1e6), Busy: random.Int64N(1e6), Goroutine: random.Uint64N(4), Waker: random.Uint64N(4), Reason: 1, Kind: model.LossKind(random.IntN(int(model.LossKinds))),
				})
			}
		}
		result := analyzeOne(p)
		if r := result.Ranges[0]; r.Causes.Total() != r.CPU {
			t.Fatalf("seed %d: the ranges' causes add up to %d, want %d", seed, r.Causes.Total(), r.CPU)
		}
		for _, d := range result.Devices {
			work := interval.Union(busy[d.ID])
			if got := d.Idle() + work.Overlap(d.Span); got != d.Span.Len() {
				t.Fatalf("seed %d: gaps and work add up to %d, want %d", seed, got, d.Span.Len())
			}
			var fromGaps, fromSlices Split
			for i := range d.Slices {
				fromSlices.Add(&d.Slices[i])
			}
			for gap := range d.Gaps {
				fromGaps.Add(&gap.Split)
				for _, piece := range gap.Pieces() {
					if piece.Clip(gap.Span) != piece.Span || piece.Time > piece.Len() {
						t.Fatalf("seed %d: got the piece %+v, want one inside the gap %v", seed, piece, gap.Span)
					}
				}
				for _, ns := range gap.By {
					if ns < 0 || gap.Total() != gap.Len() || gap.GCPauses > gap.By[STW] || work.Overlap(gap.Span) > 0 {
						t.Fatalf("seed %d: %+v", seed, gap)
					}
				}
			}
			if fromGaps != d.Totals || fromSlices != d.Totals {
				t.Fatalf("seed %d: got %v from the gaps and %v from the slices, want %v", seed, fromGaps, fromSlices, d.Totals)
			}
		}
	}
}
