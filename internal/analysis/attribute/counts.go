package attribute

import (
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// This file sums what the runtime counts by stack, and does not time one by one: small calls, and allocations.

// A sampleList makes one sample for each place, and keeps them in the order in which they came.
type sampleList struct {
	*Process
	byPlace map[Place]*profile.Sample
	samples profile.Samples
}

func (p *Process) newSampleList() *sampleList {
	return &sampleList{Process: p, byPlace: map[Place]*profile.Sample{}}
}

func (l *sampleList) at(place Place) *profile.Sample {
	if l.byPlace[place] == nil {
		l.byPlace[place] = l.SampleAt(&place)
		l.samples = append(l.samples, l.byPlace[place])
	}
	return l.byPlace[place]
}

func (p *Process) sumCalls(window interval.Span) profile.Samples {
	list := p.newSampleList()
	for c := range p.CallCounts.All {
		if !c.Touches(window) {
			continue
		}
		place := Place{Kind: profile.Calls, Stack: c.Stack, Cause: profile.Native}
		if c.IsSyscall {
			place.Cause = profile.Blocked
		}
		s := list.at(place)
		s.Count += int64(c.Count)
		s.Time += c.Busy
	}
	return list.samples
}

func (p *Process) sumAllocations(window interval.Span) profile.Samples {
	list := p.newSampleList()
	for _, site := range p.AllocSites {
		if site.At > window.End {
			break
		}
		s := list.at(Place{Kind: profile.Allocation, Stack: site.Stack, Cause: profile.Running})
		s.Live, s.MostLive = site.Live, max(s.MostLive, site.Live)
		if site.At >= window.Start {
			s.Bytes += site.Bytes
			s.Count += int64(site.Count)
		}
	}
	// Sites are reported late, so those of a window include allocations from before it.
	sum, o := list.samples.Sum().Bytes, p.Figures.Overhead
	if window != interval.Always && o != nil && o.Allocated > 0 && sum > o.Allocated {
		fit := float64(o.Allocated) / float64(sum)
		for _, s := range list.samples {
			s.Bytes, s.MostLive = uint64(fit*float64(s.Bytes)), uint64(fit*float64(s.MostLive))
			s.Count = int64(fit * float64(s.Count))
		}
	}
	return list.samples
}

func (p *Process) sumLargeAllocations(window interval.Span) (all []*profile.LargeAllocations) {
	byGroup := map[profile.Group]*profile.LargeAllocations{}
	groupOf := func(alloc *model.Alloc) *profile.LargeAllocations {
		group := profile.Group{PID: p.PID, Function: p.GoroutineName(alloc.Goroutine), Goroutine: alloc.Goroutine}
		key := group
		if key.Function != "" {
			key.Goroutine = 0
		}
		if byGroup[key] == nil {
			byGroup[key] = &profile.LargeAllocations{Group: group}
			all = append(all, byGroup[key])
		}
		return byGroup[key]
	}
	var t *profile.LargeAllocations // of the last one's goroutine, which is mostly the next one's too
	var last uint64
	for alloc := range p.Allocs.All {
		if alloc.Bytes == 0 || !window.Holds(alloc.At) {
			continue
		}
		if t == nil || alloc.Goroutine != last {
			t, last = groupOf(alloc), alloc.Goroutine
		}
		t.Count++
		t.Bytes += alloc.Bytes
		t.Largest = max(t.Largest, alloc.Bytes)
	}
	return all
}
