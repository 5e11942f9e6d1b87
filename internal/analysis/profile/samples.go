package profile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gonvtx/gonvtx/internal/event"
)

// Samples is some of a profile's samples. Its methods never change them.
type Samples []*Sample

// Where returns the samples that keep accepts.
func (all Samples) Where(keep func(*Sample) bool) (kept Samples) {
	for _, s := range all {
		if keep(s) {
			kept = append(kept, s)
		}
	}
	return kept
}

// Without returns the samples that drop does not accept.
func (all Samples) Without(drop func(*Sample) bool) Samples {
	return all.Where(func(s *Sample) bool { return !drop(s) })
}

// Time returns the time of all of them.
func (all Samples) Time() (total int64) {
	for _, s := range all {
		total += s.Time
	}
	return total
}

// Sum adds up all of their figures.
func (all Samples) Sum() (sum Amount) {
	for _, s := range all {
		sum.Add(&s.Amount)
	}
	return sum
}

// Split returns their time by cause.
func (all Samples) Split() *Split {
	split := new(Split)
	for _, s := range all {
		split.Count(s.Cause, s.IsGC, s.Time)
	}
	return split
}

// Mostly reports whether over half of their time is in samples that match.
func (all Samples) Mostly(match func(*Sample) bool) bool {
	return 2*all.Where(match).Time() > all.Time()
}

// GroupBy returns the samples of each key. The group with the most time is first, or else that with the most bytes.
func GroupBy[K comparable](all Samples, keyOf func(*Sample) K) []Samples {
	type group struct {
		samples Samples
		time    int64
		bytes   uint64
	}
	var groups []*group
	byKey := map[K]*group{}
	for _, s := range all {
		key := keyOf(s)
		g := byKey[key]
		if g == nil {
			g = new(group)
			byKey[key] = g
			groups = append(groups, g)
		}
		g.samples = append(g.samples, s)
		g.time += s.Time
		g.bytes += s.Bytes
	}
	slices.SortStableFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(b.time, a.time), cmp.Compare(b.bytes, a.bytes))
	})
	sorted := make([]Samples, len(groups))
	for i, g := range groups {
		sorted[i] = g.samples
	}
	return sorted
}

// BySite groups the samples that agree in all but their whole stacks. The JSON's sites are these groups.
func (all Samples) BySite() []Samples {
	type key struct {
		Site
		chain string
	}
	return GroupBy(all, func(s *Sample) key { return key{s.Site, s.chainKey()} })
}

func (s *Sample) chainKey() (key string) {
	for _, step := range s.Chain {
		key += fmt.Sprintln(step.Goroutine, step.At.Frame, step.Means)
	}
	return key
}

// A Line is what sets apart the rows of a table of sites.
type Line struct {
	frame, until           *event.Frame
	function, caller, what string
	cause                  Cause
	outside                Outside
	isGC, isHeldUp         bool
}

// Line is the same for the samples that ByLine groups.
func (s *Sample) Line() Line {
	line := Line{
		s.Frame, s.Until.Frame, s.Function(), FunctionOf(s.Caller), FunctionOf(s.Callee),
		s.Cause, s.Outside, s.IsGC, s.IsHeldUp,
	}
	if s.Cause == CUDAAPI {
		line.what = s.Reason
	}
	return line
}

// ByLine groups the samples of each line, caller, callee and cause, whichever chains led there.
func (all Samples) ByLine() []Samples { return GroupBy(all, (*Sample).Line) }

// ByFunction is ByLine with each function's lines and callees together.
func (all Samples) ByFunction() []Samples {
	return GroupBy(all, func(s *Sample) Line {
		line := s.Line()
		line.frame, line.until = nil, nil
		if s.Cause != CUDAAPI {
			line.what = ""
		}
		return line
	})
}

// ByLocation groups the samples of each line and caller.
func (all Samples) ByLocation() []Samples {
	return GroupBy(all, func(s *Sample) Location { return s.Location })
}

// ByRole groups the samples of the goroutines that were started with one function.
func (all Samples) ByRole() []Samples {
	return GroupBy(all, func(s *Sample) string { return s.Goroutine })
}

// Largest returns the first of the groups, or nil if there are no samples.
func (all Samples) Largest(by func(Samples) []Samples) Samples {
	if len(all) == 0 {
		return nil
	}
	return by(all)[0]
}

// Main returns a sample that speaks for all of them: one from the largest site of their largest line.
// With no samples it returns an empty one.
func (all Samples) Main() *Sample {
	if len(all) == 0 {
		return new(Sample)
	}
	return all.Largest(Samples.ByLine).Largest(Samples.BySite)[0]
}
