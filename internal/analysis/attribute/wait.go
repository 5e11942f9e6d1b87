package attribute

import (
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// waited passes on to a blocked goroutine what its waker lost to the runtime meanwhile.
func (l *level) waited(wait *model.Loss) {
	for _, s := range l.take(wait.Span) {
		first, waker := len(l.pieces), l.histories[actor{goroutine: wait.Waker}.key()]
		if wait.Waker != 0 && waker != nil && l.depth < maxHops && !waker.isFinalizer && !l.alone {
			l.explain(waker, s, l.depth+1)
		}
		passed := l.pieces[first:]
		l.blocked.Reset(interval.Set{s})
		for i := range passed {
			if passed[i].WaitStack = wait.Stack; !passed[i].IsSpread() {
				l.blocked.Take(passed[i].Span, nil)
			}
		}
		rest := l.blocked.Left()
		l.resetLeft(rest)
		for i := range passed {
			if from, to := rest.Around(passed[i].Span); passed[i].IsSpread() {
				// A spread piece lies in one span, unless the report makes no sense.
				if passed[i].Time = min(passed[i].Time, sum(l.left[from:min(to, from+1)])); from < to {
					l.left[from] -= passed[i].Time
				}
			}
		}
		for i, part := range rest {
			l.addWait(part, l.left[i], wait)
		}
	}
}

func sum(list []int64) (total int64) {
	for _, n := range list {
		total += n
	}
	return total
}

func (l *level) addWait(s interval.Span, ns int64, wait *model.Loss) {
	waker := l.histories[actor{goroutine: wait.Waker}.key()]
	if waker != nil && waker.isFinalizer && !l.alone {
		if piece := l.add(s, ns, Place{Cause: Finalizer, Stack: wait.WakerStack, WaitStack: wait.Stack, Reason: wait.Reason}); piece != nil {
			piece.Goroutine, piece.Who, piece.Hops = wait.Waker, waker.role, l.depth+1
		}
	} else if piece := l.add(s, ns, Place{Cause: Blocked, Stack: wait.Stack, WakerStack: wait.WakerStack, Reason: wait.Reason}); piece != nil {
		if piece.Waker = wait.Waker; waker != nil {
			piece.WakerWho = waker.role
		}
	}
}
