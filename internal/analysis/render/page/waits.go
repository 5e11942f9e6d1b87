package page

import (
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// waitWords goes between the name of a goroutine and that of the one it waited for.
var waitWords = map[profile.Means]string{
	profile.ByChannel:   "waited on a channel for",
	profile.ByLock:      "waited for a lock held by",
	profile.ByWaitGroup: "waited in a WaitGroup for",
	profile.ByCond:      "waited on a Cond for",
	profile.ByIterator:  "waited for the iterator",
	profile.ByStart:     "had yet to be started by",
	profile.ByOther:     "waited for",
}

// A link is a kind of wait, with no goroutine yet.
type link struct {
	wait
	function string // that the goroutines which wait like this were started with
}

// linksOf returns a chain's waits for goroutines, the launcher's first.
func (p *processBuilder) linksOf(chain attribute.Chain) []link {
	links, ok := p.links[chain]
	if ok {
		return links
	}
	for _, l := range chain.Links() {
		step := p.source.StepOf(l)
		says, isForGoroutine := waitWords[step.Means]
		if isForGoroutine {
			stack := p.stackAt(&attribute.Place{Stack: l.Stack, Who: l.Who})
			links = append(links, link{wait{Says: says, Stack: stack, WakerStack: p.stack(l.WakerStack)}, step.Goroutine})
		}
	}
	p.links[chain] = links
	return links
}

// lastWait returns the wait for a piece's culprit, from which Before leads
// back to the launcher's. It is 0 if the launcher is the culprit.
func (p *processBuilder) lastWait(piece *attribute.Piece) id {
	var waiters []uint64
	for w := piece.Waiter; w != nil; w = w.Waiter {
		waiters = append(waiters, w.Goroutine)
	}
	if len(waiters) == 0 {
		return 0
	}
	slices.Reverse(waiters)
	links := p.linksOf(piece.Via)
	var last id
	for i, g := range waiters {
		at := i
		// A Chain has one link for a run of like goroutines that each wait for the next.
		if len(links) != len(waiters) {
			function := p.source.GoroutineName(g)
			at = slices.IndexFunc(links, func(l link) bool { return l.function == function })
		}
		w := wait{Says: waitWords[profile.ByOther]}
		if at >= 0 {
			w = links[at].wait
		}
		w.Who, w.Before = p.goroutine(g), last
		last = intern(p.waitIDs, &p.Waits, w, func() wait { return w })
	}
	return last
}
