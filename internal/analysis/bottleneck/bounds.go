package bottleneck

import (
	"cmp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// A Limit is the largest bound on a run's time.
type Limit struct {
	Kind LimitKind
	// Stage is set for ByStage, and for ByTurns if the largest turn is a stage's.
	Stage *Stage
	// Samples is the time that the GPU waits for, for those two kinds.
	Samples profile.Samples

	time float64
}

// A LimitKind says what a Limit is.
type LimitKind uint8

const (
	ByGPU    LimitKind = iota
	ByTurns            // the GPU's work, with the code that takes turns with it
	ByStage            // a stage that runs beside the GPU
	ByCPUs             // all of them are busy
	BySource           // Model.Source
)

// A move is one end of the range of what a change may do. The zero move changes nothing.
type move struct {
	// removed returns the part of a sample's time that goes.
	removed func(*profile.Sample) float64
	// The samples of stage that isMoved accepts go to that many workers.
	stage      *Stage
	isMoved    func(*profile.Sample) bool
	workers    float64
	keepsTurns bool
	// cpuLoss is the part of the CPUs' power that is lost when more of them are busy.
	cpuLoss float64
	procs   int // GOMAXPROCS, if it changes
}

func (mv move) moves(s *profile.Sample) bool {
	return mv.stage != nil && s.Goroutine == mv.stage.Role && mv.isMoved(s)
}

// takesAway reports whether most of a sample's time is no longer where it was.
func (mv move) takesAway(s *profile.Sample) bool {
	return mv.moves(s) || mv.removed != nil && mv.removed(s) > 0.5
}

// A load is the time of some samples without the profiler's part, before and after a move.
type load struct{ before, after, moved, touched float64 }

func (m *Model) weigh(samples profile.Samples, mv move, amountOf func(*profile.Sample) int64) (l load) {
	for _, s := range samples {
		ns := float64(amountOf(s)) * (1 - m.profilersShare(s))
		l.before += ns
		var removed float64
		if mv.removed != nil {
			removed = mv.removed(s)
		}
		if removed > 0 {
			l.touched += ns
		}
		if mv.moves(s) {
			l.moved += ns
		} else {
			l.after += ns * (1 - removed)
		}
	}
	return l
}

func timeOf(s *profile.Sample) int64 { return s.Time }
func cpuOf(s *profile.Sample) int64  { return s.CPU }

// CPUs returns how many CPUs can run the program's Go code at once, or 0 if that is unknown.
func (m *Model) CPUs() int { return min(cmp.Or(m.Heap.UsableCPUs(), m.Heap.MaxProcs), m.Heap.MaxProcs) }

// cpuBound is the larger of two: Go code needs a P too, and C code does not.
func (m *Model) cpuBound(mv move) float64 {
	if m.CPUs() == 0 {
		return 0
	}
	working := m.Own.Without(func(s *profile.Sample) bool { return m.background[s.Goroutine] })
	all, inGo := m.weigh(working, mv, cpuOf), m.weigh(working.Without(profile.Because(profile.Native)), mv, cpuOf)
	cpus, procs := float64(cmp.Or(m.Heap.UsableCPUs(), m.CPUs())), float64(cmp.Or(mv.procs, m.CPUs()))
	bound := max((all.after+all.moved)/cpus, (inGo.after+inGo.moved)/procs) / (1 - mv.cpuLoss)
	if m.Subject == Requests { // their times overlap, so Length is more than the time by the clock
		bound *= max(profile.Ratio(m.Length, m.Profile.Span.Len()), 1)
	}
	return bound
}

func (m *Model) isShortOfCPUs() bool { return m.cpuBound(move{}) >= tireless*float64(m.Length) }

// withShorterQueues adds that goroutines wait less for a CPU when there is less for the CPUs to do.
func (m *Model) withShorterQueues(mv move) move {
	if mv.removed == nil || !m.isShortOfCPUs() {
		return mv
	}
	removed, relief := mv.removed, 1-m.cpuBound(mv)/m.cpuBound(move{})
	mv.removed = func(s *profile.Sample) float64 {
		if profile.Because(profile.Runnable, profile.RunnableGC, profile.Throttled)(s) {
			return max(removed(s), relief)
		}
		return removed(s)
	}
	return mv
}

// bounds returns all of them, the largest first.
func (m *Model) bounds(mv move) []Limit {
	all := []Limit{{Kind: ByCPUs, time: m.cpuBound(mv)}}
	mv = m.withShorterQueues(mv)
	busy := float64(m.Busy())
	if work := m.weigh(m.Work, move{removed: mv.removed}, timeOf); work.before > 0 {
		busy *= work.after / work.before
	}

	// Time of unknown cause is left out, so a model with much of it does not fit.
	known := m.Lost.Without(profile.Because(profile.Unknown))
	turns := Limit{Kind: ByTurns, Samples: known.Where(func(s *profile.Sample) bool { return m.StageOf(s) == nil })}
	longest := m.weigh(turns.Samples, mv, timeOf).after
	turns.time = busy + longest
	for _, st := range m.Stages {
		turn, beside := m.timesOf(st, mv)
		all = append(all, Limit{ByStage, st, st.Samples().Without(move{removed: mv.removed}.takesAway), beside})
		turns.time += turn
		if turn > longest {
			turns.Stage, turns.Samples, longest = st, st.Lost, turn
		}
	}
	turns.Samples = turns.Samples.Without(mv.takesAway)
	// What a change leaves is partly its own noise, so the GPU need not have as much of that.
	if busy >= profile.NearlyAll*turns.time || (mv.removed != nil || mv.stage != nil) && busy >= 2*longest {
		turns = Limit{Kind: ByGPU, time: turns.time}
	}
	all = append(all, turns)
	slices.SortStableFunc(all, func(a, b Limit) int { return cmp.Compare(b.time, a.time) })
	return all
}

// timesOf returns the time for which a stage takes turns with the GPU after a move, and the time that it needs beside the GPU.
func (m *Model) timesOf(st *Stage, mv move) (turn, beside float64) {
	lost := m.weigh(st.Lost.Without(profile.Because(profile.Unknown)), mv, timeOf)
	own := m.weigh(st.Own, mv, timeOf)
	if st.RunsBeside {
		if own.before < lost.before { // there are no CPU samples
			own = lost
		}
		pace := st.wall / max(float64(max(st.Own.Time(), st.Lost.Time())), 1)
		return 0, pace * max(own.after, own.moved*st.Active/max(mv.workers, 1))
	}
	// Work that was partly hidden behind the GPU's loses its other part first.
	saved := max(lost.before-lost.after-lost.moved, min((own.before-own.after-own.moved)/st.Active, lost.touched))
	turn = lost.before - lost.moved - saved
	spread := max(own.moved, lost.moved*st.Active) / max(mv.workers, 1)
	if mv.keepsTurns {
		return turn + min(spread, lost.moved), 0
	}
	return turn, spread
}

func (m *Model) limitAfter(mv move) Limit {
	limit := m.bounds(mv)[0]
	// While the source is there, nothing else can change the time.
	if m.Source != nil && !mv.takesAway(m.Source[0]) {
		limit = Limit{Kind: BySource, Stage: m.StageOf(m.Source[0]), time: m.lengthAlone()}
	}
	limit.time = max(limit.time, 1)
	return limit
}
