package summary

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A stage is the CPU's work that the goroutines of one function did while the GPU waited for them.
type stage struct {
	*culprit
	// inGaps and outside are the CPU time of that code in the device's gaps and outside them, from samples.
	inGaps, outside int64
	// takesTurns says that it mostly rests while the GPU works.
	takesTurns bool
	// queue is set if a lock lets only one of its goroutines run at a time, so that more would not help.
	queue *queue
	// alive is how many goroutines there are of its function.
	alive int
	// isStartedAnew says that those are started for each batch, and waited for.
	isStartedAnew bool
}

// restingRate is the part of its pace in the gaps under which a stage counts as resting outside them.
const restingRate = 0.5

func (a *adviser) findStages() (stages []stage) {
	if a.device == nil {
		return nil
	}
	isWork := hasCause(attribute.Running, attribute.Native, attribute.Paging, attribute.Assist, attribute.Sweep)
	var goroutines []string
	for i := range a.sites {
		// A server's clients decide how many handlers run at once, so its code cannot run more.
		if name := a.sites[i].Goroutine; !slices.Contains(goroutines, name) && !isHandler(name) {
			goroutines = append(goroutines, name)
		}
	}
	for _, goroutine := range goroutines {
		st := stage{culprit: a.all(func(s *Site) bool {
			return s.Goroutine == goroutine && isWork(s) && s.InPID == 0 && !s.IsBehind(ByLock) && !a.findings.launches(s)
		})}
		// What the collector alone costs a goroutine has its own remedies.
		if !a.matters(st.timeOf(func(s *Site) bool { return !s.IsGC })) {
			continue
		}
		a.sample(&st)
		gaps := a.Total()
		st.takesTurns = st.outside == 0 || ratio(st.outside, a.span-gaps) < restingRate*ratio(st.inGaps, gaps)
		st.queue = a.lockQueueOf(&st)
		st.alive = int(math.Round(a.crowd().alive[goroutine]))
		started := a.crowd().started[goroutine] + a.crowd().started[""]
		eachGap := started / max(int(a.device.GapLengths.Count()), 1)
		if len(st.Via) > 0 && st.Via[len(st.Via)-1].Means == ByWaitGroup && eachGap > st.alive {
			st.alive, st.isStartedAnew = eachGap, true
		}
		stages = append(stages, st)
	}
	return stages
}

func (a *adviser) sample(st *stage) {
	type code struct{ function, caller, callee string }
	its := map[code]bool{}
	for i := range st.sites {
		// A function that the stage only passes through, such as the loop itself, may wait for the GPU too.
		if s := &st.sites[i]; ratio(s.Time, st.time) >= worthFixing && s.Basis != attribute.Between {
			its[code{s.Function(), functionOf(s.Caller), s.Callee}] = true
		}
	}
	period := a.process.SamplePeriod()
	for id, activity := range a.device.Activity {
		stack := a.process.Stacks[id]
		at := Locate(stack)
		if its[code{at.Function(), functionOf(at.Caller), functionOf(a.findings.callees.find(stack))}] {
			st.inGaps += activity.InGaps * period
			st.outside += activity.Outside * period
		}
	}
}

// work returns the stage's CPU time.
func (st *stage) work() int64 { return max(st.inGaps, st.time) + st.outside }

// usedCPUs returns how many CPUs the stage keeps busy while the GPU waits for it.
func (st *stage) usedCPUs() int { return max(int(math.Round(ratio(st.inGaps, st.time))), 1) }

// cpus returns how many CPUs run Go code at once, or 0 if that is unknown.
func (a *adviser) cpus() int {
	if usable := usableCPUs(a.heap.Settings); usable > 0 {
		return min(usable, max(a.heap.MaxProcs, 1))
	}
	return a.heap.MaxProcs
}

// usableCPUs returns 0 if that is unknown.
func usableCPUs(s *model.Settings) int {
	if s == nil {
		return 0
	} else if s.ContainerMilliCPUs > 0 {
		return min(s.CPUs, (s.ContainerMilliCPUs+999)/1000)
	}
	return s.CPUs
}

