package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/bottleneck"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// This file has the verdict on the GPU's gaps.

// headline gives all of the idle time.
func headline(p *profile.Profile) string {
	all, gpus := p.Usage()
	idler := "The GPU was"
	switch {
	case p.Between != "":
		idler = fmt.Sprintf("The device (ranges named %q) was", p.Between)
	case gpus > 1:
		idler = fmt.Sprintf("The %d GPUs were", gpus)
	case len(p.Devices) > 1:
		idler = fmt.Sprintf("The one GPU, which %d processes share, was", len(p.Devices))
	}
	if up, _ := p.Stretches(); up.Length > 0 {
		idler = "After start-up, t" + idler[1:]
		all.Idle = max(all.Idle-startUpOf(p).Time(), 0)
		all.Length = max(all.Length-up.Length, 0)
	}
	return fmt.Sprintf("%s idle for %s of %s", idler, words.Percent(all.Idle, all.Length), words.Duration(all.Length))
}

func startUpOf(p *profile.Profile) profile.Samples {
	return p.Idle().Where(profile.During(profile.StartUp))
}

func (v *Verdict) onGaps(m *bottleneck.Model) part {
	p := m.Profile
	idle := p.Idle().Where(profile.During(profile.Steady))
	unasked := idle.Where((*profile.Sample).AwaitsDemand).Time()
	out := part{lead: []string{headline(p) + "."}}
	var why string
	switch {
	case profile.Ratio(m.Busy(), m.Length) >= profile.NearlyAll && len(v.Remedies) == 0:
		why = "The " + p.DeviceWord() + " is the limit, and there is nothing to fix."
	case profile.Ratio(m.Busy(), m.Length) >= profile.NearlyAll:
		why = "In that time, the " + p.DeviceWord() + " is the limit."
	case idle.Time() == 0:
	case m.Source != nil:
		out.place = p.PlaceOf(m.Source)
		why = fmt.Sprintf("The pace is set by %s, which %s. No goroutine has work waiting behind it.", out.place, doing(m.Source))
	case m.LacksDemand():
		why = fmt.Sprintf("It was not stalled: for %s of that time the server was waiting for requests.", words.Percent(unasked, idle.Time()))
	case idle.Split().Top() == profile.Unknown:
		why = "This report cannot tell the reason for most of that."
	default:
		why, out.place = explainGaps(m, idle)
		out.addChain()
		if profile.Ratio(unasked, idle.Time()) >= noticeable {
			out.add("For %s of the idle time the server was waiting for requests.", words.Percent(unasked, idle.Time()))
		}
	}
	if why != "" {
		out.lead = append(out.lead, why)
	}
	out.addGC(m, idle.Split())
	out.addGaps(m, idle)
	if up, _ := p.Stretches(); up.Length > 0 {
		out.add("Start-up took %s, and is left out of these figures.", words.Duration(up.Len()))
		if place := p.PlaceOf(startUpOf(p)); place.Frame != nil {
			out.add("In it, %s.", story(place))
		}
	}
	if after := p.Span.End - p.WorkSpan().End; 2*after > p.Span.Len() && !m.IsServer() {
		out.add("Most of the run, %s, came after the %s's last work. This report does not explain that time.", words.Duration(after), p.DeviceWord())
	}
	if m.IsServer() && v.profile.Focus == "" {
		out.add("To see the slowest requests and what held them up, start a range in each handler, as with defer nvtx.Start(\"request\").End().")
	}
	return out
}

