package attribute

import (
	"maps"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/series"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/event"
)

func TestGCCostsCountEachMomentOnce(t *testing.T) {
	const user, worker, other = 1, 2, 3
	const allocating, marking, computing = 2, 3, 4
	span := func(start, end int64) interval.Span { return interval.Span{Start: start * 1e6, End: end * 1e6} }
	loss := func(kind model.LossKind, start, end int64, holder uint64) model.Loss {
		s := span(start, end)
		return model.Loss{Span: s, Busy: s.Len(), Kind: kind, Goroutine: user, Stack: allocating, Holder: holder}
	}
	raw := &model.Process{
		Stacks: map[model.StackID]event.Stack{
			allocating: {{Function: "main.allocate", Origin: event.MainModule}},
			marking:    {{Function: gcWorker, Origin: event.System}},
			computing:  {{Function: "main.compute", Origin: event.MainModule}},
		},
		Cycles: []model.Cycle{{Span: span(0, 100), Exact: true}},
		Pauses: series.Of(
			model.Pause{Span: span(0, 2), Kind: model.PauseGC, Goroutine: user, Stack: allocating},
			model.Pause{Span: span(97, 100), Kind: model.PauseGC, Goroutine: worker, Stack: marking},
			model.Pause{Span: span(200, 250), Kind: model.PauseOther, Goroutine: other, Stack: computing},
		),
		Losses: series.Of(
			loss(model.Assist, 10, 40, 0),
			loss(model.Runnable, 12, 17, other), // inside the assist, and no doing of the collector's
			loss(model.ParkedInAssist, 20, 30, 0),
			loss(model.Runnable, 50, 70, other),
			loss(model.Runnable, 90, 101, worker),
			loss(model.Sweep, 110, 114, 0),
			loss(model.Blocked, 120, 190, 0),
			loss(model.Runnable, 200, 250, 0),
		),
	}
	report := &model.Report{Names: []string{""}, Processes: []*model.Process{raw}}
	got := map[profile.Cause]int64{}
	for _, total := range Analyze(report, Options{Window: interval.Always}).Profile.Of(profile.GCCost) {
		got[total.Cause] += (total.Time + 5e5) / 1e6
	}
	if want := map[profile.Cause]int64{profile.Assist: 25, profile.Sweep: 4, profile.RunnableGC: 7, profile.STW: 5}; !maps.Equal(got, want) {
		t.Errorf("got %v ms, want %v", got, want)
	}
}
