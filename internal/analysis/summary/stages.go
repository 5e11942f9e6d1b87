package summary

import (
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
			all := st.facts(workers)
			all["busy"] = words.Duration(a.busy())
			all["cpus"] = fmt.Sprint(a.cpus())
			found = append(found, finding{at: st.culprit, stake: st.time, gain: gain, facts: all})
		}
	}
	return found
}

// facts says what work is to be moved. In a framework's loop, only the callee tells.
func (st *stage) facts(workers int) facts {
	all := facts{"time": words.Duration(st.time), "workers": fmt.Sprint(workers), "parts": ""}
	if st.Frame == nil {
		all["site"] = "the code between launches"
	}
	inCallee := st.timeOf(func(s *Site) bool { return s.Callee == st.Callee })
	if st.Callee != "" && 2*inCallee >= st.time {
		all["parts"] = " Most of its time is in " + ShortName(st.Callee) + "."
	}
	others := culpritsOf(st.sites, func(s *Site) bool {
		isItself := strings.HasPrefix(s.Function()+".", st.Function()+".") || 2*s.timeInside(st.Function()) > s.Time
		return s.Frame != nil && s.Frame.Origin != event.System && !isItself && s.Function() != st.Goroutine
	})
	if len(others) > 0 && ratio(others[0].time, st.time) >= worthNaming {
		all["parts"] += " Do the same for " + others[0].name() + ", which runs on the same goroutine."
	}
	return all
}

func onTakingTurns(a *adviser, _ *remedy) []finding           { return a.turnTakers(false, false) }
func onTakingTurnsToSave(a *adviser, _ *remedy) []finding     { return a.turnTakers(false, true) }
func onTakingLongTurns(a *adviser, _ *remedy) []finding       { return a.turnTakers(true, false) }
func onTakingLongTurnsToSave(a *adviser, _ *remedy) []finding { return a.turnTakers(true, true) }

// hasIdleWorkers reports whether the stage has goroutines enough to get far more done, so that more would not help.
func (st *stage) hasIdleWorkers(workers, now int) bool {
	return workers > now && st.alive >= 2*now && 2*st.alive >= workers
}

// narrowStages returns the stages that should use more CPUs, and that have idle workers or not.
func (a *adviser) narrowStages(withIdleWorkers bool) (found []finding) {
	for i := range a.stages {
		st := &a.stages[i]
		workers, now := a.spread(st)
		isNarrow := !st.takesTurns && workers > now || st.isFanOut(now) && workers >= 2*now
		isIdle := st.hasIdleWorkers(workers, now)
		if !isNarrow && !isIdle || isIdle != withIdleWorkers {
			continue
		}
		gain := a.spreadGain(st, workers)
		if st.isFanOut(now) && !isIdle {
			// It may have no more pieces to share out, so only a far wider one is worth a try.
			gain *= partly
		}
		all := st.facts(workers)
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

func onBusyStage(a *adviser, _ *remedy) []finding   { return a.narrowStages(false) }
func onIdleWorkers(a *adviser, _ *remedy) []finding { return a.narrowStages(true) }

// isAfterTheLimit reports whether c is the launcher's own time, while a stage that
// feeds it never rests. A faster launcher would then only wait longer for that stage.
func (a *adviser) isAfterTheLimit(c *culprit) bool {
	return c.time > 0 && len(c.Via) == 0 && slices.ContainsFunc(a.stages, func(st stage) bool {
		return !st.takesTurns && len(st.Via) > 0 && ratio(st.work(), a.span) >= nearlyAll
	})
}

// onOwnCode leaves out the functions of which the report can say more.
func onOwnCode(a *adviser, _ *remedy) []finding {
	found := a.each(func(s *Site) bool { return s.Cause == attribute.Running && !s.IsBehind(ByLock) }, noFacts)
	return slices.DeleteFunc(found, func(f finding) bool {
		var known int64
		for i := range a.mechanisms {
			if a.mechanisms[i].function() == f.at.Function() {
				known += a.mechanisms[i].own
			}
		}
		return 2*known > f.stake || a.hasManyCCalls(f.at)
	})
}

func (a *adviser) hasManyCCalls(c *culprit) bool {
	return slices.ContainsFunc(a.cCalls, func(f finding) bool { return f.at.Function() == c.Function() })
}

func onNativeCode(a *adviser, _ *remedy) []finding {
	found := a.each(hasCause(attribute.Native), noFacts)
	return slices.DeleteFunc(found, func(f finding) bool { return a.hasManyCCalls(f.at) })
}

func onPageFaults(a *adviser, _ *remedy) []finding {
	var major, minor int64
	for p := range a.process.Pagings.All {
		if p.Touches(a.during) {
			major += int64(p.MajorFaults)
			minor += int64(p.MinorFaults)
		}
	}
	faults := fmt.Sprintf(". The program had %s page faults, of which %s read from the disk",
		words.Number(major+minor), words.Number(major))
	return a.each(hasCause(attribute.Paging), func(*culprit) facts { return facts{"faults": faults} })
}
