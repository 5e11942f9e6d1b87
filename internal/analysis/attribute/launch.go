package attribute

import (
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// A Launch is the call that started a piece of work.
type Launch struct {
	interval.Span
	thread, by actor // who made the call, and for whom
	request    request
	launchSite
	barrier launchSite // that the work was queued behind; zero if there is none
	Who     Role
	isKnown bool // the report has the call
}

// A launchSite is a callSite whose stack has been settled.
type launchSite struct {
	Stack, Sender model.StackID
	Call          model.Name
	Basis         profile.Basis // of Stack
	Class         model.CallClass
	IsPageable    bool
}

// settle fills in site. It and its callers run for every launch, and returning their results took a tenth of the time.
func (p *Process) settle(c *callSite, at int64, site *launchSite) {
	site.Stack, site.Sender, site.Basis = c.stack, c.sender, c.basis
	site.Call, site.Class, site.IsPageable = c.name, c.class, c.isPageable
	if c.like != 0 {
		if like := p.examples.nearest(c.like, at); like.stack != 0 {
			site.Stack, site.Sender, site.Basis = like.stack, like.sender, profile.Sampled
		}
	}
}

func (s *launchSite) place(cause profile.Cause) Place {
	return Place{
		Cause: cause, Stack: s.Stack, Sender: s.Sender, Basis: s.Basis,
		Reason: s.Call, Class: s.Class, IsPageable: s.IsPageable,
	}
}

// Goroutine returns the launcher, or 0 if that is unknown.
func (l *Launch) Goroutine() uint64 { return l.by.goroutine() }

// IsInferred reports whether a thread that C created made the call, presumably for Goroutine.
func (l *Launch) IsInferred() bool { return l.thread.isC() && l.Goroutine() != 0 }

// LaunchedWork is a piece of work with its launch.
type LaunchedWork struct {
	model.Work
	Launch      Launch // zero if the report lacks it
	isLaterNode bool   // of a graph, whose first node stands for the launch
}

// launchedWork yields each stretch, and the work that starts in it. That is good until the next.
func (p *Process) launchedWork(yield func(interval.Span, []LaunchedWork) bool) {
	if len(p.devices) == 0 {
		return
	}
	read, stretches := (&workReader{Process: p}).read, p.stretches
	if p.options.Between != "" {
		read = (&rangeWorkReader{Process: p, senders: senders{}}).read
		stretches = p.stretchesFor(p.rangeParts.Density())
	}
	for stretch, work := range readAhead(stretches, func(s interval.Span, work *[]LaunchedWork) { *work = read(s, (*work)[:0]) }) {
		if len(*work) > 0 && !yield(stretch, *work) {
			return
		}
	}
}

// A workReader finds the launches of the GPU's work.
type workReader struct {
	*Process
	work     []model.Work
	launches correlated[launchRecord]
}

func (r *workReader) read(stretch interval.Span, out []LaunchedWork) []LaunchedWork {
	r.work = r.Work.Starting(stretch, r.work)
	r.launches.read(&r.Process.launches, len(r.work), func(i int) uint32 { return r.work[i].Correlation })
	out = slices.Grow(out, len(r.work))
	for i := range r.work {
		w := &r.work[i]
		if !r.isInWindow(w.Span) {
			continue
		}
		out = append(out, LaunchedWork{})
		launched := &out[len(out)-1]
		launched.Work = *w
		found := r.launches.of(w.Correlation)
		if len(found) == 0 || w.Kind == model.Migration {
			continue
		}
		record := &found[0]
		r.fillLaunch(&launched.Launch, record)
		if record.class == model.GraphLaunchCall {
			launched.isLaterNode = w.Start != record.firstWork
			if !launched.isLaterNode {
				record.firstWork-- // another node may start in the same instant
			}
		}
	}
	return out
}

func (p *Process) fillLaunch(l *Launch, record *launchRecord) {
	l.Span, l.thread, l.by, l.request, l.isKnown = record.Span, record.thread, record.by, record.request, true
	l.Who = p.roleOf(l.Goroutine())
	p.settle(&record.callSite, record.Start, &l.launchSite)
	if record.barrier.class.IsBarrier() {
		p.settle(&record.barrier, record.Start, &l.barrier)
	}
}

// A rangeWorkReader takes each range of one name for work that its start launched.
type rangeWorkReader struct {
	*Process
	parts   []rangePart
	room    room
	senders senders
	guesser *guesser // nil until a thread of C's starts one
}

func (p *Process) standsForWork(part *rangePart) bool {
	return part.isFirst() && p.report.Names[part.name] == p.options.Between && p.isInWindow(part.whole)
}

func (r *rangeWorkReader) read(stretch interval.Span, out []LaunchedWork) []LaunchedWork {
	r.parts = r.rangeParts.Starting(stretch, r.parts)
	r.parts = slices.DeleteFunc(r.parts, func(part rangePart) bool { return !r.standsForWork(&part) })
	w := r.newWindow(hullOf(r.parts), &r.room)
	out = slices.Grow(out, len(r.parts))
	for i := range r.parts {
		part := &r.parts[i]
		var record launchRecord
		record.Span = interval.Span{Start: part.Start, End: part.Start}
		record.thread, record.by = part.owner, part.owner
		if part.owner.isC() {
			if r.guesser == nil {
				r.guesser = r.newGuesser(r.startedByC)
			}
			r.guesser.next(part.Start).answer(&record)
		}
		launcher := w.history(record.by)
		record.stack, record.basis = launcher.stackIn(part.Span)
		record.sender = r.senders.find(w, launcher, record.stack, part.Start)
		if part.owner.isC() {
			record.basis = profile.Inferred
		}
		out = append(out, LaunchedWork{Work: model.Work{Span: part.whole, Name: part.name}})
		r.fillLaunch(&out[len(out)-1].Launch, &record)
	}
	return out
}

func (r *rangeWorkReader) startedByC(yield func(int64) bool) {
	for part := range r.rangeParts.All {
		if part.owner.isC() && r.standsForWork(part) && !yield(part.Start) {
			return
		}
	}
}

func hullOf[T interval.Bounded](items []T) interval.Span {
	hull := interval.Never
	for i := range items {
		hull = hull.Hull(items[i].Bounds())
	}
	return hull
}
