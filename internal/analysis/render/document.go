package render

import (
	"encoding/json"

	"github.com/gonvtx/gonvtx/internal/analysis/advice"
	"github.com/gonvtx/gonvtx/internal/analysis/bottleneck"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/verdict"
	"github.com/gonvtx/gonvtx/internal/event"
)

// convert never returns nil, so an empty list is [] and not null.
func convert[From, To any](list []From, f func(From) To) []To {
	out := make([]To, len(list))
	for i, v := range list {
		out[i] = f(v)
	}
	return out
}

func ifKnown[T any](known bool, value T) *T {
	if !known {
		return nil
	}
	return &value
}

func share(known bool, part, whole int64) *float64 {
	return ifKnown(known && whole > 0, float64(part)/float64(max(whole, 1)))
}

func newFrame(f *event.Frame) *jsonFrame {
	if f == nil {
		return nil
	}
	return &jsonFrame{f.Function, f.File, f.Line}
}

func newLocation(l profile.Location) jsonLocation {
	if l.Frame == nil {
		return jsonLocation{}
	}
	return jsonLocation{*newFrame(l.Frame), newFrame(l.Caller)}
}

func newSite(site profile.Samples) jsonSite {
	s, sum := site.Main(), site.Sum()
	j := jsonSite{
		jsonLocation: newLocation(s.Location), Cause: s.Cause.String(), Time: sum.Time, Basis: s.Basis.String(),
		Goroutine: s.Goroutine, Reason: s.Reason, Waker: s.Waker, WakerAt: newFrame(s.WakerAt.Frame),
		WaitAt: newFrame(s.WaitAt.Frame), Until: newFrame(s.Until.Frame), Callee: newFrame(s.Callee),
		Outside: s.Outside, InPID: s.InPID, IsBrokenOff: s.IsBrokenOff, IsHeldUp: s.IsHeldUp, Native: newNative(site),
	}
	if s.Outside != "" {
		j.WaitCount, j.WaitTime = sum.Count, sum.WaitTime
	}
	for i, step := range s.Chain {
		j.Chain = append(j.Chain, jsonStep{step.Goroutine, newFrame(step.At.Frame), step.Means})
		if i > 0 {
			j.Via = append(j.Via, step.Goroutine)
		}
	}
	return j
}

// withStacks leaves a list by line empty for a report that has no stacks.
func withStacks(p *profile.Profile, samples profile.Samples) profile.Samples {
	if !p.HasStacks {
		return nil
	}
	return samples
}

func newSites(p *profile.Profile, samples profile.Samples) []jsonSite {
	return convert(withStacks(p, samples).BySite(), newSite)
}

func newPart(p *profile.Profile, kind profile.Kind) jsonPart {
	samples := p.Of(kind)
	return jsonPart{samples.Time(), causes(samples.Split()), newSites(p, samples)}
}

func newPhase(p *profile.Profile, phase profile.Phase, stretch profile.Stretch) *jsonPhase {
	gaps, idle := p.Of(profile.Gap).Where(profile.During(phase)), p.Idle().Where(profile.During(phase))
	return &jsonPhase{stretch.Start, stretch.End, share(true, idle.Time(), stretch.Length), causes(gaps.Split()), newSites(p, gaps)}
}

func newRemedy(r *advice.Remedy) jsonRemedy {
	j := jsonRemedy{Kind: r.Kind, Text: r.Text(), Saves: r.Saves, Env: r.Env, Site: newFrame(r.Place.Frame)}
	j.Speedup, j.NextLimit = (*jsonSpeedup)(r.Speedup), ifKnown(r.NextLimit != "", r.NextLimit)
	return j
}

func causes(s *profile.Split) json.RawMessage { return appendCauses(nil, s, false) }

