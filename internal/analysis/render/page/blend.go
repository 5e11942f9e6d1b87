package page

import (
	"cmp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// A blend is a stretch of time that several pieces share in an order that is
// not known. A track holds its parts one after another, and each part says how
// many come earlier and later in its blend, so that the script can spread them
// all over the stretch and show no time that was made up.
type blend struct {
	interval.Span
	parts []part
	free  int64
}

type part struct {
	*attribute.Piece
	ns int64
}

var pieceColumns = []string{"tag", "who", "waker", "earlier", "later", "wait"}

// addPieces takes pieces in order of start. d is nil unless they are a gap's.
func (p *processBuilder) addPieces(t *track, pieces []attribute.Piece, d *attribute.Device) {
	add := func(s interval.Span, piece *attribute.Piece, earlier, later int) {
		kind, who, waker := p.kindOf(piece.Place, d), p.goroutine(piece.Goroutine), p.goroutine(piece.Waker)
		t.add(s, kind.tag, who, waker, id(earlier), id(later), p.waitOf(piece.Waiter))
	}
	for len(pieces) > 0 {
		n := 1
		for end := pieces[0].End; n < len(pieces) && pieces[n].Start < end; n++ {
			end = max(end, pieces[n].End)
		}
		if n == 1 && !pieces[0].IsSpread() {
			add(pieces[0].Span, &pieces[0], 0, 0)
		} else {
			for _, b := range blends(pieces[:n]) {
				at := b.Start
				for i, part := range b.parts {
					add(interval.Span{Start: at, End: at + part.ns}, part.Piece, i, len(b.parts)-1-i)
					at += part.ns
				}
			}
		}
		pieces = pieces[n:]
	}
}

var unknownPiece = attribute.Piece{Place: attribute.Place{Cause: profile.Unknown}}

// blends cuts overlapping pieces at each one's ends, and gives each piece its
// time evenly within its own span. Short pieces go first, having least choice.
func blends(pieces []attribute.Piece) []blend {
	var edges []int64
	var order []*attribute.Piece
	for i := range pieces {
		edges, order = append(edges, pieces[i].Start, pieces[i].End), append(order, &pieces[i])
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	all := make([]blend, len(edges)-1)
	for i := range all {
		all[i] = blend{Span: interval.Span{Start: edges[i], End: edges[i+1]}, free: edges[i+1] - edges[i]}
	}
	slices.SortStableFunc(order, func(a, b *attribute.Piece) int { return cmp.Compare(a.Len(), b.Len()) })
	for _, piece := range order {
		from, _ := slices.BinarySearch(edges, piece.Start)
		to, _ := slices.BinarySearch(edges, piece.End)
		if left := fill(all[from:max(from, to)], piece, piece.Time); left > 0 {
			fill(all, piece, left) // the totals matter more
		}
	}
	for i := range all {
		fill(all[i:i+1], &unknownPiece, all[i].free)
		slices.SortStableFunc(all[i].parts, func(a, b part) int { return cmp.Compare(b.ns, a.ns) })
	}
	return all
}

// fill shares ns among blends by their free time, and returns what did not fit.
func fill(blends []blend, piece *attribute.Piece, ns int64) int64 {
	var free int64
	for i := range blends {
		free += blends[i].free
	}
	for i := 0; i < len(blends) && free > 0; i++ {
		b := &blends[i]
		free -= b.free
		even := int64(float64(ns) * float64(b.free) / float64(free+b.free))
		if share := min(max(even, ns-free), b.free, ns); share > 0 {
			b.parts, b.free, ns = append(b.parts, part{piece, share}), b.free-share, ns-share
		}
	}
	return ns
}
