package load

import (
	"fmt"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
)

// Most events are kept on disk, and a report may have any number of them. These limits are on what
// the analysis must hold in memory, of which a small gzip can ask for any amount. Each is far above what
// a program records.
const (
	maxProcesses = 4096
	// maxDevices counts a GPU once for each process that uses it. The analysis looks at each pair of them.
	maxDevices = 1024
	maxNames   = 1 << 20
	// maxTextBytes holds for the names and stacks together.
	maxTextBytes = 256 << 20
	// maxOpen is the most ranges that have begun and not ended at one time.
	maxOpen = 1 << 18
	// maxRangeHours is the length of a process's ranges, added up. A long range is explained in parts, which
	// take disk and time: this limit is about a minute's work. It is that of 30,000 connections that are open for 10 minutes.
	maxRangeHours = 5000
	// maxCrowd is the most events of one kind that must be read together to explain one instant.
	maxCrowd = 1 << 22
)

var (
	errProcesses = overLimit(maxProcesses, "processes")
	errDevices   = overLimit(maxDevices, "devices")
	errNames     = fmt.Errorf("%w; give ranges of one kind one name, and their ids as payloads", overLimit(maxNames, "different names"))
	errText      = overLimit(maxTextBytes>>20, "MiB of names and stacks")
	errOpen      = fmt.Errorf("%w; end each range that the program starts", overLimit(maxOpen, "ranges open at once"))
	errRangeTime = overLimit(maxRangeHours, "hours inside ranges, added up")
	errCrowd     = overLimit(maxCrowd, "events at one time")
)

func overLimit(limit int, what string) error {
	return fmt.Errorf("is over the limit of %d %s", limit, what)
}

// checkCrowds takes a process that has been read whole.
func checkCrowds(p *model.Process) error {
	most := max(p.Ranges.Crowd(), p.Work.Crowd(), p.Calls.Crowd(), p.StreamWaits.Crowd(), p.Overhead.Crowd(), p.Memory.Crowd(),
		p.Pauses.Crowd(), p.Losses.Crowd(), p.Moves.Crowd(), p.Births.Crowd(), p.CCalls.Crowd(), p.CallCounts.Crowd(),
		p.Samples.Crowd(), p.Throttles.Crowd(), p.Pagings.Crowd(), p.Allocs.Crowd(), p.NativeSamples.Crowd())
	if most > maxCrowd {
		return errCrowd
	}
	if p.Ranges.Crowd() <= maxOpen {
		return nil
	}
	// Ranges that all end in the file may overlap all the same. The ended ones are dropped now and then.
	var ends []int64
	for r := range p.Ranges.All {
		ends = append(ends, r.End)
		if len(ends) == 2*maxOpen {
			ends = slices.DeleteFunc(ends, func(end int64) bool { return end <= r.Start })
			if len(ends) > maxOpen {
				return errOpen
			}
		}
	}
	return nil
}
