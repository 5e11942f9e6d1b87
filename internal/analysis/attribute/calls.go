package attribute

import (
	"iter"
	"math"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/series"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// An effect is one piece of work that a call launched, or a stream that it told to wait.
type effect struct {
	interval.Span // of the work
	correlation   uint32
	name          model.Name
	stream        uint32
	isWork        bool
	isPageable    bool
}

func (e effect) Bounds() interval.Span { return keySpan(uint64(e.correlation)) }

// A callSite says what a CUDA call was, and where it was made.
type callSite struct {
	stack model.StackID
	// like stands in for a stack that the report lacks; see examples.
	like       likeness
	sender     model.StackID
	name       model.Name
	basis      profile.Basis
	class      model.CallClass
	isPageable bool
	isOverhead bool // it is the profiler's own work, and no call
}

// A call is a CUDA call whose owner is known.
type call struct {
	interval.Span
	thread, by actor // who made it, and for whom; the same but for a launch by a thread of C's
	gpuTime    int64 // of the work that it launched
	works      uint32
	callSite
}

// A launchRecord is a call that launched work or freed memory, to be found by its correlation.
type launchRecord struct {
	call
	request   request
	firstWork int64 // when that started
	// barrier is the last call that made its stream wait, since the stream's last launch.
	barrier     callSite
	correlation uint32
}

func (l launchRecord) Bounds() interval.Span { return keySpan(uint64(l.correlation)) }

// placeOf returns the place of time in a call that was made at a time.
func (p *Process) placeOf(c *callSite, at int64) Place {
	if c.isOverhead {
		return Place{Cause: profile.Profiler}
	}
	var site launchSite
	p.settle(c, at, &site)
	return site.place(profile.CUDAAPI)
}

// A correlated is the records of a series for some range of correlations.
type correlated[T interval.Bounded] struct {
	records []T
	keys    []uint32 // their correlations
	next    int      // after the last that were found
}

// read replaces the records by those for count items. Correlations count up as
// calls are made, so those of one stretch of time are close together.
func (c *correlated[T]) read(from *series.Series[T], count int, correlationOf func(i int) uint32) {
	keys := interval.Never
	for i := range count {
		if correlation := correlationOf(i); correlation != 0 {
			keys = keys.Hull(keySpan(uint64(correlation)))
		}
	}
	c.records = from.Touching(keys, c.records)
	c.keys, c.next = slices.Grow(c.keys[:0], len(c.records)), 0
	for i := range c.records {
		c.keys = append(c.keys, uint32(c.records[i].Bounds().Start))
	}
}

func (c *correlated[T]) of(correlation uint32) []T {
	// Lookups mostly follow each other, so the answer mostly starts where the last one ended.
	from := c.next
	if from > 0 && c.keys[from-1] >= correlation || from < len(c.keys) && c.keys[from] < correlation {
		from, _ = slices.BinarySearch(c.keys, correlation)
	}
	for c.next = from; c.next < len(c.keys) && c.keys[c.next] == correlation; {
		c.next++
	}
	return c.records[from:c.next]
}

// An ownedCall is a call with its thread's owner and its effects.
type ownedCall struct {
	*model.Call
	thread  actor
	effects []effect
}

func (c *ownedCall) isLaunch() bool { return len(c.effects) > 0 && c.effects[0].isWork }

// A callBatch is the calls of one stretch.
type callBatch struct {
	owned   []ownedCall
	calls   []model.Call
	effects correlated[effect]
}

// callReader returns a function that must get the stretches in order.
func (p *Process) callReader() func(interval.Span, *callBatch) {
	owners := p.newOwnerReader()
	// A runtime call and the driver call inside it can share a correlation. The outer one counts.
	outer := map[uint32]*uint32{} // the last correlation on each thread
	var thread uint32
	var last *uint32 // of that thread
	return func(stretch interval.Span, b *callBatch) {
		b.calls = p.Calls.Starting(stretch, b.calls)
		b.effects.read(&p.effects, len(b.calls), func(i int) uint32 { return b.calls[i].Correlation })
		b.owned = slices.Grow(b.owned[:0], len(b.calls))[:len(b.calls)]
		for i := range b.calls {
			c := &b.owned[i]
			c.Call, c.thread, c.effects = &b.calls[i], owners.caller(&b.calls[i]), nil
			if last == nil || c.TID != thread {
				if outer[c.TID] == nil {
					outer[c.TID] = new(uint32)
				}
				thread, last = c.TID, outer[c.TID]
			}
			if found := b.effects.of(c.Correlation); len(found) > 0 && *last != c.Correlation {
				c.effects, *last = found, c.Correlation
			}
		}
	}
}

// launchesByC yields the times of the launches that threads of C's made, in order.
func (p *Process) launchesByC() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		read, batch := p.callReader(), new(callBatch)
		for _, stretch := range p.stretches {
			read(stretch, batch)
			for i := range batch.owned {
				if c := &batch.owned[i]; c.thread.isC() && c.isLaunch() && !yield(c.Start) {
					return
				}
			}
		}
	}
}

