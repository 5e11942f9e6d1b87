package compare

import (
	"math"

	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/samples"
)

// leastLoneChange is the smallest change of a whole time that one run a side can show, even with
// a part of it that has plainly changed. The small parts of a run, such as its start, vary the most.
const leastLoneChange = 0.05

// A clock is the time of a run in nanoseconds.
type clock struct {
	whole   int64 // 0 if it is unknown
	working int64 // from the first piece of work to the last
	start   int64 // before the first
	// hasEnds says that start is known, and so the time after the last piece.
	hasEnds bool
}

// newClock takes the span of a run, and the span from its first piece of work to its last. Either may be empty.
func newClock(whole, work interval.Span) clock {
	c := clock{whole: max(whole.Len(), 0)}
	if work.End > work.Start {
		c.working, c.start, c.hasEnds = work.Len(), work.Start-whole.Start, c.whole > 0
	}
	return c
}

// Times compares two runs by the clock, in nanoseconds.
type Times struct {
	// Whole is all of a run. Start, Working and End divide it at the first and the last piece of work.
	Whole, Start, Working, End Delta
	// Each is the working time for one unit of work. Busy, Idle and GC are parts of it.
	// If the runs did the same work, the unit is the run.
	Each, Busy, Idle, GC Delta
}

func nanoseconds(ns int64, known bool) Amount { return Amount{Value: float64(ns), Known: known} }

// timeDelta compares one time of the runs. A difference under leastShare of around is never a change.
func (d *Diff) timeDelta(of func(*Run) Amount, around float64) Delta {
	allowance := func(ns float64) float64 { return leastShare*around + (drift+d.machine)*ns }
	return newDelta(d.Before.each(of), d.After.each(of), allowance)
}

// partTime compares the time behind a share of the devices' time, for one unit of work.
func (d *Diff) partTime(before, after func(*Run) Amount) Delta {
	inUnits := func(side *Run, share func(*Run) Amount) Amount {
		return side.each(func(r *Run) Amount { return share(r).times(d.perUnit(r, r.length())) })
	}
	around := max(d.Times.Each.Before.Value, d.Times.Each.After.Value)
	allowance := func(ns float64) float64 { return (leastShare+d.edge())*around + (drift+d.machine)*ns }
	delta := newDeltaAt(samples.Strict, inUnits(d.Before, before), inUnits(d.After, after), allowance)
	// A stall that comes once looks like chance inside a run. It is none if it has changed the run's length.
	isMostOfAChange := d.Times.Each.changed() && delta.Growth()/d.Times.Each.Growth() >= 0.5
	if plain := allowance(delta.mean()); delta.Change == Noise && !delta.Interval.Bounded && isMostOfAChange {
		delta.judge(plain)
	}
	if !d.sameWork() || d.unit.kind == unknownWork {
		delta.Change = Unknown
	}
	return delta
}

// shareTime is partTime for a share that both sides find in the same way.
func (d *Diff) shareTime(share func(*Run) Amount) Delta { return d.partTime(share, share) }

func (d *Diff) perUnit(r *Run, ns int64) float64 { return ratio(ns, int64(d.unit.countIn(r))) }

// edge returns the part of the time for each unit that is uncertain: n units have only n-1 gaps between them.
func (d *Diff) edge() float64 {
	if !d.unit.isCounted() {
		return 0
	}
	return math.Abs(ratio(1, int64(d.unit.countIn(d.Before))) - ratio(1, int64(d.unit.countIn(d.After))))
}

