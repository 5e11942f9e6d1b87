package summary

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// Times in these tests are microseconds.
func span(start, end int64) interval.Span { return interval.Span{Start: start * 1000, End: end * 1000} }

func loss(goroutine uint64, kind model.LossKind, start, end int64, waker uint64) model.Loss {
	return model.Loss{Span: span(start, end), Busy: (end - start) * 1000, Goroutine: goroutine, Kind: kind, Waker: waker}
}

// oneGap is a process whose goroutine 1 ends a gap from 1000 to 2000 with a
// launch from 1990 to 1995. A cycle marks from 1500 on.
func oneGap() *model.Process {
	return &model.Process{
		Traced: true, UsesUs: true, Shutdown: true,
		Work:    []model.Work{{Span: span(100, 1000), Correlation: 1}, {Span: span(2000, 2100), Correlation: 2}},
		Calls:   []model.Call{{Span: span(90, 95), Correlation: 1, TID: 7}, {Span: span(1990, 1995), Correlation: 2, TID: 8}},
		Moves:   []model.Move{{At: 80e3, Goroutine: 1, TID: 7}, {At: 1989e3, Goroutine: 1, TID: 8}},
		Cycles:  []model.Cycle{{Span: span(1500, 3000), Exact: true}},
		Decoded: []model.Decoded{{Span: span(0, 5000), GC: true, Sched: true}},
	}
}

func analyzeOne(p *model.Process) *Findings {
	return Analyze(&model.Report{Processes: []*model.Process{p}, Names: []string{"", "a", "b"}}, Options{MinGap: DefaultMinGap})
}

func TestAttribution(t *testing.T) {
	type causes = map[attribute.Cause]int64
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
		"a wait across the GC's start": {losses(loss(1, model.Runnable, 1400, 1700, 0)), causes{attribute.Runnable: 100, attribute.RunnableGC: 200}, 200},
		"an assist with waits inside": {
			losses(loss(1, model.Assist, 1500, 1900, 0), loss(1, model.ParkedInAssist, 1600, 1700, 0), loss(1, model.Runnable, 1700, 1750, 0)),
			causes{attribute.Assist: 350, attribute.RunnableGC: 50}, 400,
		},
		"an assist after the launch": {losses(loss(1, model.Assist, 1995, 2000, 0)), causes{}, 0},
		"asleep through a pause":     {paused(model.Pause{Span: span(1200, 1300), Goroutine: 2, Kind: model.PauseGC}, loss(1, model.Blocked, 1100, 1400, 0)), causes{attribute.Blocked: 300}, 0},
		"in C through a pause":       {paused(model.Pause{Span: span(1200, 1300), Goroutine: 2, Kind: model.PauseGC}), causes{}, 0},
		"stopped by a GC pause":      {paused(model.Pause{Span: span(1200, 1300), Goroutine: 2, Kind: model.PauseGC}, loss(1, model.Runnable, 1250, 1320, 0)), causes{attribute.STW: 50, attribute.Runnable: 20}, 50},
		"its own pause":              {paused(model.Pause{Span: span(1200, 1300), Goroutine: 1}), causes{attribute.STW: 100}, 0},
		"the profiler's pause":       {paused(model.Pause{Span: span(1200, 1300), Goroutine: 2, Kind: model.PauseProfiler}, loss(1, model.Runnable, 1200, 1300, 0)), causes{attribute.Profiler: 100}, 0},
		"a chain of wakers": {
			losses(loss(1, model.Blocked, 1100, 1900, 2), loss(2, model.Sweep, 1050, 1200, 0), loss(2, model.Runnable, 1200, 1300, 0),
				loss(2, model.Blocked, 1500, 1800, 3), loss(3, model.Assist, 1600, 1950, 0)),
			causes{attribute.Sweep: 100, attribute.Assist: 200, attribute.Blocked: 500}, 300,
		},
		"wakers in a circle": {losses(loss(1, model.Blocked, 1100, 1900, 2), loss(2, model.Blocked, 1100, 1900, 1)), causes{attribute.Blocked: 800}, 0},
		"merged sweeps, half in the gap": {
			losses(model.Loss{Span: span(800, 1200), Busy: 100e3, Goroutine: 1, Kind: model.Sweep}), causes{attribute.Sweep: 50}, 50,
		},
		"a goroutine made for this launch": {func(p *model.Process) {
			p.Moves[1] = model.Move{At: 1989e3, Goroutine: 5, TID: 8, Age: 89e3, Creator: 1}
			p.Losses = []model.Loss{loss(1, model.WaitingForGC, 1500, 1800, 0)}
		}, causes{attribute.GCWait: 300, attribute.Blocked: 600}, 300},
		"calls and overhead on its old thread, until another takes it": {func(p *model.Process) {
			p.Moves = append(p.Moves, model.Move{At: 1300e3, Goroutine: 2, TID: 7})
			p.Calls = append(p.Calls, model.Call{Span: span(900, 1100), TID: 7}, model.Call{Span: span(1301, 1400), TID: 7})
			p.Overhead = []model.Call{{Span: span(1050, 1080), TID: 7}, {Span: span(1500, 1600), TID: 99}}
		}, causes{attribute.CUDAAPI: 70, attribute.Profiler: 30}, 0},
		"a capture that began after the move": {func(p *model.Process) {
			p.Moves = []model.Move{{At: 4000e3, Goroutine: 1, TID: 8, Repeated: true}}
		}, causes{}, 0},
		"a capture that ended before the events came": {func(p *model.Process) { p.Decoded[0].Span = span(0, 1500) }, causes{attribute.Unknown: 990}, 0},
		"no gc callback": {func(p *model.Process) {
			p.Decoded[0].GC, p.Cycles, p.Losses = false, nil, []model.Loss{loss(1, model.Runnable, 1100, 1200, 0), loss(1, model.Blocked, 1200, 1300, 0)}
		}, causes{attribute.Blocked: 100, attribute.Unknown: 890}, 0},
		"waits that were summed away": {losses(model.Loss{Span: span(1100, 1300), Busy: 1, HidesCallers: true}), causes{attribute.Unknown: 200}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			p := oneGap()
			c.change(p)
			var want attribute.Split
			for cause, micros := range c.want {
				want.By[cause] = micros * 1000
			}
			want.By[attribute.CUDAAPI] += 10_000
			want.By[attribute.Running] = 1000_000 - want.Total()
			if got := analyzeOne(p).Totals; got.By != want.By || got.GC() != c.gc*1000 {
				t.Errorf("got  %v, of which the GC's %d\nwant %v", got.By, got.GC(), want.By)
			}
		})
	}
}

