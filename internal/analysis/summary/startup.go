package summary

import (
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// A Phase is a part of some devices' time: start-up, or the steady state after it.
type Phase struct {
	attribute.Split
	During    interval.Span
	Length    int64 // of all the devices together
	ShortGaps int64
	Sites     []Site // largest first
}

// IdleTime returns all the time in which the GPU ran nothing, short gaps included.
func (p *Phase) IdleTime() int64 { return p.Idle() + p.ShortGaps }

// onceFactor is how many times as long as in all the rest of the run a cause and
// function must take at the start, to count as something that is done once.
const onceFactor = 2

// hasStartUp reports whether a device's first gaps are mostly for what is done
// once. The collector's first cycles can be its worst, but they are no start-up.
func (f *Findings) hasStartUp(d *attribute.Device) bool {
	if d.StartUpEnd == d.Span.Start {
		return false
	}
	type doing struct {
		cause            attribute.Cause
		function, callee string
	}
	type times struct{ early, later int64 }
	var all ranking[doing, times]
	var early, once int64
	for i := range d.Places {
		t := &d.Places[i]
		s := f.SiteOf(d.Process, &t.Place)
		if s.Cause == attribute.CUDAAPI {
			s.Callee = s.Reason
		}
		sum := all.at(doing{s.Cause, s.Function(), s.Callee}, times{})
		switch {
		case !t.IsStartUp:
			sum.later += t.Time
		case t.IsGC():
			early += t.Time
		default:
			early += t.Time
			sum.early += t.Time
		}
	}
	for _, sum := range all.list {
		if sum.early > onceFactor*sum.later {
			once += sum.early
		}
	}
	return 2*once > early
}

// StartsUp reports whether a device's time before its StartUpEnd is a part of StartUp.
func (f *Findings) StartsUp(d *attribute.Device) bool { return f.startsUp[d] }

// phasesOf splits some devices' time. startUp is nil if none has one.
func (f *Findings) phasesOf(devices []*attribute.Device) (startUp, steady *Phase) {
	phases := [2]Phase{{During: interval.Never}, {During: interval.Never}}
	sites := [2]*siteSums{f.newSiteSums(), f.newSiteSums()}
	for _, d := range devices {
		end := d.Span.Start
		if f.startsUp[d] {
			end = d.StartUpEnd
		}
		var short int64
		for i, ns := range d.ShortSlices {
			slice := attribute.SliceOf(d.Span, i)
			short += int64(float64(ns) * ratio(slice.Clip(interval.Span{Start: slice.Start, End: end}).Len(), slice.Len()))
		}
		spans := [2]interval.Span{{Start: d.Span.Start, End: end}, {Start: end, End: d.Span.End}}
		lengths := [2]int64{spans[0].Len(), max(d.Length()-spans[0].Len(), 0)}
		shorts := [2]int64{short, d.ShortGaps - short}
		for i := range phases {
			if i == 0 && !f.startsUp[d] {
				continue
			}
			places := slices.DeleteFunc(slices.Clone(d.Places), func(t attribute.PlaceTotal) bool {
				return (t.IsStartUp && f.startsUp[d]) != (i == 0)
			})
			phase := &phases[i]
			phase.Add(attribute.SplitOf(places))
			phase.During = phase.During.Hull(spans[i])
			phase.Length += lengths[i]
			phase.ShortGaps += shorts[i]
			sites[i].add(d.Process, places)
		}
	}
	phases[0].Sites, phases[1].Sites = sites[0].sorted(), sites[1].sorted()
	if phases[0].Length == 0 {
		return nil, &phases[1]
	}
	return &phases[0], &phases[1]
}

func (f *Findings) findPhases() {
	f.startsUp = map[*attribute.Device]bool{}
	var mostIdle int64
	for _, d := range f.Devices {
		f.startsUp[d] = f.hasStartUp(d)
		_, steady := f.phasesOf([]*attribute.Device{d})
		if f.Stalled == nil || steady.IdleTime() > mostIdle {
			f.Stalled, mostIdle = d, steady.IdleTime()
		}
	}
	f.StartUp, f.Steady = f.phasesOf(f.Devices)
}