// A callResolver finds who made each CUDA call, and where. It goes forward in time.
type callResolver struct {
	*Process
	around   *window
	room     *room
	guesser  *guesser // nil until a thread of C's launches
	barriers barriers
	senders  senders
}

func (p *Process) findCallOwners() {
	calls, launches := series.NewWriter[call](p.report.Store), series.NewWriter[launchRecord](p.report.Store)
	r := &callResolver{Process: p, room: new(room), barriers: newBarriers(p.hasStreams), senders: senders{}}
	for _, read := range readAhead(p.stretches, p.callReader()) {
		batch := read.owned
		if len(batch) == 0 {
			continue
		}
		r.around = p.newWindow(interval.Span{Start: batch[0].Start, End: batch[len(batch)-1].Start + wellInside}, r.room)
		for i := range batch {
			var record launchRecord
			r.resolve(&batch[i], &record)
			calls.Add(record.call)
			if record.works > 0 || record.class == model.FreeCall {
				launches.Add(record)
			}
			if record.class.IsLaunch() {
				p.LaunchCalls++
			} else if record.class == model.FreeCall {
				p.freeCalls++
			}
		}
	}
	owners := p.newOwnerReader()
	for c := range p.Overhead.All {
		thread := owners.caller(c)
		calls.Add(call{Span: c.Span, thread: thread, by: thread, callSite: callSite{isOverhead: true}})
	}
	p.calls, p.launches = calls.Finish(), launches.Finish()
}

func (r *callResolver) resolve(c *ownedCall, record *launchRecord) {
	record.Span, record.thread, record.by, record.correlation = c.Span, c.thread, c.thread, c.Correlation
	record.name, record.class = c.Name, c.Class
	var workName model.Name
	var stream uint32
	record.firstWork = math.MaxInt64
	for i := range c.effects {
		e := &c.effects[i]
		if e.isWork {
			record.works++
			record.gpuTime += e.Len()
			record.isPageable = record.isPageable || e.isPageable
		}
		if e.Start < record.firstWork {
			record.firstWork, stream, workName = e.Start, e.stream, e.name
		}
	}
	if c.Class == model.GraphLaunchCall {
		record.works = min(record.works, 1)
	}

	if c.thread.goroutine() != 0 {
		r.findStack(&record.call, workName)
	} else if c.thread.isC() && c.isLaunch() {
		if r.guesser == nil {
			r.guesser = r.newGuesser(r.launchesByC())
		}
		r.guesser.next(c.Start).answer(record)
	}

	if c.Class.IsBarrier() {
		r.barriers.add(&record.call, stream)
	} else if c.isLaunch() {
		record.barrier = r.barriers.before(&record.call, stream)
	}
}

// findStack gives a call the stack of the C call around it, or says which calls are like it.
func (r *callResolver) findStack(c *call, workName model.Name) {
	h := r.around.history(c.thread)
	if len(h.cCalls.Items()) == 0 && r.around.lacksCCalls {
		return
	}
	like := r.examples.likeness(likenessKey{h.role, c.name, workName})
	inside := c.Start + min(c.Len()/2, wellInside)
	around := h.cCalls.Before(inside+1, inside)
	if around == nil {
		c.like = like
		return
	}
	c.stack = around.Stack
	c.sender = r.senders.find(r.around, h, around.Stack, around.Start)
	r.examples.add(like, example{c.Start, c.stack, c.sender}, around.Len() < model.LongCCall)
}