func TestRangesAndShortKernels(t *testing.T) {
	p := oneGap()
	p.Work[0].Span, p.Work[0].IsKernel = span(995, 1000), true
	// The outer range starts on one thread, and its goroutine launches on two.
	p.Ranges = []model.Range{{Span: span(85, 1999), Name: 1, TID: 7}, {Span: span(1100, 1900), Name: 2, TID: 7}}
	f := analyzeOne(p)
	if a, b := f.Ranges[0], f.Ranges[1]; [...]int64{a.CPU, a.GPU, int64(a.Launches), b.CPU, b.GPU} != [...]int64{1914e3, 105e3, 2, 800e3, 0} {
		t.Errorf("ranges: %+v", f.Ranges)
	}
	if f.Worst[0].Range != 2 || !strings.Contains(strings.Join(f.Notes, ""), "Kernels are very short") {
		t.Errorf("enclosing range %d, notes %q", f.Worst[0].Range, f.Notes)
	}
}

// A device can be idle most of the time in gaps that are too short to be explained.
func TestVerdictCountsShortGaps(t *testing.T) {
	for kernels, want := range map[int64]string{
		0:   "idle for 50.0% of 2.00 ms, most of all",
		5:   "idle for 58.0% of 2.50 ms, most of all",
		180: "idle for 86.0% of 20.0 ms, mostly in gaps under 100 µs",
	} {
		p := oneGap()
		for i := range kernels {
			p.Work = append(p.Work, model.Work{Span: span(2190+100*i, 2200+100*i)})
		}
		if got := analyzeOne(p).Verdict; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}

func TestVerdictByGoroutine(t *testing.T) {
	p := oneGap()
	p.Work, p.Losses = nil, []model.Loss{
		loss(0, model.Runnable, 0, 900, 0), loss(1, model.BehindProfiler, 0, 800, 0), loss(1, model.Blocked, 800, 1500, 0), loss(2, model.Assist, 0, 300, 0),
	}
	if got := analyzeOne(p).Verdict; !strings.Contains(got, "goroutine 2 lost the most to the runtime: 300 µs") {
		t.Error(got)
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
	if got := analyzeOne(polling(n)).Totals.By; got[attribute.Blocked] != 70e3*n || got[attribute.CUDAAPI] != 10e3*n+1e3 {
		t.Error(got)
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
			w := model.Work{Span: some(300e3), Correlation: i, Device: i % 2}
			busy[w.Device] = append(busy[w.Device], w.Span)
			p.Work = append(p.Work, w)
			p.Calls = append(p.Calls, model.Call{Span: some(100e3), Correlation: random.Uint32N(30), TID: i % 3})
			p.Moves = append(p.Moves, model.Move{At: some(1).Start, Goroutine: random.Uint64N(4), TID: i % 3, Age: random.Int64N(2) * 1e6, Creator: random.Uint64N(4)})
			p.Pauses = append(p.Pauses, model.Pause{Span: some(100e3), Goroutine: random.Uint64N(4), Kind: model.PauseKind(i % 3)})
			p.Cycles = append(p.Cycles, model.Cycle{Span: some(500e3), Exact: true})
			for range 3 {
				p.Losses = append(p.Losses, model.Loss{
					Span: some(1e6), Busy: random.Int64N(1e6), Goroutine: random.Uint64N(4), Waker: random.Uint64N(4), Kind: model.LossKind(random.IntN(int(model.LossKinds))),
				})
			}
		}
		for _, d := range analyzeOne(p).Devices {
			work := interval.Union(busy[d.ID])
			if d.Totals.Total()+d.ShortGaps+work.Len() != d.Span.Len() {
				t.Fatalf("seed %d: gaps and work do not fill the device's time", seed)
			}
			for gap := range d.Gaps {
				for _, ns := range gap.By {
					if ns < 0 || gap.Total() != gap.Len() || gap.GCPauses > gap.By[attribute.STW] || work.Overlap(gap.Span) > 0 {
						t.Fatalf("seed %d: %+v", seed, gap)
					}
				}
			}
		}
	}
}
