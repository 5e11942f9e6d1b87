package attribute

import (
	"iter"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// A Timeline has all of a process's events in memory, for a reader that shows
// every piece, as the page does. It is not safe for concurrent use.
type Timeline struct{ w *window }

// Timeline reads the process's events.
func (p *Process) Timeline() *Timeline { return &Timeline{p.newWindow(interval.Always, new(room))} }

// Explain returns, in order, the pieces of a goroutine's time in a span.
func (t *Timeline) Explain(goroutine uint64, s interval.Span) []Piece {
	e := &explainer{window: t.w, keepsWaiters: true}
	for part := range partsOf(s) {
		e.explain(t.w.history(goroutineActor(goroutine)), part, s.End)
	}
	sortPieces(e.pieces)
	return e.pieces
}

// Work yields a device's work in order of start. Each is good until the next.
func (t *Timeline) Work(d *Device) iter.Seq[*LaunchedWork] {
	return func(yield func(*LaunchedWork) bool) {
		for _, work := range t.w.launchedWork {
			for i := range work {
				if work[i].Device == d.ID && !yield(&work[i]) {
					return
				}
			}
		}
	}
}

// A TimelineGap is a gap with its pieces, in order of start. Their times add up to its length.
type TimelineGap struct {
	interval.Span
	Launch Launch
	Pieces []Piece
}

// Gaps yields a device's gaps in order. Each is good until the next.
func (t *Timeline) Gaps(d *Device) iter.Seq[*TimelineGap] {
	return func(yield func(*TimelineGap) bool) {
		e := &explainer{window: t.w, keepsWaiters: true}
		var gap TimelineGap
		for part := range t.w.gapParts.All {
			if !d.has(part) {
				continue
			}
			if part.Start == part.whole.Start {
				gap = TimelineGap{part.whole, part.launch, gap.Pieces[:0]}
			}
			gap.Pieces = append(gap.Pieces, e.explainGap(part)...)
			if part.End != part.whole.End {
				continue
			}
			sortPieces(gap.Pieces)
			if !yield(&gap) {
				return
			}
		}
	}
}

// Birth returns when a goroutine was started and by which, or a creator of 0 if that is unknown.
func (t *Timeline) Birth(goroutine uint64) (at int64, creator uint64) {
	b := t.w.birthOf(goroutine)
	if b == nil {
		return 0, 0
	}
	return b.At, b.Creator
}

// batchStates is about how many states one batch of States covers.
const batchStates = 4096

// States yields, in order, what a goroutine itself did from when it was first
// seen to when it was last. There are holes where nothing is known. There can be
// millions of pieces, so they come in batches, each good until the next.
func (t *Timeline) States(goroutine uint64) iter.Seq[[]Piece] {
	return func(yield func([]Piece) bool) {
		e, h := &explainer{window: t.w, alone: true}, t.w.history(goroutineActor(goroutine))
		life := h.life()
		var cuts []int64
		for batch := range slices.Chunk(h.states().list.Items(), batchStates) {
			cuts = append(cuts, min(batch[len(batch)-1].End, life.End))
		}
		for _, cut := range append(cuts, life.End) {
			e.pieces = e.pieces[:0]
			e.explain(h, interval.Span{Start: life.Start, End: cut}, cut)
			life.Start = max(life.Start, cut)
			sortPieces(e.pieces)
			known := slices.DeleteFunc(e.pieces, func(piece Piece) bool { return piece.Cause == profile.Unknown })
			if len(known) > 0 && !yield(known) {
				return
			}
		}
	}
}

// life returns the time from a goroutine's first event to its last, or interval.Never.
func (h *history) life() interval.Span {
	st := h.states()
	life := hullOf(st.losses).Hull(hullOf(st.calls)).Hull(hullOf(h.cCalls.Items()))
	life = life.Hull(hullOf(h.stops().Items())).Hull(hullOf(h.samples().Items()))
	if st.birth != nil {
		life = life.Hull(interval.At(st.birth.At))
	}
	return life
}
