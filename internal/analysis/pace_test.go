package analysis

import (
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/modeltest"
)

// ballasted is a run of 20 cycles, in which the collector found live bytes of
// the program's and own bytes of gonvtx's. Each cycle takes that many microseconds.
func ballasted(live, own uint64, s model.Settings, length int64) *modeltest.Run {
	r := modeltest.OneGap()
	r.Lose(1, model.Assist, 1000, 1990, "main.decode")
	r.Cycles, r.Settings = nil, []model.Settings{s}
	r.Costs = []model.Cost{{Span: span(0, 5000), OwnHeap: own, Allocated: 100 * mib, Cycles: 20}}
	goal := s.MemoryLimit
	if s.GCPercent >= 0 {
		goal = model.GoalFor(live+own, s.GCPercent)
	}
	for i := range int64(20) {
		r.Cycles = append(r.Cycles, model.Cycle{
			Span: span(1000+40*i, 1000+40*i+length), Exact: true,
			HeapBefore: goal, Live: live + own, Goal: goal, NextGoal: goal,
		})
	}
	return r
}

func TestPace(t *testing.T) {
	usual, limited := model.Settings{GCPercent: 100}, model.Settings{GCPercent: -1, MemoryLimit: 10 * mib}
	for name, c := range map[string]struct {
		run            *modeltest.Run
		alone          float64
		live, goal     uint64
		differs, hides bool
	}{
		"nothing counted":      {ballasted(mib, 0, usual, 20), 20, mib, 4 * mib, false, false},
		"the least goal":       {ballasted(mib, 5*mib, usual, 20), 40, mib, 4 * mib, true, true},
		"a goal by GOGC":       {ballasted(4*mib, 4*mib, usual, 20), 40, 4 * mib, 8 * mib, true, true},
		"a quarter more":       {ballasted(16*mib, 4*mib, usual, 20), 25, 16 * mib, 32 * mib, true, false},
		"a large heap":         {ballasted(80*mib, 4*mib, usual, 20), 21, 80 * mib, 160 * mib, false, false},
		"cycles of no account": {ballasted(4*mib, 4*mib, usual, 1), 40, 4 * mib, 8 * mib, true, false},
		"a memory limit":       {ballasted(2*mib, 4*mib, limited, 20), 10, 2 * mib, 10 * mib, true, false},
	} {
		f := Analyze(c.run.Model(), Options{})
		if got := f.Pace().Alone; got < c.alone-0.01 || got > c.alone+0.01 {
			t.Errorf("%s: got %g cycles alone, want %g", name, got, c.alone)
		}
		if f.Subject().Heap.Live != c.live || f.Subject().Heap.Goal != c.goal {
			t.Errorf("%s: got %d live and the goal %d, want %d and %d", name, f.Subject().Heap.Live, f.Subject().Heap.Goal, c.live, c.goal)
		}
		if said := strings.Contains(f.Verdict.String(), "ran 20 cycles under the profiler"); said != c.differs {
			t.Errorf("%s: got the verdict %q; want it to say that the cycles differ: %v", name, f.Verdict, c.differs)
		}
		if got := f.Pace().HidesGC(); got != c.hides {
			t.Errorf("%s: hides the collector is %v, want %v", name, got, c.hides)
		}
	}
}
