package bottleneck

import (
	"math"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A Stage is the goroutines of one role on the way to the GPU.
type Stage struct {
	Role string
	// Name is the role, or the program's own function that it calls if the standard library starts its goroutines.
	Name string
	// Workers is how many of them there are at a time. Active is how many work while the GPU waits for them.
	Workers int
	Active  float64
	// Lost is the time for which the GPU waited for them. Own is all their time but their waits for other goroutines.
	Lost, Own profile.Samples
	// Queue is their waits for each other, at a lock or a pool, if that is what keeps them from working at once.
	Queue    profile.Samples
	Launches bool
	// RunsBeside says that it works while the GPU does. Any other stage takes turns with the GPU.
	RunsBeside  bool
	IsLongLived bool // its goroutines are not started anew for each step

	rests profile.Samples // their waits for other goroutines, and for requests
	wall  float64         // the time by the clock in which any of them worked
}

// CPU returns the stage's CPU time.
func (st *Stage) CPU() int64 {
	return max(st.Own.Sum().CPU, st.Lost.Where(profile.Because(profile.Running)).Time())
}

// Wait returns its time in waits of its own: for a timer, for I/O, or in C.
func (st *Stage) Wait() int64 {
	waits := st.Own.Where(profile.Because(profile.Blocked, profile.Native)).Sum()
	return max(waits.Time-waits.CPU, st.Lost.Where(profile.Because(profile.Blocked)).Without(isRest).Time())
}

// Time returns the time by the clock that the stage needs.
func (st *Stage) Time() int64 { return int64(st.wall) }

// Samples returns those that say best where the stage's time goes. Gaps show only the end of the work that runs beside the GPU.
func (st *Stage) Samples() profile.Samples {
	if st.RunsBeside && st.Own.Time() > st.Lost.Time() {
		return st.Own
	}
	return st.Lost
}

func (st *Stage) isSystems() bool {
	hasOwnCode := func(s *profile.Sample) bool { return s.Stack.Site() >= 0 }
	hasStacks := slices.ContainsFunc(st.Own, func(s *profile.Sample) bool { return len(s.Stack) > 0 })
	return hasStacks && !profile.IsHandler(st.Role) && !slices.ContainsFunc(slices.Concat(st.Own, st.Lost, st.rests), hasOwnCode)
}

// WaitsInLineInC reports whether its goroutines take turns at a lock in C, so that more of them would gain nothing.
func (st *Stage) WaitsInLineInC() bool {
	inLine := st.Own.Where((*profile.Sample).WaitsForCLock).Time()
	// Where C code was not sampled, several goroutines that wait there at once may be doing so.
	if unseen := st.Own.Where(func(s *profile.Sample) bool { return s.Cause == profile.Native && !s.InC.IsKnown }).Sum(); st.Active >= 1.5 {
		inLine += unseen.Time - unseen.CPU
	}
	// With two goroutines at a lock that is always held, half of their time is in line. Half of that allows for the rest of their work.
	return 4*inLine > st.Own.Time()
}

// nameOf returns the Name of a role with those samples.
func nameOf(role string, samples profile.Samples) string {
	if !profile.IsHandler(role) {
		return role
	}
	outermost := func(s *profile.Sample) string {
		for _, f := range slices.Backward(s.Stack) {
			if f.Origin == event.MainModule {
				return f.Function
			}
		}
		return ""
	}
	handlers := profile.GroupBy(samples.Where(func(s *profile.Sample) bool { return outermost(s) != "" }), outermost)
	if len(handlers) == 0 {
		return role
	}
	return outermost(handlers[0][0])
}

// interferes reports whether a sample's culprit got in a goroutine's way, and was not doing what that one needed.
func interferes(s *profile.Sample) bool {
	return s.IsBehind(profile.ByLock) || s.IsBehind(profile.ByCPU) || s.IsHeldUp || s.InPID != 0 ||
		profile.Because(profile.STW, profile.Finalizer, profile.Profiler, profile.OtherProcess, profile.Unknown)(s)
}

func isRest(s *profile.Sample) bool {
	return s.Cause == profile.Blocked && (s.IsBrokenOff || s.AwaitsDemand() || s.Outside == profile.OnInput)
}

func waitsForLock(s *profile.Sample) bool {
	return profile.Shows(profile.Inner(s.Stack), profile.Mutexes...)
}

// waitsForInput reports whether a goroutine waited for another to give it something.
func waitsForInput(s *profile.Sample) bool {
	return s.IsBrokenOff && s.Reason != event.ReasonSend && !waitsForLock(s)
}

const (
	// A role is on the way to the GPU if it has leastPart of the run, or has kept another stage waiting for that long.
	leastPart = 0.02
	// A stage that works for tireless of the time sets the pace. The rest is lost to uneven steps, and to the ends of the run.
	tireless = 0.8
)

// findRoles returns the roles that launch, and those that a launch waits for, however indirectly.
func (m *Model) findRoles() (roles []string) {
	add := func(role string, ns int64) {
		if profile.Ratio(ns, m.Length) >= leastPart && !slices.Contains(roles, role) {
			roles = append(roles, role)
		}
	}
	for _, group := range m.Work.ByRole() {
		add(group[0].Goroutine, profile.Scale(m.Length, group.Time(), m.Work.Time()))
	}
	passing := map[string]int64{}
	for _, s := range m.Lost {
		for _, step := range s.Chain {
			passing[step.Goroutine] += s.Time
			add(step.Goroutine, passing[step.Goroutine])
			if step.Means == profile.ByLock || step.Means == profile.ByCPU {
				break
			}
		}
	}
	for _, group := range m.Lost.Without(interferes).ByRole() {
		add(group[0].Goroutine, group.Time())
	}
	// A slow stage early in a pipeline may do all its work before a gap begins, and so be on no chain.
	for i := 0; i < len(roles); i++ {
		waits := m.Own.Where(func(s *profile.Sample) bool { return s.Goroutine == roles[i] && s.Waker != "" && waitsForInput(s) })
		for _, group := range profile.GroupBy(waits, func(s *profile.Sample) string { return s.Waker }) {
			// A goroutine that others seldom wait for holds up nothing, however long its own waits are.
			if 2*group.Time() > waits.Time() && profile.Ratio(group.Time(), m.Length) >= 1-profile.NearlyAll {
				add(group[0].Waker, group.Time())
			}
		}
	}
	return roles
}

func (m *Model) findStages() {
	for _, role := range m.findRoles() {
		// The standard library's own goroutines, such as those of a connection, are a part of the call that waits for them.
		if st := m.newStage(role); st.Launches || !st.isSystems() {
			m.Stages = append(m.Stages, st)
		}
	}
	m.background = map[string]bool{}
	for _, group := range m.Lost.Where(func(s *profile.Sample) bool { return s.IsBehind(profile.ByCPU) || s.IsHeldUp }).ByRole() {
		m.background[group[0].Goroutine] = m.StageOf(group[0]) == nil && 2*group.Time() > m.Lost.Time()
	}
	// While a stage never rests, the GPU waits for whichever goroutine has that one's result in hand.
	// Such waits do not add up. If all stages rest, each waits for the others, and their times do.
	isPipeline := slices.ContainsFunc(m.Stages, func(st *Stage) bool { return !st.Launches && st.wall >= tireless*float64(m.Length) })
	for _, st := range m.Stages {
		isCalled := st.Lost.Mostly(func(s *profile.Sample) bool {
			return len(s.Chain) == 1 && (s.IsBehind(profile.ByWaitGroup) || s.IsBehind(profile.ByIterator))
		})
		st.RunsBeside = isPipeline && !st.Launches && (!isCalled || st.wall >= tireless*float64(m.Length))
	}
}

// StageOf returns the stage whose time a sample is, or nil.
func (m *Model) StageOf(s *profile.Sample) *Stage {
	for _, st := range m.Stages {
		if st.Role == s.Goroutine && s.InPID == 0 {
			return st
		}
	}
	return nil
}

func (m *Model) newStage(role string) *Stage {
	isIts := func(s *profile.Sample) bool { return s.Goroutine == role && s.InPID == 0 }
	st := &Stage{Role: role, Workers: 1, Lost: m.Lost.Where(isIts), Launches: slices.ContainsFunc(m.Work, isIts)}
	// Goroutines of no known role have nothing in common.
	all := m.Own.Where(func(s *profile.Sample) bool { return isIts(s) && role != "" })
	st.Name, st.rests = nameOf(role, all), all.Where(isRest)
	waitsForGPU := func(s *profile.Sample) bool {
		// Such a call ends when the GPU does, so next to none of it is in a gap.
		return st.Launches && s.Cause == profile.Native && (m.Launches(s) || profile.Ratio(s.InGaps, s.Time) < leastPart)
	}
	st.Own = all.Without(isRest).Without(waitsForGPU)
	own, lost := st.Own.Sum(), st.Lost.Without((*profile.Sample).AwaitsDemand).Time()

	// CPU samples miss the time for which the system kept a thread waiting. What is left of a life does not.
	worked, workers := own.Time, 1.0
	for _, r := range m.Process.Roles {
		if r.Function == role && role != "" && r.Present > 0 {
			workers = profile.Ratio(r.Lives, r.Present)
			st.IsLongLived = float64(r.Members) < 2*workers
			worked = r.Lives - st.rests.Time() - all.Where(waitsForGPU).Time()
		}
	}
	worked = max(worked, lost)
	st.Workers = max(int(math.Round(workers)), 1)
	st.Active = workers
	if own.Time > 0 {
		st.Active = max(min(profile.Ratio(profile.Scale(worked, own.InGaps, own.Time), lost), workers), 1)
	}
	st.wall = min(float64(worked)/st.Active, float64(m.Length))

	queue := st.rests.Where(func(s *profile.Sample) bool {
		return s.Waker == role || waitsForLock(s) || profile.Shows(s.Stack, profile.Pools...)
	})
	// On average, one more of them could have worked.
	if queue.Sum().InGaps >= lost && lost > 0 && st.Workers > 1 {
		st.Queue = queue
	}
	return st
}
