package attribute

import (
	"maps"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// gcWorker is the function of the goroutines that mark in the background.
const gcWorker = "runtime.gcBgMarkWorker"

// gcCosts returns the time that the collector took from each of the program's
// goroutines. It is for a process that has no gaps to explain.
//
// A wait for a CPU counts where a pause covers it, or where one of the
// collector's workers had the P. In a program with more goroutines than CPUs,
// most other waits during a cycle would have been as long without it.
func (p *Process) gcCosts() profile.Samples {
	var pauses []interval.Span
	for pause := range p.Pauses.All {
		if pause.Kind == model.PauseGC {
			pauses = append(pauses, pause.Span)
		}
	}
	sums := gcCostSums{
		Process: p, pauses: interval.Union(pauses), indexes: map[Place]int{}, latest: map[uint64]gcWork{},
	}
	// Whatever lies inside a long assist or wait must come after it, so the two lists are read side by side.
	nextPause := p.Pauses.Cursor()
	addPauses := func(before int64) {
		for ; nextPause.Peek() != nil && nextPause.Peek().Start < before; nextPause.Next() {
			sums.addPause(nextPause.Peek())
		}
	}
	for l := range p.Losses.All {
		addPauses(l.Start)
		sums.addLoss(l)
	}
	addPauses(interval.Always.End)
	return p.samplesOf(slices.DeleteFunc(sums.totals, func(t placeTotal) bool { return t.Time <= 0 }))
}

type gcCostSums struct {
	*Process
	pauses  interval.Set
	totals  []placeTotal
	indexes map[Place]int
	latest  map[uint64]gcWork // by goroutine
}

// A gcWork is an assist, a sweep or a wait for a cycle. Other losses can lie inside it.
type gcWork struct {
	interval.Span
	at Place
}

// addPause charges a pause to the goroutine that stopped the world, which works in it.
func (s *gcCostSums) addPause(pause *model.Pause) {
	who := s.roleOf(pause.Goroutine)
	_, isCounted := s.around(pause.Goroutine, pause.Span)
	if pause.Kind == model.PauseGC && s.RoleName(who) != gcWorker && !isCounted {
		s.add(Place{Cause: profile.STW, IsGCPause: true, Stack: pause.Stack, Who: who}, pause.Clip(s.options.Window).Len())
	}
}

func (s *gcCostSums) addLoss(l *model.Loss) {
	inside := l.Clip(s.options.Window)
	if inside.Len() == 0 {
		return
	}
	at := Place{Cause: causeOfLoss[l.Kind], Stack: l.Stack, Who: s.roleOf(l.Goroutine)}
	if l.Goroutine == 0 {
		at.Who = s.byStack[l.Stack].role()
	}
	// A sum of short losses fills only a part of its span.
	part := func(length int64) int64 { return int64(float64(l.Busy) * profile.Ratio(length, l.Len())) }
	outer, isInside := s.around(l.Goroutine, l.Span)
	if isInside { // the inner loss says more, and the time counts once
		s.add(outer.at, -part(inside.Len()))
	}
	switch {
	case at.Cause.IsGC():
		s.add(at, part(inside.Len()))
		if !isInside && l.Goroutine != 0 && l.IsSolid() {
			s.remember(l.Goroutine, gcWork{l.Span, at})
		}
	case l.Kind == model.Runnable:
		paused := s.pauses.Overlap(inside)
		if l.Holder != 0 && s.GoroutineName(l.Holder) == gcWorker {
			at.Cause = profile.RunnableGC
			s.add(at, part(max(s.marking.Overlap(inside)-paused, 0)))
		}
		at.Cause, at.IsGCPause = profile.STW, true
		s.add(at, part(paused))
	}
}

// around returns the goroutine's work for the collector that holds a span, if there is any.
func (s *gcCostSums) around(goroutine uint64, span interval.Span) (gcWork, bool) {
	outer, ok := s.latest[goroutine]
	return outer, ok && outer.Start <= span.Start && span.End <= outer.End
}

func (s *gcCostSums) remember(goroutine uint64, work gcWork) {
	if len(s.latest) >= maxAssists {
		maps.DeleteFunc(s.latest, func(_ uint64, old gcWork) bool { return old.End <= work.Start })
	}
	s.latest[goroutine] = work
}

func (s *gcCostSums) add(at Place, length int64) {
	if length == 0 {
		return
	}
	at.Kind = profile.GCCost
	i, ok := s.indexes[at]
	if !ok {
		i = len(s.totals)
		s.indexes[at] = i
		s.totals = append(s.totals, placeTotal{Place: at})
	}
	s.totals[i].Time += length
}
