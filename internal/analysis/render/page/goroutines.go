package page

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// A member is a goroutine that gets a lane.
type member struct {
	isLauncher, isWaker bool
	idle                int64 // that it had a part in
	ranges              int64 // its time in the ranges' slowest instances
}

func (p *processBuilder) member(g uint64) *member {
	m := p.cast[g]
	if m == nil {
		m = new(member)
		p.cast[g] = m
	}
	return m
}

func (m *member) role() string {
	switch {
	case m.isLauncher:
		return "launcher"
	case m.isWaker:
		return "waker"
	}
	return ""
}

func (p *processBuilder) countWaker(piece *attribute.Piece) {
	g := piece.Waker
	// A pause's goroutine stopped the world, and need not have woken anyone.
	if piece.Waiter != nil && piece.Cause != profile.STW && piece.Cause != profile.Profiler {
		g = piece.Goroutine
	}
	count := func(g uint64) {
		m := p.member(g)
		m.isWaker, m.idle = true, m.idle+piece.Time
	}
	if g != 0 {
		count(g)
	}
	for w := piece.Waiter; w != nil && w.Waiter != nil; w = w.Waiter {
		count(w.Goroutine)
	}
}

func (p *processBuilder) goroutine(g uint64) id {
	return intern(p.goroutines, &p.Goroutines, g, func() goroutine {
		return goroutine{ID: g, Name: printable(profile.ShortName(p.source.GoroutineName(g)))}
	})
}

const (
	// wakerDepth is how far the lanes follow the wakers of goroutines that are on no gap's chain.
	wakerDepth = 3
	// A goroutine with under one part in minorShare of the first one's time is minor.
	minorShare = 50
)

func (p *processBuilder) addGoroutines() {
	delete(p.cast, 0)
	order := slices.SortedFunc(maps.Keys(p.cast), func(g, h uint64) int {
		a, b := p.cast[g], p.cast[h]
		return cmp.Or(cmp.Compare(b.idle, a.idle), cmp.Compare(b.ranges, a.ranges), cmp.Compare(g, h))
	})
	for depth, done := 0, 0; depth <= wakerDepth; depth++ {
		for _, g := range order[done:] {
			t, n, m, first := p.newTrack(pieceColumns...), p.goroutine(g), p.cast[g], p.cast[order[0]]
			for states := range p.timeline.States(g) {
				for i := range states {
					if waker := states[i].Waker; waker != 0 && p.cast[waker] == nil && depth < wakerDepth {
						p.member(waker).isWaker, order = true, append(order, waker)
					}
				}
				p.addPieces(t, states, nil)
			}
			out := &p.Goroutines[n]
			out.States, out.Role = t, m.role()
			out.IsMinor = minorShare*m.idle < first.idle || first.idle == 0 && minorShare*m.ranges < first.ranges
			p.out.Goroutines, done = append(p.out.Goroutines, n), done+1
		}
	}
	for _, g := range order {
		born, creator := p.timeline.Birth(g)
		if out := &p.Goroutines[p.goroutines[g]]; out.States != nil && creator != 0 && out.States.Origin == born {
			out.Creator = p.goroutines[creator]
		}
	}
}