// freeCPUs returns how many CPUs had nothing to do in the gaps.
func (a *adviser) freeCPUs() float64 {
	var samples int64
	for _, activity := range a.device.Activity {
		samples += activity.InGaps
	}
	return float64(a.cpus()) - max(ratio(samples*a.process.SamplePeriod(), a.Total()), 1)
}

// A CPU counts as free from mostOfACPU on, since the runtime and the profiler take a little of it.
const mostOfACPU = 0.6

// spread returns on how many goroutines a stage should run to keep up with the
// GPU, and how many CPUs it uses now. They are equal if more would not help.
func (a *adviser) spread(st *stage) (workers, now int) {
	now = st.usedCPUs()
	if st.queue != nil {
		return now, now
	}
	room := now + int(max(a.freeCPUs()+1-mostOfACPU, 0))
	needed := int(math.Ceil(ratio(st.work(), a.busy())))
	if !st.takesTurns {
		needed = max(needed, now+1)
	}
	return max(min(needed, room, a.cpus()), now), now
}

// spreadGain returns the idle time that goes if a stage runs on that many goroutines, beside the GPU's work.
func (a *adviser) spreadGain(st *stage, workers int) float64 {
	left := max(float64(st.work())/float64(workers)-float64(a.busy()), 0)
	gain := max(float64(st.time)-left, 1)
	// A change to one line is easier than a new pipeline, and does not depend on
	// batches being independent. So it goes first if it removes much of the stage, and this gets what is left.
	if fix := a.cheapestFix(st); fix >= dominant*float64(st.time) {
		return max(min(gain, fix*likely, float64(st.time)-fix), 1)
	}
	return gain
}

// dominant is the part of a stage from which its largest mechanism is the thing to fix.
const dominant = 0.4

// isFanOut reports whether the stage's turn is spread over several goroutines already.
func (st *stage) isFanOut(now int) bool { return st.takesTurns && now > 1 }

// turnTakers returns the stages that take turns with the GPU, that need more than one goroutine or not, and
// that save results or not.
func (a *adviser) turnTakers(needsMore, toSave bool) (found []finding) {
	for i := range a.stages {
		st := &a.stages[i]
		workers, now := a.spread(st)
		gain := a.spreadGain(st, workers)
		if st.isFanOut(now) || st.hasIdleWorkers(workers, now) {
			workers, gain = now, min(gain, float64(max(a.busy(), 1)))
		}
		if st.takesTurns && st.queue == nil && needsMore == (workers > now) && toSave == writes(st.Callee) {
			all := a.stageFacts(st, workers)
			all["busy"] = words.Duration(a.busy())
			all["cpus"] = fmt.Sprint(a.cpus())
			found = append(found, finding{at: st.culprit, stake: st.time, gain: gain, facts: all})
		}
	}
	return found
}

// stageFacts says what work is to be moved. In a framework's loop, only the callee tells.
func (a *adviser) stageFacts(st *stage, workers int) facts {
	all := facts{"time": words.Duration(st.time), "workers": fmt.Sprint(workers), "parts": ""}
	moved := st.Function()
	switch unit := a.unitOf(st); {
	case st.Frame == nil:
		all["site"] = "the code between launches"
	case unit != nil:
		moved = unit.Function
		all["site"] = fmt.Sprintf("%s, which calls %s,", unit, st.Frame)
	}
	inCallee := st.timeOf(func(s *Site) bool { return s.Callee == st.Callee })
	if st.Callee != "" && 2*inCallee >= st.time {
		all["parts"] = " Most of its time is in " + ShortName(st.Callee) + "."
	}
	others := culpritsOf(st.sites, func(s *Site) bool {
		isMoved := strings.HasPrefix(s.Function()+".", moved+".") || 2*s.timeInside(moved) > s.Time
		return s.Frame != nil && s.Frame.Origin != event.System && !isMoved && s.Function() != st.Goroutine
	})
	if len(others) > 0 && ratio(others[0].time, st.time) >= worthNaming {
		all["parts"] += " Do the same for " + others[0].name() + ", which runs on the same goroutine."
	}
	return all
}

