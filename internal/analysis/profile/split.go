package profile

import (
	"cmp"
	"slices"
)

// A Split divides time among the causes, in nanoseconds.
type Split struct {
	By [CauseCount]int64
	// GCPauses is the part of By[STW] that was the collector's.
	GCPauses int64
}

// Total returns all of the time.
func (s *Split) Total() (total int64) {
	for _, ns := range &s.By {
		total += ns
	}
	return total
}

// OnlyGC returns the collector's part of each cause.
func (s *Split) OnlyGC() *Split {
	gc := Split{GCPauses: s.GCPauses}
	for c := range CauseCount {
		if c.IsGC() {
			gc.By[c] = s.By[c]
		}
	}
	gc.By[STW] = s.GCPauses
	return &gc
}

// GC returns the collector's part.
func (s *Split) GC() int64 { return s.OnlyGC().Total() }

// Top returns the cause with the most time.
func (s *Split) Top() (top Cause) {
	for c := range CauseCount {
		if s.By[c] > s.By[top] {
			top = c
		}
	}
	return top
}

// Ranked returns the causes that have any time, largest first.
func (s *Split) Ranked() (causes []Cause) {
	for c := range CauseCount {
		if s.By[c] > 0 {
			causes = append(causes, c)
		}
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(s.By[b], s.By[a]) })
	return causes
}

// Add adds other's time to s.
func (s *Split) Add(other *Split) {
	for c, ns := range &other.By {
		s.By[c] += ns
	}
	s.GCPauses += other.GCPauses
}

// Idle returns the part in which the GPU ran nothing.
func (s *Split) Idle() int64 { return s.OnlyIdle().Total() }

// OnlyIdle returns the causes that are idle time.
func (s *Split) OnlyIdle() *Split {
	idle := *s
	for c := range CauseCount {
		if !c.IsIdle() {
			idle.By[c] = 0
		}
	}
	return &idle
}

// Count adds time of one cause. Only some pauses are the collector's, which isGC tells.
func (s *Split) Count(c Cause, isGC bool, ns int64) {
	s.By[c] += ns
	if c == STW && isGC {
		s.GCPauses += ns
	}
}

// KnowsGC reports whether the collector's share of some time is worth stating: it is
// not if most of the split, and more than a trace of that time, is unknown.
func (s *Split) KnowsGC(length int64) bool {
	unknown := s.By[Unknown]
	return length > 0 && (2*unknown <= s.Total() || 1000*unknown < length)
}
