package attribute

import (
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A goroutine that loops over a select is woken many times before it acts. A
// batcher is woken by each request, and sends its batch when a timer fires: the
// timer held the batch up, and not the requests. A worker with a ticker is woken
// by each tick, and works when its input comes: the input held it up.

// A selectRun says what follows a wait while its goroutine keeps coming back to
// the same select. Each is an index into the goroutine's losses, or none.
type selectRun struct{ next, nextTimer, nextWoken int32 }

const none = -1

// findSelectRuns takes the indexes of the solid waits. It returns nil if no select follows itself.
func (p *Process) findSelectRuns(losses []model.Loss, waits []int32) (runs []selectRun) {
	for k := len(waits) - 2; k >= 0; k-- {
		wait, next := &losses[waits[k]], &losses[waits[k+1]]
		if wait.Stack != next.Stack || wait.Stack <= model.OtherStacks || p.report.Names[wait.Reason] != event.ReasonSelect {
			continue
		}
		if runs == nil {
			runs = make([]selectRun, len(losses))
			for i := range runs {
				runs[i] = selectRun{none, none, none}
			}
		}
		run := runs[waits[k+1]]
		run.next = waits[k+1]
		if next.Waker == 0 {
			run.nextTimer = run.next
		} else {
			run.nextWoken = run.next
		}
		runs[waits[k]] = run
	}
	return runs
}

// deciding returns the wait whose end let the goroutine act, which is mostly that
// of index itself. It looks at the waits that start before limit. It returns nil
// for a tick with no input in sight.
func (st *states) deciding(index int32, limit int64) *model.Loss {
	wait := &st.losses[index]
	if st.selects == nil {
		return wait
	}
	isInTime := func(i int32) bool { return i != none && st.losses[i].Start < limit }
	run := st.selects[index]
	switch {
	case !isInTime(run.next):
		return wait
	case wait.Waker == 0 && isInTime(run.nextWoken):
		return st.deciding(run.nextWoken, limit)
	case wait.Waker == 0:
		return nil
	case isInTime(run.nextTimer) && !isInTime(st.selects[run.nextTimer].next):
		return &st.losses[run.nextTimer]
	}
	return wait
}