// unitOf returns the function that the launcher's loop calls to get to the stage's slowest function, or nil if
// the loop calls that itself. The slowest is often a helper for one value, and no use on a goroutine of its own.
func (a *adviser) unitOf(st *stage) (unit *event.Frame) {
	launching := a.findings.callees.launching
	if len(st.Stacks) == 0 || !launching[st.Goroutine] {
		return nil
	}
	largest := slices.MaxFunc(st.Stacks, func(a, b StackTime) int { return cmp.Compare(a.Time, b.Time) })
	stack := largest.Process.Stacks[largest.ID]
	slowest := st.timeOf(func(s *Site) bool { return s.Function() == st.Function() })
	for _, f := range stack[stack.Site()+1:] {
		if launching[f.Function] {
			return unit
		}
		coversIt := float64(st.timeInside(f.Function)) >= nearlyAll*float64(slowest)
		if f.Origin == event.MainModule && !isWrapper(f) && f.Function != st.Function() && coversIt {
			unit = f
		}
	}
	return nil
}

func onTakingTurns(a *adviser, _ *remedy) []finding           { return a.turnTakers(false, false) }
func onTakingTurnsToSave(a *adviser, _ *remedy) []finding     { return a.turnTakers(false, true) }
func onTakingLongTurns(a *adviser, _ *remedy) []finding       { return a.turnTakers(true, false) }
func onTakingLongTurnsToSave(a *adviser, _ *remedy) []finding { return a.turnTakers(true, true) }

// hasIdleWorkers reports whether the stage has goroutines enough to get far more done, so that more would not help.
func (st *stage) hasIdleWorkers(workers, now int) bool {
	return workers > now && st.alive >= 2*now && 2*st.alive >= workers
}

// A narrowness is why a stage uses fewer CPUs than it should.
type narrowness int

const (
	wideEnough narrowness = iota
	fewWorkers
	idleWorkers
	stragglers
)

func (st *stage) narrowness(workers, now int) narrowness {
	switch {
	case st.hasIdleWorkers(workers, now) && st.isStartedAnew:
		return stragglers
	case st.hasIdleWorkers(workers, now):
		return idleWorkers
	case !st.takesTurns && workers > now, st.isFanOut(now) && workers >= 2*now:
		return fewWorkers
	}
	return wideEnough
}

// narrowStages returns the stages that should use more CPUs, and that do not for that reason.
func (a *adviser) narrowStages(why narrowness) (found []finding) {
	for i := range a.stages {
		st := &a.stages[i]
		workers, now := a.spread(st)
		if st.narrowness(workers, now) != why {
			continue
		}
		gain := a.spreadGain(st, workers)
		if st.isFanOut(now) && why == fewWorkers {
			// It may have no more pieces to share out, so only a far wider one is worth a try.
			gain *= partly
		}
		all := a.stageFacts(st, workers)
		all["used"] = words.Count(now, "CPU")
		all["free"] = words.Count(int(math.Round(a.freeCPUs())), "CPU")
		all["alive"] = words.Count(st.alive, "such goroutine")
		all["waiting"] = ""
		if q := a.crowd().waitOf(func(q queue) bool { return q.goroutine == st.Goroutine }); q.time > st.time {
			all["waiting"] = " The others mostly wait in " + culpritAt(q.at).name() + "."
		}
		found = append(found, finding{at: st.culprit, stake: st.time, gain: gain, facts: all})
	}
	return found
}

func onBusyStage(a *adviser, _ *remedy) []finding   { return a.narrowStages(fewWorkers) }
func onIdleWorkers(a *adviser, _ *remedy) []finding { return a.narrowStages(idleWorkers) }
func onStragglers(a *adviser, _ *remedy) []finding  { return a.narrowStages(stragglers) }

// isAfterTheLimit reports whether c is the launcher's own time, while a stage that
// feeds it never rests. A faster launcher would then only wait longer for that stage.
func (a *adviser) isAfterTheLimit(c *culprit) bool {
	return c.time > 0 && len(c.Via) == 0 && slices.ContainsFunc(a.stages, func(st stage) bool {
		return !st.takesTurns && len(st.Via) > 0 && ratio(st.work(), a.span) >= nearlyAll
	})
}
