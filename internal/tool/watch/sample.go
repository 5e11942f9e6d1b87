package watch

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// A sighting is how much of the GPU's work one process's recording of a window can show.
type sighting struct {
	sample       interval.Span // the part in which all of the work is known
	hasLongWork  bool          // some work is too long for the window
	mayAwaitWork bool          // the process waited in C all through, or called CUDA and finished no work
}

// sight allows for work that was launched before the window. That has no record, and its time would
// pass for idle. Under a steady load, it is over once the window's own slowest piece would be. So that
// much is left out at the start, whether the GPU was busy then or not, which keeps the sample fair.
// Rarer and longer work shows only as a call to C that is under way at the start, so that is left out too.
func sight(report *model.Report, length time.Duration, between string) (s sighting) {
	p := report.Processes[0]
	seen := interval.Never
	for _, decoded := range p.Decoded {
		seen = seen.Hull(decoded.Span)
	}
	if seen == interval.Never {
		return s
	}
	// The tracer runs on for a moment after the annotations have ended.
	seen.End = min(seen.End, seen.Start+int64(length))
	waitsEnd := earlierCallsEnd(p, seen.Start)
	spansAll := func(end int64) bool { return end >= seen.End }
	s.mayAwaitWork = slices.ContainsFunc(waitsEnd, spansAll) || p.Work.Len() == 0 && p.Calls.Len() > 0
	waitsEnd = slices.DeleteFunc(waitsEnd, spansAll) // a goroutine may live in C, beside those that launch

	firstWork, slowest := p.Work.Extent().Start, slowestWork(p)
	if between != "" || p.Work.Len() == 0 {
		firstWork, slowest = rangesNamed(report, cmp.Or(between, profile.DefaultBetween))
	}
	if between == "" && p.HasGPURecords {
		known := interval.Set{seen}.Without(p.GPUUnseen)
		if len(known) == 0 {
			return sighting{hasLongWork: true}
		}
		seen = known[0].Hull(known[len(known)-1])
		for _, unfinished := range p.GPULosses {
			slowest = max(slowest, unfinished.Len())
		}
	}
	s.sample = interval.Span{Start: seen.Start + slowest, End: seen.End}
	for _, end := range waitsEnd {
		if end <= firstWork {
			s.sample.Start = max(s.sample.Start, end)
		}
	}
	// A sliver between two long pieces of work would be all gap.
	if s.sample.Len() < int64(length)/50 {
		return sighting{hasLongWork: true}
	}
	s.hasLongWork = slowest > int64(length)/4 // unfinished, it may have far to go
	return s
}

// earlierCallsEnd returns the end of each call to C that was under way at start.
func earlierCallsEnd(p *model.Process, start int64) []int64 {
	// A long call is recorded in pieces, each of which begins where the last ended.
	ends := map[uint64]int64{}
	for call := range p.CCalls.All {
		if call.Start <= max(start, ends[call.Goroutine]) {
			ends[call.Goroutine] = call.End
		}
	}
	return slices.Collect(maps.Values(ends))
}

// slowestWork returns the longest time from a launch to the end of its work.
func slowestWork(p *model.Process) (slowest int64) {
	launchedAt := map[uint32]int64{}
	for call := range p.Calls.All {
		launchedAt[call.Correlation] = call.Start
	}
	for work := range p.Work.All {
		start, isKnown := launchedAt[work.Correlation]
		if !isKnown {
			start = work.Start
		}
		slowest = max(slowest, work.End-start)
	}
	return slowest
}

// rangesNamed returns when the first of those ranges starts, and the length of the longest.
func rangesNamed(report *model.Report, name string) (first, longest int64) {
	first = math.MaxInt64
	for r := range report.Processes[0].Ranges.All {
		if report.Names[r.Name] == name {
			first, longest = min(first, r.Start), max(longest, r.Len())
		}
	}
	return first, longest
}
