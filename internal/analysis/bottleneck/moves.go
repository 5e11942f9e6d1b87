package bottleneck

import (
	"math"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// A Range is a speedup: the time before a change, over the time after it.
type Range struct{ Low, High float64 }

// Middle returns the speedup that is the same factor from both ends.
func (r Range) Middle() float64 { return math.Sqrt(r.Low * r.High) }

// A Prediction is what a change would gain.
type Prediction struct {
	// Run is the speedup of the whole run, or of a server's requests a second. It allows for the noise of a run.
	Run Range
	// Subject is the speedup of the model's own time, with no noise.
	Subject Range
	Next    Limit // if the change works in full
}

const (
	// noise is how much two runs of one program differ on a quiet machine. A prediction comes from one of them.
	noise = 0.05
	// The time that a change saves varies more, since it is CPU time and waits. bench/advice.md has the measurement.
	savingNoise = 0.14
)

// withNoise widens each end of a range by the noise of a run. No range is narrower than the noise of the time saved.
func (r Range) withNoise() Range {
	middle := r.Middle()
	factor := math.Exp(noise + max(math.Log(r.High/middle), savingNoise*(1-1/middle)))
	return Range{max(middle/factor, 1), middle * factor}
}

// mostGain bounds a speedup. Where a change would take all of the time away, what is left is too small for samples to show.
const mostGain = 100

func (m *Model) predict(worst, best float64, next Limit) Prediction {
	before, length := m.Limit.time, m.lengthAlone()
	ofRun := func(after float64) float64 {
		return (float64(m.others) + length) / (float64(m.others) + length*after/before)
	}
	best = max(best, before/mostGain)
	worst = min(max(worst, best), before)
	return Prediction{
		Run:     Range{max(ofRun(worst), 1), max(ofRun(best), 1)}.withNoise(),
		Subject: Range{before / worst, before / best},
		Next:    next,
	}
}

// A Removal is a change that takes time away: it shrinks some code, ends a wait, or collects less often.
type Removal struct {
	// Share returns the part of a sample's time that goes if the change works in full. It may be nil.
	Share func(*profile.Sample) float64
	// Cycles is the part of the GC's cycles that goes with it.
	Cycles float64
	// Least is the part of all that which goes at the low end of the range.
	Least float64
	Procs int // the new GOMAXPROCS, or 0
}

// Remove predicts a removal.
func (m *Model) Remove(r Removal) Prediction {
	slowed := m.slowedByCycles()
	at := func(part, hiddenPart float64) Limit {
		return m.limitAfter(move{procs: r.Procs, removed: func(s *profile.Sample) (share float64) {
			if r.Share != nil {
				share = r.Share(s)
			}
			switch {
			case m.IsForCycles(s):
				share = max(share, r.Cycles)
			case isSlowedByCycles(s):
				share += (1 - share) * r.Cycles * slowed * hiddenPart
			}
			return part * share
		}})
	}
	best := at(1, 1)
	return m.predict(at(r.Least, 0.5).time, best.time, best)
}

// IsForCycles reports whether a sample's time would go with the cycles that there are most of: those that allocation starts, or forced ones.
func (m *Model) IsForCycles(s *profile.Sample) bool {
	isForced := s.Cause == profile.GCWait && m.Heap.Forced > 0
	return s.IsGC && s.Cause != profile.Finalizer && (!isForced || 2*m.Heap.Forced > m.Heap.Cycles)
}

func isSlowedByCycles(s *profile.Sample) bool {
	return s.Kind != profile.Work && profile.Because(profile.Running, profile.Runnable, profile.Throttled, profile.Paging)(s)
}

// slowedByCycles returns the part of the program's own time that is the collector's doing all the same. While a
// cycle marks, pointer writes are slower, and caches and pools are emptied. No event shows that, but the GPU's pace does.
func (m *Model) slowedByCycles() float64 {
	marking, busy := m.Heap.Marking, m.Busy()
	busyBetween := busy - m.Heap.BusyInMarking
	// With little work between the cycles, there is no pace to compare with.
	if m.Subject != Gaps || profile.Ratio(busyBetween, busy) < 1-profile.NearlyAll {
		return 0
	}
	cost := marking - profile.Scale(m.Heap.BusyInMarking, m.Length-marking, busyBetween)
	seen := m.Lost.Where(func(s *profile.Sample) bool { return m.IsForCycles(s) && s.Cause != profile.Sweep }).Time()
	return min(max(profile.Ratio(cost-seen, m.Lost.Where(isSlowedByCycles).Time()), 0), 1)
}

const (
	// At the low end of a range, CPUs lose sharedLoss of their power, since they share caches, memory and often a core.
	sharedLoss = 0.15
	// They lose allocatorLoss more of the time that they spend allocating and collecting, where they get in each other's way.
	allocatorLoss = 0.5
	// mostWorkers keeps the advice from asking more of a disk or a server than most can take at once.
	mostWorkers = 32
	// Two bounds that are alike add up in part, since first one and then the other has the slower step. The
	// part is leastOverlapLoss for even steps, for handing them over, and a buffer keeps it under mostOverlapLoss.
	leastOverlapLoss, mostOverlapLoss = 0.05, 0.2
)

// A Spreading is a change that gives some of a stage's work to more goroutines.
type Spreading struct {
	Stage   *Stage
	IsMoved func(*profile.Sample) bool
	// Most bounds the workers, where the change only frees those that there are. If it is 0, they run ahead of the GPU too.
	Most int
}

// Spread predicts a spreading, and returns the fewest workers that get all of its gain.
func (m *Model) Spread(s Spreading) (_ Prediction, workers int) {
	st := s.Stage
	own := st.Own.Where(s.IsMoved)
	if own.Time() < st.Lost.Where(s.IsMoved).Time()/2 { // there are no CPU samples
		own = st.Lost.Where(s.IsMoved)
	}
	cpu := max(own.Sum().CPU, own.Where(profile.Because(profile.Running)).Time())
	allocating := own.Where(func(s *profile.Sample) bool { return s.IsGC || profile.Shows(s.Stack, "runtime.mallocgc") })
	loss := sharedLoss + allocatorLoss*profile.Ratio(allocating.Time(), own.Time())

	most := mostWorkers
	if waitsOrRuns := own.Without(profile.Because(profile.Runnable, profile.RunnableGC)).Time(); m.CPUs() > 0 && cpu > 0 {
		most = min(most, int(math.Round(float64(m.CPUs())*max(profile.Ratio(waitsOrRuns, cpu), 1))))
	}
	if s.Most > 0 {
		most = min(most, s.Most)
	}
	mv := move{stage: st, isMoved: s.IsMoved, keepsTurns: s.Most > 0 && !st.RunsBeside && !st.Launches}
	worst := func(workers int) float64 {
		slow := mv
		slow.workers, slow.cpuLoss = st.Active+max(float64(workers)-st.Active, 0)*(1-loss), sharedLoss
		bounds := m.bounds(slow)
		first, second := bounds[0].time, bounds[1].time
		return first + min(leastOverlapLoss+m.unevenness, mostOverlapLoss)*second*second/max(first, 1)
	}
	workers = max(int(math.Round(st.Active)), 1)
	for enough := worst(max(most, workers)) * (1 + noise); workers < most && worst(workers) > enough; {
		workers++
	}
	mv.workers = max(float64(workers), st.Active)
	best := m.limitAfter(mv)
	return m.predict(worst(workers), best.time, best), workers
}