// compareTimes fills in all of Times. The causes and sites come after it, and settleTimes last.
func (d *Diff) compareTimes() {
	t := &d.Times
	around := float64(max(d.Before.clock.whole, d.After.clock.whole))
	t.Whole = d.timeDelta(func(r *Run) Amount { return nanoseconds(r.clock.whole, r.clock.whole > 0) }, around)
	t.Start = d.timeDelta(func(r *Run) Amount { return nanoseconds(r.clock.start, r.clock.hasEnds) }, around)
	t.Working = d.timeDelta(func(r *Run) Amount { return nanoseconds(r.clock.working, r.Devices > 0) }, around)
	t.End = d.timeDelta(func(r *Run) Amount {
		return nanoseconds(r.clock.whole-r.clock.start-r.clock.working, r.clock.hasEnds)
	}, around)
	t.Each = t.Working
	if d.unit.isCounted() {
		each := func(r *Run) Amount {
			// With no device, the ranges can be anywhere in the run.
			ns := r.clock.working
			if r.Devices == 0 {
				ns = r.clock.whole
			}
			return Amount{Value: d.perUnit(r, ns), Known: ns > 0}
		}
		around := max(d.Before.each(each).Value, d.After.each(each).Value)
		t.Each = d.timeDelta(each, around*(1+d.edge()/leastShare))
	}
	t.Idle = d.shareTime(func(r *Run) Amount { return r.Idle })
	t.GC = d.shareTime(func(r *Run) Amount { return r.GC })
	t.Busy = d.shareTime(func(r *Run) Amount { return Amount{Value: 1 - r.Idle.Value, Known: r.Idle.Known} })
}

// settleTimes judges the whole times by their parts, and withdraws what the reports cannot show.
func (d *Diff) settleTimes() {
	t := &d.Times
	inside := []Delta{t.Busy}
	for _, c := range d.Causes {
		inside = append(inside, c.Time)
	}
	// The GC's time is spread over several causes, and all idle time over all of them. Either may show what none does.
	for _, parts := range [][]Delta{inside, {t.Busy, t.GC}, {t.Busy, t.Idle}} {
		t.Each.creditTo(parts)
		if d.unit.kind == perRun {
			t.Working.creditTo(parts)
			t.Whole.creditTo(append(parts, t.Start, t.End))
		}
	}
	throttled := d.shareTime(func(r *Run) Amount { return r.Causes[profile.Throttled] })
	for _, whole := range []*Delta{&t.Whole, &t.Working, &t.Each} {
		if d.busyMachine() && whole.changed() && throttled.Growth()/whole.Growth() >= 0.5 {
			whole.Change = Unknown
		}
	}
	if d.unit.kind != perRun {
		t.Whole.Change, t.Working.Change = Unknown, Unknown
	}
	if d.unit.kind == unknownWork {
		t.Each.Change = Unknown
	}
	if d.Before.CutShort != "" || d.After.CutShort != "" {
		t.Whole.Change, t.End.Change = Unknown, Unknown
	}
}

// creditTo is for one run a side. A whole that moved by less than any run may drift has changed
// all the same, if at least half of that comes from parts that moved by more than they may.
func (whole *Delta) creditTo(parts []Delta) {
	if whole.Change != Noise || whole.Interval.Bounded {
		return
	}
	var explained float64
	for _, part := range parts {
		if part.changed() {
			explained += part.Growth()
		}
	}
	if least := leastLoneChange * whole.mean(); math.Abs(whole.Growth()) > least && explained/whole.Growth() >= 0.5 {
		whole.judge(least)
	}
}

// endsHideChange reports whether the working time has changed, and only the noise of a long start or end
// keeps the whole from showing that. Time that has moved into the start or the end is no such change.
func (t *Times) endsHideChange() bool {
	return t.Whole.Change == Noise && t.Working.changed() && t.Whole.Growth()/t.Working.Growth() >= 0.5
}

// leadingTime returns the time that the verdict goes by, and what it is the time of.
func (d *Diff) leadingTime() (_ Delta, subject string) {
	t := &d.Times
	isWhole := t.Whole.Before.Known && t.Whole.After.Known && d.Before.CutShort == "" && d.After.CutShort == ""
	switch {
	case d.unit.isCounted():
		return t.Each, "each " + d.unit.String()
	case isWhole && !t.endsHideChange():
		return t.Whole, "the run"
	}
	return t.Working, "the work, from its first piece to its last,"
}
