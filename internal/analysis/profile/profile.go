// Package profile holds the result of a run. Every view reads it, and none adds up events itself.
//
// A [Profile] is mostly a list of samples, as in pprof. A [Sample] is an amount of time, or of
// memory, with the stack and the cause that it belongs to. Its [Kind] says what was measured,
// such as the GPU's idle time or its work. A view picks samples with [Samples.Where], and then
// sums them, groups them, or makes a call tree of them. [Profile.PlaceOf] walks that tree to the
// function that a report names.
//
// The figures that belong to no stack are in a [Device], a [Process] or a [Range]. cause.go has the one table
// of causes, and location.go chooses the frame that a stack is named by.
//
// A profile refers to nothing in the file that it came from. So it can be kept after that file
// is closed, added to another, and saved. Times are nanoseconds.
package profile

import (
	"cmp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

const (
	// BriefGap is well above the cost of a launch and a synchronize. There can be
	// millions of gaps under it, so their causes are estimated from some of them.
	BriefGap = 100_000
	// WorstCount is how many of the longest gaps a profile keeps.
	WorstCount = 20
	// DefaultBetween names the ranges that stand for work when there is no GPU.
	DefaultBetween = "kernel"
)

// A Profile is what one report shows, or several that were added up.
type Profile struct {
	MinGap   int64  // the length from which a gap's samples are of the kind Gap
	Between  string // the name of the ranges that stand for work, if any do
	From, To string // as the user gave them
	// Span is the whole run, from its first event to its last, as far as From and To cover it.
	Span interval.Span
	// BeforeHooks is the program's time before Span, which went to the init of packages that come before gonvtx. Only a recording says.
	BeforeHooks int64
	Coverage

	Processes []*Process
	Devices   []*Device // in the order of their processes
	Ranges    []*Range  // longest first
	Samples   Samples
	Worst     []*WorstGap // longest first

	// Focus names the ranges whose inside has samples: a server's requests, or ranges that the
	// collector slowed from within. IsAboutFocus says that they matter more than the gaps do.
	Focus        string
	IsAboutFocus bool
	// GPU is the profile of the GPU's own work, if the user named ranges to take its place.
	GPU *Profile
}

// Coverage says how much of the run a profile knows.
type Coverage struct {
	Source    string // "trace", "metrics" or "none"
	IsTrace   bool   // it comes from a Go execution trace, and not from the hooks
	HasStacks bool
	HasWork   bool // the report has work on a real GPU, if not in the part that was analysed
	UsesMPS   bool // the processes on one GPU ran at once, under NVIDIA's Multi-Process Service
	Complete  bool
	CutShort  string // why the end of the run is missing; empty if it is not
	// IsDamaged says that nsys lost a part of the capture, in which anything may have happened.
	IsDamaged bool
	// Lacks has a note on each thing that is missing. HasBlindSpots says that one is about the runtime's events.
	Lacks         []string
	HasBlindSpots bool
}

// A Device is one process's work on one GPU, or its ranges that stand for that.
type Device struct {
	PID uint32
	ID  uint32 // as the process numbers it
	GPU uint32 // as the machine does
	// Span lasts from its first work to its last. StartUp is the part of that which went to what is done once.
	Span, StartUp interval.Span
	// Length is the time for which it was observed. Unseen is the rest of Span, in which work may be missing.
	Length, Unseen int64
	// Shared is set if processes took turns on the GPU. The first of their devices has the GPU's
	// figures, and the others have zeros, so that the GPU counts once.
	Shared *Usage
	// MayBeSlices says that the report cannot tell one shared GPU from several MIG slices.
	MayBeSlices bool

	WorkCount   int
	LaunchCount int // WorkCount, with the nodes of each graph launch counted as one
	GapCount    int // of MinGap or more
	// Steps counts the gaps of BriefGap or more. A program's loop usually leaves one in each round.
	Steps int
	// Unevenness is how far the length of such a gap usually is from the median, as a part of the median.
	Unevenness                            float64
	MedianGap, MedianKernel, MedianLaunch int64

	Inferred int64 // the time of the gaps whose launcher was inferred
	// Collectives is the time in which it ran only kernels that wait for other ranks.
	Collectives Slices
	// PerSample is the most idle time that one CPU sample of a culprit speaks for.
	PerSample int64
}

// Usage is the time for which a GPU was observed, and the part of that in which it ran nothing.
type Usage struct{ Length, Idle int64 }

// Has reports whether a sample is the device's.
func (d *Device) Has(s *Sample) bool { return s.PID == d.PID && s.Device == d.ID }

// A WorstGap is one of the longest gaps.
type WorstGap struct {
	interval.Span
	PID, Device   uint32
	Before, After string // the names of the work on both sides
	Range         string // the launcher's innermost range over most of it
	Samples       Samples
}

// MainSite returns the samples of the largest site of the gap's main cause.
func (g *WorstGap) MainSite() Samples {
	return g.Samples.Where(Because(g.Samples.Split().Top())).Largest(Samples.ByFunction)
}

// Of returns the samples of those kinds.
func (p *Profile) Of(kinds ...Kind) Samples {
	return p.Samples.Where(func(s *Sample) bool { return slices.Contains(kinds, s.Kind) })
}

// Idle returns the samples of all the time in which a device ran nothing, however short the gap.
func (p *Profile) Idle() Samples { return p.Of(Gap, ShortGap).Where((*Sample).IsIdle) }

// Length returns the devices' time, added up.
func (p *Profile) Length() (length int64) {
	for _, d := range p.Devices {
		length += d.Length
	}
	return length
}

// GapCount returns the number of gaps of MinGap or more, on all devices.
func (p *Profile) GapCount() (count int) {
	for _, d := range p.Devices {
		count += d.GapCount
	}
	return count
}

// Usage adds up the GPUs, and says how many there are. One that processes share counts once.
func (p *Profile) Usage() (all Usage, gpus int) {
	idle := p.Idle()
	for _, d := range p.Devices {
		one := d.Shared
		if one == nil {
			one = &Usage{d.Length, idle.Where(d.Has).Time()}
		}
		if d.Shared == nil || one.Length > 0 {
			gpus++
		}
		all.Length += one.Length
		all.Idle += one.Idle
	}
	return all, gpus
}

// WorkSpan returns the time from the first piece of work on any device to the last, or interval.Never.
func (p *Profile) WorkSpan() interval.Span {
	work := interval.Never
	for _, d := range p.Devices {
		work = work.Hull(d.Span)
	}
	return work
}

// A Stretch is a phase of all the devices.
type Stretch struct {
	interval.Span
	Length int64 // of the devices together
}

// Stretches divides the devices' time. The length of startUp is 0 if none has one.
func (p *Profile) Stretches() (startUp, steady Stretch) {
	startUp.Span, steady.Span = interval.Never, interval.Never
	for _, d := range p.Devices {
		if d.StartUp.Len() > 0 {
			startUp.Span = startUp.Hull(d.StartUp)
		}
		startUp.Length += d.StartUp.Len()
		steady.Span = steady.Hull(interval.Span{Start: d.Span.Start + d.StartUp.Len(), End: d.Span.End})
		steady.Length += max(d.Length-d.StartUp.Len(), 0)
	}
	return startUp, steady
}

// Stalled returns the device that was idle longest in the steady state, or nil if there is no device.
func (p *Profile) Stalled() (stalled *Device) {
	idle, most := p.Idle().Where(During(Steady)), int64(-1)
	for _, d := range p.Devices {
		if ns := idle.Where(d.Has).Time(); ns > most {
			stalled, most = d, ns
		}
	}
	return stalled
}

// Process returns the process with that id. It is empty if the profile has none.
func (p *Profile) Process(pid uint32) *Process {
	for _, process := range p.Processes {
		if process.PID == pid {
			return process
		}
	}
	return new(Process)
}

// Subject returns the process that advice is about: that of Stalled, or with no device the one that collected most often.
func (p *Profile) Subject() *Process {
	if d := p.Stalled(); d != nil {
		return p.Process(d.PID)
	}
	if len(p.Processes) == 0 {
		return new(Process)
	}
	return slices.MaxFunc(p.Processes, func(a, b *Process) int {
		return cmp.Or(cmp.Compare(a.Heap.Cycles, b.Heap.Cycles), cmp.Compare(a.Traced, b.Traced))
	})
}

// GCShare returns the highest share of a device's time that the collector is known to have cost it,
// and what that would be if all unknown and unseen time were the collector's. It counts the samples
// that are given, such as those of the kind Gap. isKnown is false if most of their time is unknown.
func (p *Profile) GCShare(gaps Samples) (least, most float64, isKnown bool) {
	for _, d := range p.Devices {
		split := gaps.Where(d.Has).Split()
		share := Ratio(split.GC(), d.Length)
		if share > least || share == least && !isKnown {
			least, isKnown = share, split.KnowsGC(d.Length)
		}
		most = max(most, Ratio(split.GC()+split.By[Unknown]+d.Unseen, d.Length+d.Unseen))
	}
	if p.IsDamaged {
		most = 1
	}
	return least, most, isKnown && gaps.Split().KnowsGC(p.Length())
}

// Pace returns the GC's pace in the process where profiling changed it in the way that matters most.
func (p *Profile) Pace() Pace {
	pace := p.Subject().Pace
	for _, d := range p.Devices {
		other := p.Process(d.PID).Pace
		if !pace.HidesGC() && (other.HidesGC() || other.Factor() > pace.Factor()) {
			pace = other
		}
	}
	return pace
}

// Ratio returns part / whole, and does not divide by 0.
func Ratio(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

// DeviceWord is what a report calls the thing that waits. Ranges that the user chose, or a trace's regions, need not stand for a GPU.
func (p *Profile) DeviceWord() string {
	if p.Between != "" && (p.IsTrace || p.Between != DefaultBetween) {
		return "device"
	}
	return "GPU"
}
