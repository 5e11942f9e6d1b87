package attribute

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/event"
)

// Options says which gaps to look at.
type Options struct {
	MinGap int64
	// Between, if set, takes ranges of that name for the work.
	Between string
	// Window leaves out the work and ranges outside it, and clips those at its
	// edges. So does each process's Captured.
	Window interval.Span
	// Beside is reports of other processes from the same time, for which those in this one may have waited.
	Beside []*model.Report
	// Cuts, if not nil, is the times at which to cut the run into stretches, in
	// order. They never change the result, which is what tests use them to show.
	Cuts []int64
}

// A Result is a report's profile, with the way to the events behind it.
type Result struct {
	Profile   *profile.Profile
	Processes []*Process // in the report's order
	Devices   []*Device  // in the order of their processes
}

// Analyze finds and explains the gaps in r. It sorts the report's plain lists, and leaves the
// profile's Coverage empty. If the report's store has an error afterwards, the result is not whole.
func Analyze(r *model.Report, options Options) *Result {
	out := &profile.Profile{MinGap: options.MinGap, Between: options.Between}
	result, callees := &Result{Profile: out}, new(calleeFinder)
	for _, raw := range r.Processes {
		p := newProcess(r, raw, options)
		p.callees = callees
		result.Processes = append(result.Processes, p)
		result.Devices = append(result.Devices, p.devices...)
		out.Processes = append(out.Processes, p.Figures)
	}
	if options.Between == "" && !r.UsesMPS {
		findSharing(result.Devices)
	}
	introduce(result.Processes, options.Beside)

	ranges := make([]*rangeTotal, len(r.Names))
	for _, p := range result.Processes {
		p.findOwners(ranges)
	}
	sorted := result.addRanges(ranges)
	result.addDevices()
	*callees = calleeFinder{loop: out.Loop(), frames: map[string]*event.Frame{}}
	for _, p := range result.Processes {
		out.Samples = append(out.Samples, p.explainAll(ranges)...)
	}
	out.Ranges = sorted()
	result.addWorst()
	result.addSpan(options.Window)
	chooseFocus(out)
	for _, p := range result.Processes {
		p.addRuntime(out)
	}
	return result
}

// addRanges returns a function that waits for the ranges to be sorted. A million names take long to sort, so that goes on beside the rest.
func (r *Result) addRanges(ranges []*rangeTotal) (sorted func() []*profile.Range) {
	// The sort reads only these, which lie close together.
	type row struct {
		time int64
		name string
		*profile.Range
	}
	rows := make([]row, 0, len(ranges))
	for _, t := range ranges {
		if t == nil {
			continue
		}
		t.findPercentiles()
		t.IsServed = t.Count >= profile.LeastRequests && slices.ContainsFunc(t.Slowest, func(one profile.Instance) bool {
			return profile.IsHandler(r.Process(one.PID).GoroutineName(one.Goroutine))
		})
		rows = append(rows, row{t.CPU, t.Name, &t.Range})
	}
	var sorting sync.WaitGroup
	sorting.Go(func() {
		slices.SortFunc(rows, func(a, b row) int {
			if a.time != b.time {
				return cmp.Compare(b.time, a.time)
			}
			return strings.Compare(a.name, b.name)
		})
	})
	return func() (all []*profile.Range) {
		sorting.Wait()
		all = slices.Grow(all, len(rows))
		for _, row := range rows {
			all = append(all, row.Range)
		}
		return all
	}
}

// Process returns the process with that id, which must be one of the report's.
func (r *Result) Process(pid uint32) *Process {
	return r.Processes[slices.IndexFunc(r.Processes, func(p *Process) bool { return p.PID == pid })]
}

func (r *Result) addDevices() {
	for i, d := range r.Devices {
		isCounted := slices.ContainsFunc(r.Devices[:i], func(earlier *Device) bool { return slices.Contains(d.Others, earlier) })
		if isCounted {
			d.Shared = new(profile.Usage)
		} else if len(d.Others) > 0 {
			d.Shared = d.sharedUsage()
		}
		d.MayBeSlices = len(d.Others) > 0 && d.gpu.UUID == ""
		r.Profile.Devices = append(r.Profile.Devices, d.Device)
		r.Profile.Samples = append(r.Profile.Samples, d.workSamples()...)
	}
}

// explainAll is the third step. It returns the samples of the gaps, and adds to ranges.
func (p *Process) explainAll(ranges []*rangeTotal) (samples profile.Samples) {
	sum, adding := p.newTotals(), new(sync.Mutex)
	inParallel(p, func(stretch interval.Span, r *room) *totals { return p.explainStretch(stretch, ranges, adding, r) }, sum.add)
	for i, d := range p.devices {
		samples = append(samples, d.finish(sum.devices[i])...)
	}
	return samples
}

func (r *Result) addWorst() {
	type deviceGap struct {
		*Gap
		device *Device
	}
	var all []deviceGap
	for _, d := range r.Devices {
		for i := range d.worst {
			if d.worst[i].Len() >= r.Profile.MinGap {
				all = append(all, deviceGap{&d.worst[i], d})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b deviceGap) int { return cmp.Compare(b.Len(), a.Len()) })
	for _, gap := range all[:min(len(all), profile.WorstCount)] {
		r.Profile.Worst = append(r.Profile.Worst, gap.device.explainWorst(gap.Gap))
	}
}

func (r *Result) addSpan(window interval.Span) {
	whole := interval.Never
	for _, p := range r.Processes {
		whole = whole.Hull(p.Extent)
	}
	if len(r.Processes) > 0 && whole.Touches(window) {
		r.Profile.Span = whole.Clip(window).Hull(r.Profile.WorkSpan())
		if !r.Processes[0].report.Origin.IsZero() && window.Start <= 0 {
			r.Profile.BeforeHooks = max(r.Profile.Span.Start, 0)
		}
	}
}

// findOwners is the second step. Its three parts write to nothing in common.
func (p *Process) findOwners(ranges []*rangeTotal) {
	p.stretches = p.stretchesFor(p.Ranges.Density())
	var parts sync.WaitGroup
	parts.Go(p.sumLosses)
	parts.Go(func() {
		p.findRangeOwners(ranges)
		if p.options.Between != "" {
			p.findGaps()
		}
	})
	p.findCallOwners()
	p.sumDeviceMemory()
	if p.options.Between == "" {
		p.findGaps()
	}
	parts.Wait()
	p.stretches = p.stretchesFor(p.rangeParts.Density())
}
