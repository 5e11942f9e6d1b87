package attribute

import (
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/series"
)

// reach is how far from a span an event can be and still say something about it,
// such as where a goroutine was seen last. Every lookup keeps within it, so that
// its answer is the same in any window that holds the span. Go preempts a
// goroutine ten times as often, and the hooks report on threads about as often.
const reach = 100_000_000

// A window holds a process's events around a span of time, by actor. It reads
// each kind when that is first needed. It is not safe for concurrent use.
type window struct {
	*Process
	span interval.Span
	coverage
	room *room

	histories map[actor]*history
	recent    *history

	throttles   map[uint64]*interval.List[model.Throttle] // by thread
	pagings     map[uint64]*interval.List[model.Paging]
	cCalls      map[uint64][]model.CCall
	lacksCCalls bool // the whole report does

	losses        lazy[map[uint64][]model.Loss]
	moves         lazy[map[uint64][]model.Move]
	calls         lazy[map[uint64][]call]
	pauses        lazy[interval.List[model.Pause]]
	shared        []lazy[interval.Set] // for each device, when other processes had its GPU
	samples       lazy[interval.List[model.Sample]]
	nativeSamples lazy[nativeSamples]
	// These are indexes of those.
	allCalls    lazy[[]call]
	ownSamples  lazy[map[uint64][]model.Sample]
	launched    lazy[map[actor]*interval.List[launchSum]]
	lockWaits   lazy[map[lock]*interval.List[model.Loss]]
	peerSamples lazy[[]interval.List[model.Sample]]
	birthsByID  map[uint64]*interval.List[birth]
	ownPauses   lazy[map[uint64][]int]
}

// room is the memory of a window's longest lists. Making them anew for each stretch takes a tenth of the time.
type room struct {
	calls      []call
	losses     []model.Loss
	cCalls     []model.CCall
	gapParts   []gapPart
	rangeParts []rangePart
	states     stateBuilder
}

// A lazy is a value that is made when it is first needed.
type lazy[T any] struct {
	value  T
	isMade bool
}

func (l *lazy[T]) get(create func() T) *T {
	if !l.isMade {
		l.value, l.isMade = create(), true
	}
	return &l.value
}

// newWindow returns a window for the spans inside span, which may be interval.Never.
// It is good until another window is given the same room.
func (p *Process) newWindow(span interval.Span, r *room) *window {
	w := &window{Process: p, span: span, room: r, histories: map[actor]*history{}, lacksCCalls: p.CCalls.Len() == 0}
	if span == interval.Never {
		return w
	}
	w.shared = make([]lazy[interval.Set], len(p.devices))
	w.birthsByID = map[uint64]*interval.List[birth]{}
	wide := span.Widen(reach)
	w.coverage = coverage{
		p.marking.Touching(wide), p.sawGC.Touching(wide), p.sawSched.Touching(wide), p.sawAll.Touching(wide),
	}

	throttles := p.Throttles.Touching(span, nil)
	w.throttles = listsOf(throttles, func(t *model.Throttle) uint64 { return uint64(t.TID) })
	w.pagings = listsOf(p.Pagings.Touching(span, nil), func(t *model.Paging) uint64 { return uint64(t.TID) })
	// A throttle is set against all of the time in C that it covers.
	r.cCalls = p.CCalls.Touching(wide.Hull(hullOf(throttles)), r.cCalls)
	w.cCalls = grouped(r.cCalls, func(c *model.CCall) uint64 { return c.Goroutine })
	return w
}

// around returns the events within reach of the window's span.
func around[T interval.Bounded](w *window, from *series.Series[T]) []T {
	return from.Touching(w.span.Widen(reach), nil)
}

// grouped returns the items of each key, in the order that they have.
func grouped[T any](items []T, keyOf func(*T) uint64) map[uint64][]T {
	// Items of one key come in runs, so there is one lookup for each run.
	type run struct {
		key      uint64
		from, to int
	}
	var runs []run
	counts := map[uint64]int{}
	for from := 0; from < len(items); {
		r := run{keyOf(&items[from]), from, from + 1}
		for r.to < len(items) && keyOf(&items[r.to]) == r.key {
			r.to++
		}
		runs = append(runs, r)
		counts[r.key] += r.to - r.from
		from = r.to
	}
	if len(runs) == 1 {
		return map[uint64][]T{runs[0].key: items}
	}
	groups, room := make(map[uint64][]T, len(counts)), make([]T, len(items))
	for _, r := range runs {
		group, ok := groups[r.key]
		if !ok {
			group, room = room[:0:counts[r.key]], room[counts[r.key]:]
		}
		groups[r.key] = append(group, items[r.from:r.to]...)
	}
	return groups
}

