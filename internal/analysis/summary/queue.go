package summary

import (
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

// This file finds the stages whose goroutines stand in line for a lock. The chain of
// waits does not show that lock, since it leads to the one goroutine that is running.

// A lockQueue is the time that goroutines waited for a lock in one function.
type lockQueue struct {
	at   Location
	time int64
}

func (a *adviser) lockQueues() []lockQueue {
	var stacks ranking[model.StackID, lockQueue]
	for l := range a.process.Losses.All {
		if l.Kind != model.Blocked || !l.Touches(a.during) {
			continue
		}
		stack := a.process.Stacks[l.Stack]
		if hasFunction(innerFrames(stack), lockCalls...) {
			stacks.at(l.Stack, lockQueue{at: Locate(stack)}).time += l.Busy
		}
	}
	var functions ranking[string, lockQueue]
	longest := func(q lockQueue) int64 { return q.time }
	for _, q := range stacks.largestFirst(longest) {
		functions.at(q.at.Function(), lockQueue{at: q.at}).time += q.time
	}
	return functions.largestFirst(longest)
}

// queueAmong returns the queue that keeps a stage to one CPU, or nil. The stage must run
// inside the function that locks, while on average another goroutine waits there.
func (st *stage) queueAmong(queues func() []lockQueue) *lockQueue {
	if st.usedCPUs() > 1 {
		return nil
	}
	for _, q := range queues() {
		if q.at.Frame != nil && q.time >= st.work() && 2*st.timeInside(q.at.Function()) > st.time {
			return &q
		}
	}
	return nil
}

func (st *stage) timeInside(function string) (total int64) {
	isIt := func(f *event.Frame) bool { return f.Function == function }
	for i := range st.sites {
		total += st.sites[i].timeInStacks(func(stack event.Stack) bool { return slices.ContainsFunc(stack, isIt) })
	}
	return total
}

func onQueuedStages(a *adviser) (found []finding) {
	for i := range a.stages {
		st := &a.stages[i]
		if st.queue == nil {
			continue
		}
		found = append(found, finding{at: culpritAt(st.queue.at), stake: st.time, facts: facts{
			"waiter": "Other goroutines",
			"doing":  " for " + words.Duration(st.queue.time) + " in all, so only one at a time ran " + st.name(),
		}})
	}
	return found
}
