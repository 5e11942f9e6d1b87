package profile

import (
	"math"

	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// SliceCount is the number of equal slices of time for which totals are kept
// too, so that a cost which grows during a run can be told from a steady one.
const SliceCount = 16

// Slices is time in each slice of a span.
type Slices [SliceCount]int64

// Add adds other's time to s.
func (s *Slices) Add(other *Slices) {
	for i, ns := range other {
		s[i] += ns
	}
}

// SliceOf returns slice i of whole.
func SliceOf(whole interval.Span, i int) interval.Span {
	return interval.Span{
		Start: whole.Start + whole.Len()*int64(i)/SliceCount,
		End:   whole.Start + whole.Len()*int64(i+1)/SliceCount,
	}
}

// SliceAt returns the index of the slice of whole that holds a time, or is nearest to it.
func SliceAt(whole interval.Span, at int64) int {
	return int(max(min((at-whole.Start)*SliceCount/max(whole.Len(), 1), SliceCount-1), 0))
}

// AddOver shares ns out among the slices of whole that span overlaps.
func (s *Slices) AddOver(whole, span interval.Span, ns int64) {
	i, last := SliceAt(whole, span.Start), SliceAt(whole, span.End)
	for total := ns; i < last; i++ {
		part := min(Scale(total, SliceOf(whole, i).Clip(span).Len(), span.Len()), ns)
		s[i] += part
		ns -= part
	}
	s[last] += ns
}

// Total returns the time of all slices.
func (s *Slices) Total() (total int64) {
	for _, ns := range s {
		total += ns
	}
	return total
}

// Scale returns n * part / whole.
func Scale(n, part, whole int64) int64 {
	return int64(math.Round(float64(n) * float64(part) / float64(max(whole, 1))))
}
