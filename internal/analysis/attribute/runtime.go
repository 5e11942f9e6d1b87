package attribute

import (
	"cmp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// addRuntime is the fourth step. It adds to the profile what the process's runtime did, whatever the gaps were for.
func (p *Process) addRuntime(out *profile.Profile) {
	window, f := p.options.Window, p.Figures
	f.HasHooks, f.HasSamples, f.UsesGPU = p.UsesUs, p.hasSamples, p.Calls.Len()+p.Work.Len() > 0
	f.Traced = p.sawGC.Len()
	f.Heap = p.sumHeap(window)
	f.Overhead = p.sumOverhead(window)
	f.Pace = p.findPace(window, cmp.Or(f.Overhead, new(profile.Overhead)))
	f.LargeAllocations = p.sumLargeAllocations(window)

	var stalled *Device
	var mostIdle int64
	steady, idle := p.Extent.Clip(p.window), out.Idle().Where(profile.During(profile.Steady))
	for _, d := range p.devices {
		if ns := idle.Where(d.Has).Time(); stalled == nil || ns > mostIdle {
			stalled, mostIdle = d, ns
			steady = interval.Span{Start: d.Span.Start + d.StartUp.Len(), End: d.Span.End}
		}
	}
	if stalled == nil && out.Focus != "" {
		steady = interval.Never
		for span := range p.rangesNamed(out.Focus) {
			steady = steady.Hull(span)
		}
	}
	f.SteadyHeap, f.Crowding = p.sumHeap(steady), p.findCrowding(steady)
	if stalled != nil {
		f.SteadyHeap.BusyInMarking = stalled.busyInMarking
	}

	if stalled != nil || out.Focus != "" {
		out.Samples = append(out.Samples, p.sumOwn(stalled, steady, profile.Ratio(mostIdle, steady.Len()))...)
	}
	if out.Focus != "" {
		out.Samples = append(out.Samples, p.samplesIn(out.Focus)...)
	}
	if len(out.Devices) == 0 {
		out.Samples = append(out.Samples, p.gcCosts()...)
	}
	out.Samples = slices.Concat(out.Samples, p.sumCalls(window), p.sumAllocations(window))
}

func (p *Process) sumHeap(window interval.Span) (h profile.Heap) {
	var paced []model.Cycle
	for i, c := range p.Cycles {
		if !c.Touches(window) {
			continue
		}
		h.Cycles++
		h.Marking += c.Len()
		if c.Forced {
			h.Forced++
		}
		if !c.Exact {
			continue
		}
		c = p.CycleAlone(i)
		if c.NextGoal == 0 && i+1 < len(p.Cycles) && len(p.Settings) == 0 { // from before the field
			c.NextGoal = p.Cycles[i+1].Goal
		}
		paced = append(paced, c)
		s, _ := p.SettingsAt(c.End)
		isLowered := s.GCPercent < 0 || c.NextGoal < model.GoalFor(c.Live, s.GCPercent)/10*9
		if !c.Forced && s.MemoryLimit > 0 && c.NextGoal > 0 && isLowered {
			h.Limited++
		}
	}
	at := window.End
	if len(paced) > 0 {
		slices.SortStableFunc(paced, func(a, b model.Cycle) int { return cmp.Compare(a.Live, b.Live) })
		median := paced[len(paced)/2]
		h.Live, h.Goal, at = median.Live, median.NextGoal, median.End
	}
	for pause := range p.Pauses.All {
		h.Paused += pause.Clip(window).Len()
	}
	for _, c := range p.Costs {
		h.Resident = max(h.Resident, c.Resident)
	}
	for _, d := range p.Decoded {
		if d.Touches(window) {
			h.MaxProcs = d.MaxProcs
		}
	}
	if s, ok := p.SettingsAt(at); ok {
		h.Settings, h.MaxProcs = &s, cmp.Or(h.MaxProcs, s.MaxProcs)
	}
	return h
}

func (p *Process) sumOverhead(window interval.Span) (o *profile.Overhead) {
	var cycles uint64 // that allocation started
	for _, c := range p.Costs {
		if !c.Touches(window) {
			continue
		}
		o = cmp.Or(o, new(profile.Overhead))
		inside := 1.0
		if c.Len() > 0 {
			inside = profile.Ratio(c.Clip(window).Len(), c.Len())
		}
		part := func(n uint64) uint64 { return uint64(float64(n)*inside + 0.5) }
		o.Span += c.Clip(window).Len()
		o.CPU += int64(part(uint64(c.CPU)))
		o.Tracer += int64(part(uint64(c.Tracer)))
		o.ProcessCPU += int64(part(uint64(c.ProcessCPU)))
		o.OwnBytes += part(c.OwnBytes)
		o.OwnHeap = max(o.OwnHeap, c.OwnHeap)
		o.Events += part(c.Events)
		o.Allocated += part(c.Allocated)
		cycles += part(c.Cycles)
	}
	if o != nil {
		cycles -= min(uint64(p.Figures.Heap.Forced), cycles)
		o.OwnCycles = float64(cycles) * min(profile.Ratio(int64(o.OwnBytes), int64(o.Allocated)), 1)
	}
	return o
}

func (p *Process) findPace(window interval.Span, o *profile.Overhead) (pace profile.Pace) {
	programsPart := 1 - min(profile.Ratio(int64(o.OwnBytes), int64(o.Allocated)), 1)
	var marking int64
	for i, c := range p.Cycles {
		if !c.Touches(window) {
			continue
		}
		pace.Cycles++
		marking += c.Len()
		alone := p.CycleAlone(i)
		switch {
		case c.Forced:
			pace.Alone++
		case c.Room() == 0 || alone.Room() == 0:
			pace.Alone += programsPart
		default:
			pace.Alone += programsPart * float64(c.Room()) / float64(alone.Room())
		}
	}
	pace.Marking = profile.Ratio(marking, o.Span)
	return pace
}

func (p *Process) findCrowding(during interval.Span) (c profile.Crowding) {
	var windows, cThreads, on, off int64
	for t := range p.Throttles.All {
		if t.Touches(during) {
			c.IsOverQuota = c.IsOverQuota || t.Quota > 0
			windows += t.Len()
			cThreads += t.CThreads
			on += t.On
			off += t.Off
		}
	}
	// The system gives each busy thread about the part of a CPU that the throttled one got, whatever else runs.
	c.CThreads = profile.Ratio(cThreads, windows) / profile.Ratio(max(on, 1), on+off)
	return c
}