func newDocument(p *profile.Profile, v *verdict.Verdict) document {
	gaps := p.Of(profile.Gap)
	usage, _ := p.Usage()
	least, most, knowsGC := p.GCShare(gaps)
	doc := document{
		Version: jsonVersion, Source: p.Source, Complete: p.Complete, Verdict: v.String(), Site: newFrame(v.Place.Frame),
		Notes: append([]string{}, v.Notes...), Advice: v.Advice(), Remedies: convert(v.Remedies, newRemedy),
		MinGap: p.MinGap, Between: p.Between, Run: newRun(p), IdleShare: share(true, usage.Idle, usage.Length),
		GCShare: ifKnown(knowsGC, least), GCBounds: ifKnown(usage.Length > 0, [2]float64{least, most}),
		Totals: appendCauses(nil, gaps.Split(), true), Sites: newSites(p, gaps),
		ShortGaps: newPart(p, profile.ShortGap), BeforeWork: newPart(p, profile.BeforeWork),
	}
	doc.Stages = convert(v.Stages, func(st *bottleneck.Stage) jsonStage {
		return jsonStage{st.Name, st.Workers, st.CPU(), st.Wait(), st == v.Limit}
	})
	doc.Devices = convert(p.Devices, func(d *profile.Device) jsonDevice {
		split, short := gaps.Where(d.Has).Split(), p.Of(profile.ShortGap).Where(d.Has).Time()
		return jsonDevice{
			d.PID, d.ID, d.GPU, d.Span.Start, d.Length, d.WorkCount, short,
			share(true, split.Idle()+short, d.Length), share(split.KnowsGC(d.Length), split.GC(), d.Length), causes(split),
		}
	})
	doc.GPUSites = convert(withStacks(p, p.Of(profile.Work)).ByLocation(), func(work profile.Samples) jsonGPUSite {
		return jsonGPUSite{newLocation(work[0].Location), work.Time(), work.Sum().Count, launches(work, profile.Sampled), launches(work, profile.Inferred)}
	})
	doc.Worst = convert(p.Worst, func(w *profile.WorstGap) jsonWorst {
		return jsonWorst{w.Start, w.Len(), w.PID, w.Device, newSite(w.MainSite())}
	})
	doc.Ranges = convert(p.Ranges, func(r *profile.Range) jsonRange {
		j := jsonRange{
			r.Name, r.Count, r.CPU, r.GPU, r.Launches, r.P50, r.P99,
			share(r.Causes.KnowsGC(r.CPU), r.Causes.GC(), r.CPU), causes(&r.Causes), causes(&r.Tail), nil,
		}
		if r.Name == p.Focus {
			j.Sites = newSites(p, p.Of(profile.InRange))
		}
		return j
	})
	doc.addRuntime(p, v.Distorts)
	if up, steady := p.Stretches(); up.Length > 0 {
		doc.StartUp, doc.Steady = newPhase(p, profile.StartUp, up), newPhase(p, profile.Steady, steady)
	}
	if p.GPU != nil {
		doc.GPU = new(newDocument(p.GPU, verdict.On(p.GPU)))
	}
	return doc
}

// launches counts those of some work whose stacks are known in one way.
func launches(work profile.Samples, basis profile.Basis) int64 {
	return work.Where(func(s *profile.Sample) bool { return s.Basis == basis }).Sum().Count
}

func (doc *document) addRuntime(p *profile.Profile, distorts bool) {
	subject := p.Subject()
	doc.GCCycles, doc.Pace = subject.Heap.Cycles, jsonPace(p.Pace())
	doc.Allocated = ifKnown(p.Allocated() > 0, p.Allocated())
	doc.AllocSites = convert(p.Of(profile.Allocation).ByLocation(), func(line profile.Samples) jsonAllocSite {
		sum := line.Sum()
		return jsonAllocSite{newLocation(line[0].Location), sum.Bytes, sum.Live, sum.Count}
	})
	doc.Allocs = convert(p.LargeAllocators(), func(a *profile.LargeAllocations) jsonAlloc {
		return jsonAlloc{jsonGroup(a.Group), a.Count, a.Bytes, a.Largest}
	})
	doc.GCSites = convert(gcLines(p), func(line profile.Samples) jsonGCLine {
		return jsonGCLine{newLocation(line[0].Location), line[0].Goroutine, line.Time(), causes(line.Split())}
	})
	doc.Goroutines = convert(p.StalledRoles(), func(r *profile.Role) jsonGoroutine {
		return jsonGoroutine{jsonGroup(r.Group), r.Members, causes(&r.Lost)}
	})
	if s := subject.Heap.Settings; s != nil {
		doc.Settings = &jsonSettings{
			s.GCPercent, s.MemoryLimit, s.MaxProcs, s.CPUs, float64(s.ContainerMilliCPUs) / 1000, s.ContainerMemory,
		}
	}
	if m := subject.DeviceMemory; m.Frees > 0 || m.Peak > 0 {
		doc.DeviceMemory = &jsonDeviceMemory{
			m.Frees, m.ByFinalizers, ifKnown(m.Peak > 0, m.Peak), ifKnown(m.Peak > 0, m.Waiting),
		}
	}
	if o := subject.Overhead; o != nil {
		doc.Overhead = &jsonOverhead{o.Span, o.CPU, o.Tracer, o.ProcessCPU, o.OwnHeap, o.OwnBytes, o.OwnCycles, o.Events, distorts}
	}
}

func newRun(p *profile.Profile) jsonRun {
	run := jsonRun{
		Start: p.Span.Start, Duration: p.Span.Len(), CutShort: p.CutShort,
		From: p.From, To: p.To, FocusRange: p.Focus, AboutRange: p.IsAboutFocus,
	}
	for _, d := range p.Devices {
		run.PerSample = max(run.PerSample, d.PerSample)
	}
	return run
}
