package attribute

import (
	"iter"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// batchEvents is about how many events of each kind one batch of States covers.
const batchEvents = 4096

// States yields, in order, what a goroutine itself did from when it was first
// seen to when it was last. There are holes where nothing is known. There can be
// millions of pieces, so they come in batches, each good until the next.
func (p *Process) States(goroutine uint64) iter.Seq[[]Piece] {
	return func(yield func([]Piece) bool) {
		e, h := &explainer{Process: p, alone: true}, p.historyOf(actor{goroutine: goroutine})
		for cuts := p.cuts(h); len(cuts) > 1; cuts = cuts[1:] {
			e.pieces = e.pieces[:0]
			e.explain(h, interval.Span{Start: cuts[0], End: cuts[1]}, 0)
			sortPieces(e.pieces)
			if !yield(slices.DeleteFunc(e.pieces, func(piece Piece) bool { return piece.Cause == Unknown })) {
				return
			}
		}
	}
}

// cuts returns, in order, the start of a goroutine's first event, the end of its
// last, and the ends of some between.
func (p *Process) cuts(h *history) (cuts []int64) {
	life := interval.Never
	see := func(n int, span func(i int) interval.Span) {
		for i := range n {
			if life = life.Hull(span(i)); i%batchEvents == batchEvents-1 {
				cuts = append(cuts, span(i).End)
			}
		}
	}
	if h.creator != 0 {
		life = interval.At(h.born)
	}
	for _, list := range slices.Concat(h.solid[:], h.spread[:]) {
		losses := list.Touching(interval.Always)
		see(len(losses), func(i int) interval.Span { return losses[i].Span })
	}
	for _, seen := range [...]sightings[model.StackID]{h.stacks, h.samples} {
		if len(seen) > 0 {
			life = life.Hull(interval.Span{Start: seen[0].at, End: seen[len(seen)-1].at})
		}
	}
	see(len(h.calls), func(i int) interval.Span { return p.Calls[h.calls[i]].Span })
	see(len(h.cCalls), func(i int) interval.Span { return p.CCalls[h.cCalls[i]].Span })
	if life == interval.Never {
		return nil
	}
	cuts = append(cuts, life.Start, life.End)
	slices.Sort(cuts)
	return slices.Compact(cuts)
}
