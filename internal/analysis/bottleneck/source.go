package bottleneck

import (
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/event"
)

// This file tells a program that is held up from one that has nothing more to do.

// findSource looks for a wait that sets the pace, such as a camera's, with no work waiting behind it.
func (m *Model) findSource() {
	if m.hasBacklog() {
		return
	}
	for _, st := range m.Stages {
		waits := st.Own.Where(func(s *profile.Sample) bool {
			return (s.Cause == profile.Blocked || s.Cause == profile.Native) && 2*s.CPU < s.Time
		}).Largest(profile.Samples.ByLocation)
		if waits.Time() > m.Source.Time() && m.setsPace(st, waits) {
			m.Source = waits
		}
	}
}

func (m *Model) setsPace(st *Stage, waits profile.Samples) bool {
	main, sum := waits.Main(), waits.Sum()
	// A source that the program falls behind has no need to wait, so it has fewer waits than periods.
	hasEveryBeat := profile.Ratio(main.Period*sum.Count, m.Length) >= tireless
	// Polling wakes many times for each step.
	isPolling := sum.Count > 2*int64(m.Steps) && sum.MeanWait() < shortestSource
	switch {
	case isPolling:
		return false
	case main.KeepsTime:
		return hasEveryBeat
	// A timer that a goroutine starts when its input has come delays that input.
	case main.Outside != profile.OnTimer || profile.Ratio(st.rests.Where(waitsForInput).Time(), m.Length) >= leastPart:
		return false
	case main.Reason != event.ReasonSleep && hasEveryBeat:
		return true
	}
	// A goroutine that does little but sleep, and hand something over, stands for a source.
	isOnceAStep := 2*sum.Count >= int64(m.Steps)
	return !st.Launches && st.IsLongLived && profile.Ratio(sum.Time, int64(st.Workers)*m.Length) >= tireless && (hasEveryBeat || isOnceAStep)
}

// shortestSource is the shortest wait that is taken for a pace though it comes more often than the GPU's steps. No camera is faster.
const shortestSource = 4_000_000

// isHeldByStage reports whether a sample is a wait that a stage ended.
func (m *Model) isHeldByStage(s *profile.Sample) bool {
	return s.IsBrokenOff && slices.ContainsFunc(m.Stages, func(st *Stage) bool { return st.Role == s.Waker })
}

// hasBacklog reports whether work is waiting for much of the time: requests in hand, or goroutines that cannot hand on what they have.
func (m *Model) hasBacklog() bool {
	waiting := m.Own.Where(func(s *profile.Sample) bool {
		return m.isHeldByStage(s) && (s.Reason == event.ReasonSend || profile.IsHandler(s.Goroutine))
	})
	return 2*waiting.Time() > m.Length
}

// LacksDemand reports whether the GPU is idle mostly because a server has no requests.
func (m *Model) LacksDemand() bool {
	unasked := profile.Ratio(m.Lost.Where((*profile.Sample).AwaitsDemand).Time(), m.Lost.Time())
	inHand := m.Own.Where(func(s *profile.Sample) bool { return profile.IsHandler(s.Goroutine) && !s.AwaitsDemand() })
	// One handler may wait for its next request while the others work. Its client is then waiting for the server.
	if profile.Ratio(inHand.Sum().InGaps, m.Lost.Time()) > 0.5 {
		return unasked >= 2.0/3 && !m.isShortOfCPUs()
	}
	return unasked >= 0.5
}
