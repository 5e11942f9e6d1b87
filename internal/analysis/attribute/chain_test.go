package attribute

import (
	"fmt"
	"slices"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/modeltest"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// sample adds count CPU samples of a goroutine, evenly from start to end.
func sample(r *modeltest.Run, goroutine uint64, start, end, count int64, functions ...string) {
	stack := r.Stack(functions...)
	for i := range count {
		r.Samples = append(r.Samples, model.Sample{At: 1000*start + 1000*(end-start)*i/count, Goroutine: goroutine, Stack: stack})
	}
}

// wait adds a solid wait at a stack, which a waker ends at another, or a timer if the waker is 0.
func wait(r *modeltest.Run, goroutine uint64, start, end int64, reason string, at model.StackID, waker uint64, from model.StackID) {
	l := loss(goroutine, model.Blocked, start, end, waker)
	l.Reason, l.Stack, l.WakerStack, l.IsTimer = r.Name(reason), at, from, waker == 0
	r.Losses = append(r.Losses, l)
}

func TestChains(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*modeltest.Run)
		want   string
	}{
		"a pipeline of any depth": {func(r *modeltest.Run) {
			stage := r.Stack("main.stage")
			for g := range uint64(500) {
				wait(r, g+1, 1000, 1990, "chan receive", stage, g+2, stage)
			}
			sample(r, 501, 1000, 1990, 5, "main.decode")
		}, "running main.decode 990"},
		"a worker that its waiter started, through another": {func(r *modeltest.Run) {
			wait(r, 1, 1000, 1990, "sync", r.Stack("main.main"), 3, 0)
			r.Births = []model.Birth{{At: 1400e3, Goroutine: 3, Creator: 2}}
			sample(r, 2, 1000, 1990, 10, "main.plan")
			sample(r, 3, 1400, 1990, 5, "main.solve")
		}, "running main.plan 400, running main.solve 590"},
		"a lock that a brief holder hands over": {func(r *modeltest.Run) {
			lock := func(in string) model.StackID { return r.Stack("sync.(*Mutex).Lock", in) }
			count, reload := r.Stack("sync.(*Mutex).Unlock", "main.count"), r.Stack("sync.(*Mutex).Unlock", "main.reload")
			wait(r, 1, 1000, 1990, "sync", lock("main.main"), 2, count)
			// The brief holder was asleep at first, and then took the lock without having to wait.
			wait(r, 2, 900, 1900, "sleep", r.Stack("main.every"), 0, 0)
			wait(r, 4, 950, 1900, "sync", lock("main.count"), 3, reload)
			wait(r, 4, 100, 200, "sync", lock("main.count"), 2, count)
			wait(r, 3, 900, 1900, "sleep", r.Stack("main.reload"), 0, 0)
		}, "blocked main.reload 900, running 90"},
		"a batch that a timer sends": {func(r *modeltest.Run) {
			collect := r.Stack("main.collect")
			wait(r, 1, 1000, 1990, "chan receive", r.Stack("main.work"), 2, collect)
			wait(r, 2, 1000, 1600, "select", collect, 3, 0)
			wait(r, 2, 1600, 1990, "select", collect, 0, 0)
			sample(r, 3, 1000, 1600, 5, "main.handle")
		}, "blocked main.collect 990"},
		"a ticker that only interrupts a wait for input": {func(r *modeltest.Run) {
			poll := r.Stack("main.poll")
			wait(r, 1, 1000, 1600, "select", poll, 0, 0)
			wait(r, 1, 1600, 1990, "select", poll, 3, 0)
			sample(r, 3, 1000, 1990, 5, "main.decode")
		}, "running main.decode 990"},
		"an iterator, whose short waits are merged": {func(r *modeltest.Run) {
			r.Losses = []model.Loss{
				{Span: span(1000, 1990), Busy: 891e3, Goroutine: 1, Waker: 2, Kind: model.Blocked},
				{Span: span(1000, 1990), Busy: 99e3, Goroutine: 2, Waker: 1, Kind: model.Blocked},
			}
			sample(r, 2, 1000, 1990, 5, "main.parse")
		}, "running 99, running main.parse 891"},
		"a timer that no CPU was free to fire": {func(r *modeltest.Run) {
			r.Cycles = nil
			nap := r.Stack("main.nap")
			wait(r, 1, 100, 200, "sleep", nap, 0, 0)
			wait(r, 1, 1000, 1990, "sleep", nap, 0, 0)
			r.Losses[1].Late = 990e3
			sample(r, 2, 1000, 1990, 20, "main.compress")
		}, "blocked main.nap 100, runnable main.compress 890"},
		"a wait for a CPU that nobody was using": {func(r *modeltest.Run) {
			r.Cycles = nil
			r.Lose(1, model.Runnable, 1000, 1990, "main.resume").Holder = 2
			sample(r, 2, 0, 900, 20, "main.compress")
		}, "runnable main.resume 990"},
		"a pause that waits for a copy": {func(r *modeltest.Run) {
			r.Pauses = []model.Pause{{
				Span: span(1000, 1990), Goroutine: 1, Stack: r.Stack("main.prepare"),
				Holder: 2, HolderStack: r.Stack("main.next"), Stopping: 900e3,
			}}
			sample(r, 2, 1000, 1900, 3, "main.snapshot")
		}, "stw main.prepare 90, stw main.snapshot 900"},
		"page faults": {func(r *modeltest.Run) {
			r.Pagings = []model.Paging{{Span: span(0, 5000), Running: 3e6, Faulting: 2e6, TID: 7}}
		}, "paging 660, running 330"},
		"a waker that older hooks did not record": {func(r *modeltest.Run) {
			r.Births = nil
			wait(r, 1, 1000, 1990, "chan receive", r.Stack("main.main"), 2, 0)
		}, "blocked main.main 990"},
	} {
		t.Run(name, func(t *testing.T) {
			r := modeltest.OneGap()
			r.Births = []model.Birth{{Goroutine: 999, Creator: 1}} // which shows that the hooks record chains
			c.change(r)
			if got := places(r); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

// Its launcher is born at the end of a gap of ten seconds, far outside the windows of most of the gap.
func TestLongGapIsFollowedThroughout(t *testing.T) {
	const end = 10_000_000
	r := modeltest.OneGap()
	r.Cycles, r.Decoded[0].Span = nil, span(0, end+100)
	r.Work[1].Span, r.Calls[1].Span = span(end, end+1), span(end-10, end)
	r.Moves[1] = model.Move{At: (end - 11) * 1000, Goroutine: 2, TID: 8}
	r.Births = []model.Birth{{At: (end - 10) * 1000, Goroutine: 2, Creator: 1}}
	sample(r, 1, 1000, end-10, 2500, "main.build")
	if got, want := places(r), fmt.Sprint("running main.build ", end-1010); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestKernelsOfASentClosureAreTheSenders(t *testing.T) {
	r := modeltest.OneGap()
	own, do := r.Stack("runtime.chanrecv2", "example.com/cu.run"), r.Stack("runtime.chansend1", "example.com/cu.Do", "main.step")
	wait(r, 1, 1000, 1900, "chan receive", own, 2, do)
	r.CallC(1, 1989, 1996, "example.com/cu.launch", "example.com/cu.Launch.func1", "example.com/cu.run")
	var got []string
	for _, f := range analyze(r.Model()).Profile.Of(profile.Work)[1].Stack {
		got = append(got, f.Function)
	}
	want := []string{"example.com/cu.launch", "example.com/cu.Launch.func1", "example.com/cu.Do", "main.step"}
	if !slices.Equal(got, want) {
		t.Errorf("got the stack %q, want %q", got, want)
	}
}

func TestNodesOfAGraphAreOneLaunch(t *testing.T) {
	r := modeltest.OneGap()
	r.Calls[1].Class = model.GraphLaunchCall
	for i := range int64(20) {
		r.Work = append(r.Work, model.Work{Span: span(2110+20*i, 2120+20*i), Correlation: 2})
	}
	r.Work = append(r.Work, model.Work{Span: span(3000, 3100), Correlation: 2})
	p := analyze(r.Model()).Profile
	d, short, isQueued := p.Devices[0], p.Of(profile.ShortGap), profile.Because(profile.Queued)
	queued := p.Of(profile.Gap).Where(isQueued)[0]
	got := fmt.Sprint(d.WorkCount, d.LaunchCount, short.Time(), len(short.Where(func(s *profile.Sample) bool { return s.Class != model.GraphLaunchCall })), queued.Time, queued.Class == model.GraphLaunchCall)
	if want := "23 2 200000 0 500000 true"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCollectivesBesideOtherWork(t *testing.T) {
	r := modeltest.OneGap()
	other, nccl := r.Name("add"), r.Name("ncclKernel")
	r.Work = []model.Work{
		{Span: span(0, 50), Name: nccl}, {Span: span(10, 20), Name: other}, {Span: span(15, 30), Name: other},
		{Span: span(40, 60), Name: nccl}, {Span: span(70, 90), Name: other}, {Span: span(80, 100), Name: nccl},
	}
	if got := analyze(r.Model()).Devices[0].Collectives.Total(); got != 50e3 {
		t.Errorf("got %d ns, want the 50 µs from 0 to 10, 30 to 60 and 90 to 100", got)
	}
}
