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
	"github.com/gonvtx/gonvtx/internal/event"
)

const (
	// DefaultMinGap is well above the cost of a launch and a synchronize.
	DefaultMinGap = 100 * time.Microsecond
	// DefaultBetween names the ranges that stand for work when there is no GPU.
	DefaultBetween = "kernel"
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
	// Beside is reports of other processes from the same time, for which those in this one may have waited.
	Beside []*model.Report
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

	// Steady is the devices' time without StartUp, which is nil if there was none.
	// The verdict and the advice are about Steady. All other figures are of the whole run.
	StartUp, Steady *Phase
	// Stalled is the device that was idle longest in the steady state, or nil if there is no device.
	Stalled *attribute.Device
	// GPU is the findings on the GPU's own work, if the user named ranges to take its place. Else it is nil.
	GPU *Findings

	Sites       []Site    // of all the time in Totals, largest first
	GPUSites    []GPUSite // of all the work, largest first
	Worst       []Worst
	Allocations // in all processes
	Goroutines  []GoroutineTotal
	GCCost      GCCost    // only if there is no device
	Heap        Heap      // of the process that the findings are most about
	Overhead    *Overhead // nil if the report does not say
	Pace        Pace
	Memory      attribute.DeviceMemory
	// Request, if not nil, is a range that the GC slowed from within, or the one
	// that the user asked about. RequestSites is where its time went.
	Request      *attribute.RangeTotal
	RequestSites []Site

	// Verdict is Lead and then Details. Lead is a sentence on how idle the GPU was, and mostly one on why.
	Verdict, Details string
	Lead             []string

	Notes  []string // what is missing or distorted
	Advice []Advice

	blindSpots bool     // a note says why the hooks missed some time
	focused    []*focus // see focuses
	// finer is the findings with the default MinGap, if the user's leaves most of the idle time without a cause.
	finer        *Findings
	startsUp     map[*attribute.Device]bool
	sharedTimes  map[*attribute.Device][2]int64
	callees      calleeFinder
	calleeFrames map[string]*event.Frame
}

// Analyze finds and explains the gaps in r. If Window refuses the options,
// nothing is in the window, and a note says why.
func Analyze(r *model.Report, options Options) *Findings {
	options.Between = cmp.Or(options.Between, r.Between)
	if !hasWork(r) {
		options.Between = cmp.Or(options.Between, DefaultBetween)
	}
	return analyze(r, options)
}

func analyze(r *model.Report, options Options) *Findings {
	f := &Findings{Report: r, Options: options, sharedTimes: map[*attribute.Device][2]int64{}}
	var err error
	f.Window, err = Window(r, options)
	if err != nil {
		f.note("%v.", err)
	}
	f.HasStacks = slices.ContainsFunc(r.Processes, func(p *model.Process) bool { return len(p.Stacks) > 0 })
	f.Result = attribute.Analyze(r, attribute.Options{
		MinGap: int64(options.MinGap), Between: options.Between, Window: f.Window, Beside: options.Beside,
	})
	f.findGPUSites()
	f.findSites()
	f.findPhases()
	f.findWorst()
	f.findRequest()
	f.findGPU()
	f.findFiner()
	f.sumRuntime()
	f.findGCCost()
	f.findPace()
	f.noteReport()
	f.noteDevices()
	f.noteOverhead()
	f.findVerdict()
	f.advise()
	return f
}

// findFiner keeps a high MinGap from changing the verdict and the advice.
func (f *Findings) findFiner() {
	if f.Options.MinGap > DefaultMinGap && len(f.Devices) > 0 && ratio(f.Steady.ShortGaps, f.Steady.IdleTime()) > 0.5 {
		options := f.Options
		options.MinGap = DefaultMinGap
		f.finer = analyze(f.Report, options)
	}
}

func hasWork(r *model.Report) bool {
	return slices.ContainsFunc(r.Processes, func(p *model.Process) bool { return p.Work.Len() > 0 })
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
		return interval.Span{}, fmt.Errorf("--from %s is at %v, which is not before --to %s at %v", options.From,
			time.Duration(from.Start), options.To, time.Duration(to.End))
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
		for one := range p.Ranges.All {
			if int(one.Name) == name {
				all = all.Hull(one.Span)
			}
		}
	}
	if all == interval.Never {
		return all, fmt.Errorf("%s %q is neither a time, such as 1.5s, nor the name of a range in the report", flag,
			value)
	}
	return all, nil
}

// GCShare returns the highest share that the collector is known to have cost any device.
func (f *Findings) GCShare() float64 {
	least, _ := f.GCShareBounds()
	return least
}

// GCShareBounds returns GCShare, and what it would be if all unknown and unseen time were the collector's.
func (f *Findings) GCShareBounds() (least, most float64) {
	for _, d := range f.Devices {
		hidden := d.Totals.By[attribute.Unknown] + d.Unseen
		least, most = max(least, d.GCShare()), max(most, ratio(d.Totals.GC()+hidden, d.Span.Len()))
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
	return f.sum(func(d *attribute.Device) int64 { return d.Length() })
}

// ShortGaps returns the devices' idle time in gaps under Options.MinGap.
func (f *Findings) ShortGaps() int64 {
	return f.sum(func(d *attribute.Device) int64 { return d.ShortGaps })
}

// GapCount returns the number of gaps on all devices.
func (f *Findings) GapCount() int {
	return int(f.sum(func(d *attribute.Device) int64 { return int64(d.GapLengths.Count()) }))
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
	for i, d := range f.Devices {
		isCounted := slices.ContainsFunc(f.Devices[:i], func(earlier *attribute.Device) bool {
			return slices.Contains(d.Others, earlier)
		})
		if isCounted {
			continue
		}
		length, idleTime := d.Length(), d.Idle()
		if len(d.Others) > 0 {
			length, idleTime = f.sharedTime(d)
		}
		idle += idleTime
		span += length
		gpus++
	}
	return idle, span, gpus
}

// sharedTime remembers its answers, each of which takes a pass through all the work.
func (f *Findings) sharedTime(d *attribute.Device) (length, idle int64) {
	known, ok := f.sharedTimes[d]
	if !ok {
		known[0], known[1] = d.SharedTime()
		f.sharedTimes[d] = known
	}
	return known[0], known[1]
}

func ratio(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

func (f *Findings) note(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}
