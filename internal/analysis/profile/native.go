package profile

import (
	"slices"

	"github.com/gonvtx/gonvtx/internal/event"
)

// An InC says what C code did with the time of a sample of the cause Native.
type InC struct {
	// IsKnown is false if C code was not sampled there. The rest is then empty.
	IsKnown bool
	// IsHelper says that a thread of the library's own ran this, presumably while the caller waited for it.
	IsHelper bool
	// Stack has only C frames, which are kept out of Sample.Stack since the user can seldom edit them. It can be empty.
	Stack event.Stack
	// WaitsIn is the system call that it waited in, "page fault" or "unknown". It is empty if the code ran.
	WaitsIn string
}

// Site returns the frame that a programmer would look at, or nil.
func (c *InC) Site() *event.Frame {
	if i := c.Stack.NativeSite(); i >= 0 {
		return c.Stack[i]
	}
	return nil
}

// WholeStack returns the sample's stack with its C frames.
func (s *Sample) WholeStack() event.Stack { return slices.Concat(s.InC.Stack, s.Stack) }

// RunsInC reports whether C code is known to have run in the sample's time.
func (s *Sample) RunsInC() bool { return s.InC.IsKnown && s.InC.WaitsIn == "" }

// WaitsInC reports whether C code is known to have waited.
func (s *Sample) WaitsInC() bool { return s.InC.WaitsIn != "" }

// WaitsForCLock reports whether C code waited to take a lock, which lets one thread at a time go on.
func (s *Sample) WaitsForCLock() bool { return s.WaitsInC() && s.InC.Stack.TakesCLock() }

// InC returns the samples for which it is known what C code did.
func (all Samples) InC() Samples { return all.Where(func(s *Sample) bool { return s.InC.IsKnown }) }

// ByCSite groups the samples of each site in C code. It leaves out those with none.
func (all Samples) ByCSite() []Samples {
	known := all.Where(func(s *Sample) bool { return len(s.InC.Stack) > 0 })
	return GroupBy(known, func(s *Sample) event.Frame { return *s.InC.Site() })
}

// MainCFunction returns the C function to name for the samples, and those that are in it or its callees.
// It is the innermost with a name that holds most of their time, or else their largest site. It is nil if they have no C frames.
func (all Samples) MainCFunction() (*event.Frame, Samples) {
	sites := all.ByCSite()
	if len(sites) == 0 {
		return nil, nil
	}
	type total struct {
		time int64
		last *Sample // so that a recursive function counts once
	}
	totals, whole := map[event.Frame]total{}, int64(0)
	for _, site := range sites {
		whole += site.Time()
		for _, s := range site {
			for _, f := range s.InC.Stack {
				if t := totals[*f]; t.last != s {
					totals[*f] = total{t.time + s.Time, s}
				}
			}
		}
	}
	holdsMost := func(f *event.Frame) bool {
		return f.HasName() && !f.IsOfCSystem() && Ratio(totals[*f].time, whole) >= mostOfNode
	}
	// Of the functions that hold most, the innermost is under the others, and so holds least.
	var main *event.Frame
	for _, s := range all {
		if i := slices.IndexFunc(s.InC.Stack, holdsMost); i >= 0 && (main == nil || totals[*s.InC.Stack[i]].time < totals[*main].time) {
			main = s.InC.Stack[i]
		}
	}
	if main == nil {
		return sites[0][0].InC.Site(), sites[0]
	}
	isMain := func(f *event.Frame) bool { return *f == *main }
	return main, all.Where(func(s *Sample) bool { return slices.ContainsFunc(s.InC.Stack, isMain) })
}

// MainCWait returns the system call in which the samples waited longest, or "".
func (all Samples) MainCWait() string {
	calls := GroupBy(all.Where((*Sample).WaitsInC), func(s *Sample) string { return s.InC.WaitsIn })
	if len(calls) == 0 {
		return ""
	}
	return calls[0][0].InC.WaitsIn
}
