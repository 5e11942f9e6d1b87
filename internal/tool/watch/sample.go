package watch

import (
	"cmp"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// sampleOf returns the part of a window's recording in which all of the work is known.
//
// Work that was launched before the window has no record, and its time would pass for idle. Under
// a steady load, it is over once the window's own slowest piece would be. So that much is left
// out at the start, whether the GPU was busy then or not, which keeps the sample fair.
func sampleOf(report *model.Report, length time.Duration, between string) interval.Span {
	p := report.Processes[0]
	seen := interval.Never
	for _, decoded := range p.Decoded {
		seen = seen.Hull(decoded.Span)
	}
	if seen == interval.Never {
		return interval.Span{}
	}
	if between == "" && p.HasGPURecords {
		known := interval.Set{seen}.Without(p.GPUUnseen)
		if len(known) == 0 {
			return interval.Span{}
		}
		seen = known[0].Hull(known[len(known)-1])
	}
	// The tracer runs on for a moment after the annotations have ended.
	seen.End = min(seen.End, seen.Start+int64(length))

	if between != "" || p.Work.Len() == 0 {
		seen.Start += longestRange(report, cmp.Or(between, profile.DefaultBetween))
	} else {
		seen.Start += slowestWork(p)
	}
	if seen.Len() == 0 {
		return interval.Span{}
	}
	return seen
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

func longestRange(report *model.Report, name string) (longest int64) {
	for r := range report.Processes[0].Ranges.All {
		if report.Names[r.Name] == name {
			longest = max(longest, r.Len())
		}
	}
	return longest
}
