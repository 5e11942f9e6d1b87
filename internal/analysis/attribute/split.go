package attribute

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

func (s *Split) count(at *Place, ns int64) {
	s.By[at.Cause] += ns
	if at.IsGCPause {
		s.GCPauses += ns
	}
}

func (s *Split) countAll(pieces []Piece) {
	for i := range pieces {
		s.count(&pieces[i].Place, pieces[i].Time)
	}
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

// SplitOf returns the time of places by cause.
func SplitOf(places []PlaceTotal) *Split {
	s := new(Split)
	for i := range places {
		s.count(&places[i].Place, places[i].Time)
	}
	return s
}