// explainGaps names the main reason, and sets what its stage needs beside what the GPU needs.
func explainGaps(m *bottleneck.Model, idle profile.Samples) (string, profile.Place) {
	p, d := m.Profile, m.Profile.Stalled()
	launching := idle.Where(func(s *profile.Sample) bool { return s.IsBrief && m.IsLaunching(s) })
	if 2*launching.Time() > idle.Time() && p.Between == "" {
		place := p.PlaceOf(launching)
		return fmt.Sprintf("Most of that is the cost of launching: about %s for each of %s launches, from %s.",
			words.Duration(launching.Time()/int64(max(d.LaunchCount, 1))), words.Number(int64(d.LaunchCount)), place), place
	}
	why, place := explain(p, idle, idle.Time())
	st := m.StageOf(place.Samples.Main())
	if limit := m.Limit.Stage; m.Limit.Kind == bottleneck.ByStage && limit != st && st != nil && m.Fits {
		st, place = limit, p.PlaceOf(limit.Samples())
		why = fmt.Sprintf("The slowest stage is where %s.", story(place))
	}
	isStages := func(s *profile.Sample) bool {
		return m.StageOf(s) != nil && s.Cause != profile.STW && s.Cause != profile.Queued
	}
	if st != nil && st == m.Limit.Stage && m.Fits && !profile.IsHandler(st.Role) && m.Lost.Mostly(isStages) {
		each := func(ns int64) string { return words.Duration(ns / int64(m.Steps)) }
		why += fmt.Sprintf(" That stage needs %s a step on %s. The %s needs %s.",
			each(st.Time()), words.Count(st.Workers, "goroutine"), p.DeviceWord(), each(m.Busy()))
	}
	return why, place
}

func (out *part) addGC(m *bottleneck.Model, idle *profile.Split) {
	p, gc := m.Profile, idle.GC()
	_, steady := p.Stretches()
	cost := fmt.Sprintf("%s of idle time (%s of the %s's time)", words.Duration(gc), words.Percent(gc, steady.Length), p.DeviceWord())
	gcOf := func(d *profile.Device) int64 { return p.Idle().Where(d.Has).Split().GC() }
	// The times of processes on one GPU overlap, and do not add up to the GPU's.
	if d := slices.MaxFunc(p.Devices, func(a, b *profile.Device) int { return cmp.Compare(gcOf(a), gcOf(b)) }); d.Shared != nil {
		cost = fmt.Sprintf("%s of idle time in process %d (%s of its time)", words.Duration(gcOf(d)), d.PID, words.Percent(gcOf(d), d.Length))
	}
	isUnsure := profile.Ratio(idle.By[profile.Unknown], idle.Total()) > worthANote
	memory := m.Process.DeviceMemory
	switch {
	case idle.Total() == 0:
	case gc == 0 && (isUnsure || p.Source != "trace"):
		out.add("The garbage collector's part is unknown.")
	case isUnsure:
		out.add("The garbage collector caused at least %s.", cost)
	case gc > 0:
		out.add("The garbage collector caused %s.", cost)
	case !memory.IsLeftToFinalizers():
		out.add("The garbage collector caused none of the idle time.")
	}
	if matters(m, gc) && m.Heap.LimitBinds() {
		out.add("The memory limit of %s makes the GC run more often.", words.Bytes(m.Heap.Settings.MemoryLimit))
	}
	if memory.IsLeftToFinalizers() {
		out.add("Finalizers do %s of the freeing of device memory.", words.Percent(int64(memory.ByFinalizers), int64(memory.Frees)))
	}
}

func (out *part) addGaps(m *bottleneck.Model, idle profile.Samples) {
	brief := idle.Where(func(s *profile.Sample) bool { return s.IsBrief }).Time()
	if matters(m, brief) && profile.Ratio(brief, idle.Time()) >= noticeable && len(out.place.Samples) > 0 {
		out.add("%s of the idle time is in gaps under %s, whose causes and places are estimates.",
			words.Percent(brief, idle.Time()), words.Duration(profile.BriefGap))
	}
	if copies := m.Work.Where((*profile.Sample).IsCopy).Time(); 2*copies > m.Work.Time() {
		out.add("Copies, and not kernels, take %s of the time of the GPU's work.", words.Percent(copies, m.Work.Time()))
	}
}