func listsOf[T interval.Bounded](items []T, keyOf func(*T) uint64) map[uint64]*interval.List[T] {
	lists := map[uint64]*interval.List[T]{}
	for key, group := range grouped(items, keyOf) {
		lists[key] = new(interval.NewList(group))
	}
	return lists
}

func (w *window) lossesByGoroutine() map[uint64][]model.Loss {
	return *w.losses.get(func() map[uint64][]model.Loss {
		w.room.losses = w.Losses.Touching(w.span.Widen(reach), w.room.losses)
		return grouped(w.room.losses, func(l *model.Loss) uint64 { return l.Goroutine })
	})
}

func (w *window) movesOf(goroutine uint64) []model.Move {
	return (*w.moves.get(func() map[uint64][]model.Move {
		return grouped(around(w, &w.Moves), func(m *model.Move) uint64 { return m.Goroutine })
	}))[goroutine]
}

func (w *window) everyCall() []call {
	return *w.allCalls.get(func() []call {
		w.room.calls = w.Process.calls.Touching(w.span, w.room.calls)
		return w.room.calls
	})
}

func (w *window) callsOf(thread actor) []call {
	return (*w.calls.get(func() map[uint64][]call {
		return grouped(w.everyCall(), func(c *call) uint64 { return uint64(c.thread) })
	}))[uint64(thread)]
}

func (w *window) everyPause() *interval.List[model.Pause] {
	return w.pauses.get(func() interval.List[model.Pause] { return interval.NewList(w.Pauses.Touching(w.span, nil)) })
}

func (w *window) everySample() *interval.List[model.Sample] {
	return w.samples.get(func() interval.List[model.Sample] { return interval.NewList(around(w, &w.Samples)) })
}

func (w *window) samplesOf(goroutine uint64) []model.Sample {
	return (*w.ownSamples.get(func() map[uint64][]model.Sample {
		return grouped(w.everySample().Items(), func(s *model.Sample) uint64 { return s.Goroutine })
	}))[goroutine]
}

// birthBlock is how many goroutines' births are read at a time: about a page of them.
const birthBlock = 2048

// birthOf returns nil for a goroutine that is older than the report.
func (w *window) birthOf(goroutine uint64) *model.Birth {
	block := w.birthsByID[goroutine/birthBlock]
	if block == nil {
		first := keySpan(goroutine / birthBlock * birthBlock).Start
		block = new(interval.NewList(w.births.Starting(interval.Span{Start: first, End: first + birthBlock}, nil)))
		w.birthsByID[goroutine/birthBlock] = block
	}
	if found := block.Starting(interval.At(keySpan(goroutine).Start)); len(found) > 0 {
		return &found[0].Birth
	}
	return nil
}

// A launchSum is a launch, with the sums of those before it that one actor made.
type launchSum struct {
	at             int64
	works          int
	gpu            int64
	worksOf, gpuOf int64 // its own
}

func (s launchSum) Bounds() interval.Span { return interval.Span{Start: s.at, End: s.at} }

// launchedBy returns the work that an actor launched in a span, and its time on the GPU.
func (w *window) launchedBy(by actor, s interval.Span) (count int, gpu int64) {
	list := (*w.launched.get(w.sumLaunches))[by]
	if list == nil {
		return 0, 0
	}
	found := list.Starting(s)
	if len(found) == 0 {
		return 0, 0
	}
	first, last := &found[0], &found[len(found)-1]
	return last.works + int(last.worksOf) - first.works, last.gpu + last.gpuOf - first.gpu
}

func (w *window) sumLaunches() map[actor]*interval.List[launchSum] {
	sums := map[actor]*[]launchSum{}
	add := func(by actor, c *call) {
		list := sums[by]
		if list == nil {
			list = new([]launchSum)
			sums[by] = list
		}
		sum := launchSum{at: c.Start, worksOf: int64(c.works), gpuOf: c.gpuTime}
		if n := len(*list); n > 0 {
			last := &(*list)[n-1]
			sum.works, sum.gpu = last.works+int(last.worksOf), last.gpu+last.gpuOf
		}
		*list = append(*list, sum)
	}
	calls := w.everyCall()
	for i := range calls {
		c := &calls[i]
		if c.works == 0 {
			continue
		}
		add(c.by, c)
		if c.thread != c.by { // C may have ranges of its own
			add(c.thread, c)
		}
	}
	lists := map[actor]*interval.List[launchSum]{}
	for by, list := range sums {
		lists[by] = new(interval.NewList(*list))
	}
	return lists
}
