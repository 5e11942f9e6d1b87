// Package summary turns what package attribute found into what a reader wants:
// a verdict, ranked lists, notes on what is missing, and advice.
package summary

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

const (
	// DefaultMinGap is well above the cost of a launch and a synchronize.
	DefaultMinGap = 100 * time.Microsecond
	// defaultBetween names the ranges that stand for work when there is no GPU.
	defaultBetween = "kernel"
)

// Options says which gaps to look at.
type Options struct {
	MinGap time.Duration
	// Between, if set, takes ranges of that name for the work, GPU or no GPU.
	// The default is the name that the report remembers.
	Between string
	// From and To, if set, are each a time on the report's clock, such as 1.5s,
	// or else the name of a range: the start of its first, and the end of its last.
	From, To string
}

// Findings is the whole result.
type Findings struct {
	*attribute.Result
	Report  *model.Report
	Options Options // with Between filled in, if ranges were used
	Window  interval.Span

	Source    string // "trace", "metrics" or "none"
	Complete  bool
	HasStacks bool

	Sites       []Site    // of all the time in Totals, largest first
	GPUSites    []GPUSite // of all the work, largest first
	Worst       []Worst
	Allocations // in all processes
	Goroutines  []GoroutineTotal
	Heap        Heap      // of the process that the findings are most about
	Overhead    *Overhead // nil if the report does not say
	Pace        Pace
	Memory      attribute.DeviceMemory
	// Request, if not nil, is a range that the GC slowed from within, or the one
	// that the user asked about. RequestSites is where its time went.
	Request      *attribute.RangeTotal
	RequestSites []Site

	Verdict string
	Notes   []string // what is missing or distorted
	Advice  []Advice

	blindSpots bool   // a note says why the hooks missed some time
	focused    *focus // see focus
}

// Analyze finds and explains the gaps in r. If Window refuses the options,
// nothing is in the window, and a note says why.
func Analyze(r *model.Report, options Options) *Findings {
	f := &Findings{Report: r, Options: options}
	f.Options.Between = cmp.Or(options.Between, r.Between)
	if !hasWork(r) {
		f.Options.Between = cmp.Or(f.Options.Between, defaultBetween)
	}
	var err error
	if f.Window, err = Window(r, options); err != nil {
		f.note("%v.", err)
	}
	f.HasStacks = slices.ContainsFunc(r.Processes, func(p *model.Process) bool { return len(p.Stacks) > 0 })
	f.Result = attribute.Analyze(r, attribute.Options{MinGap: int64(options.MinGap), Between: f.Options.Between, Window: f.Window})
	f.findSites()
	f.findWorst()
	f.findRequest()
	f.sumRuntime()
	f.findPace()
	f.noteReport()
	f.noteDevices()
	f.noteOverhead()
	f.Verdict = f.verdict() + f.paceSentence()
	f.advise()
	return f
}

func hasWork(r *model.Report) bool {
	return slices.ContainsFunc(r.Processes, func(p *model.Process) bool { return len(p.Work) > 0 })
}

// Window returns the part of the report that From and To choose.
func Window(r *model.Report, options Options) (interval.Span, error) {
	from, err := spanNamed(r, "--from", options.From)
	if err != nil {
		return interval.Span{}, err
	}
	to, err := spanNamed(r, "--to", options.To)
	if err != nil {
		return interval.Span{}, err
	}
	if from.Start >= to.End {
		return interval.Span{}, fmt.Errorf("--from %s is at %v, which is not before --to %s at %v", options.From, time.Duration(from.Start), options.To, time.Duration(to.End))
	}
	return interval.Span{Start: from.Start, End: to.End}, nil
}

func spanNamed(r *model.Report, flag, value string) (interval.Span, error) {
	if value == "" {
		return interval.Always, nil
	} else if at, err := time.ParseDuration(value); err == nil {
		return interval.Span{Start: int64(at), End: int64(at)}.Clip(interval.Always), nil
	}
	name, all := slices.Index(r.Names, value), interval.Never
	for _, p := range r.Processes {
		for i := range p.Ranges {
			if int(p.Ranges[i].Name) == name {
				all = all.Hull(p.Ranges[i].Span)
			}
		}
	}
	if all == interval.Never {
		return all, fmt.Errorf("%s %q is neither a time, such as 1.5s, nor the name of a range in the report", flag, value)
	}
	return all, nil
}

// GCShare returns the highest share that the collector is known to have cost any device.
func (f *Findings) GCShare() float64 {
	least, _ := f.GCShareBounds()
	return least
}

// GCShareBounds returns GCShare, and what it would be if all unknown time were the collector's.
func (f *Findings) GCShareBounds() (least, most float64) {
	for _, d := range f.Devices {
		least, most = max(least, d.GCShare()), max(most, ratio(d.Totals.GC()+d.Totals.By[attribute.Unknown], d.Span.Len()))
	}
	if slices.ContainsFunc(f.Report.Warnings, isImportError) { // the work that nsys lost could hide anything
		most = 1
	}
	return least, most
}

// KnowsGC reports whether a share of the collector's is worth stating: it is
// not if most of the gaps' time, and more than a trace of all, is unknown.
func KnowsGC(s *attribute.Split, span int64) bool {
	unknown := s.By[attribute.Unknown]
	return span > 0 && (2*unknown <= s.Total() || 1000*unknown < span)
}

// Span returns the devices' time, added up.
func (f *Findings) Span() int64 {
	return f.sum(func(d *attribute.Device) int64 { return d.Span.Len() })
}

// ShortGaps returns the devices' idle time in gaps under Options.MinGap.
func (f *Findings) ShortGaps() int64 {
	return f.sum(func(d *attribute.Device) int64 { return d.ShortGaps })
}

// GapCount returns the number of gaps on all devices.
func (f *Findings) GapCount() int {
	return int(f.sum(func(d *attribute.Device) int64 { return int64(d.GapCount) }))
}

func (f *Findings) sum(of func(*attribute.Device) int64) (total int64) {
	for _, d := range f.Devices {
		total += of(d)
	}
	return total
}

// Idle returns all idle time, short gaps included, and the time that it is a
// part of. A GPU that processes share counts once, as it does in gpus.
func (f *Findings) Idle() (idle, span int64, gpus int) {
	counted := map[uint32]bool{}
	for _, d := range f.Devices {
		if len(d.Others) == 0 {
			idle, span, gpus = idle+d.Idle(), span+d.Span.Len(), gpus+1
		} else if !counted[d.GPU] {
			all, inUse := append([]*attribute.Device{d}, d.Others...), []interval.Span{}
			for _, user := range all {
				inUse = append(inUse, user.Span)
			}
			length := interval.Union(inUse).Len()
			idle, span, gpus, counted[d.GPU] = idle+length-attribute.Busy(all).Len(), span+length, gpus+1, true
		}
	}
	return idle, span, gpus
}

func ratio(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

func (f *Findings) note(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}
