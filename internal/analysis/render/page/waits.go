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

// linksOf returns the waits for goroutines on a sample's chain, the launcher's first. Each step has a link.
func (p *processBuilder) linksOf(all []attribute.Link, steps []profile.Step) (links []link) {
	for i, step := range steps {
		if says, isForGoroutine := waitWords[step.Means]; isForGoroutine {
			stack := p.stackAt(attribute.Place{Stack: all[i].Stack, Who: all[i].Who})
			links = append(links, link{wait{Says: says, Stack: stack, WakerStack: p.stack(all[i].WakerStack)}, step.Goroutine})
		}
	}
	return links
}

// lastWait returns the wait for a piece's culprit, from which Before leads
// back to the launcher's. It is 0 if the launcher is the culprit.
func (p *processBuilder) lastWait(piece *attribute.Piece, links []link) id {
	var waiters []uint64
	for w := piece.Waiter; w != nil; w = w.Waiter {
		waiters = append(waiters, w.Goroutine)
	}
	if len(waiters) == 0 {
		return 0
	}
	slices.Reverse(waiters)
	var last id
	for i, g := range waiters {
		var w wait
		switch {
		case len(links) == len(waiters):
			w = links[i].wait
		case i == len(waiters)-1 && len(links) > 0:
			w = links[len(links)-1].wait
		default:
			w = p.foldedWait(links, waiters, g)
		}
		w.Who, w.Before = p.goroutine(g), last
		last = intern(p.waitIDs, &p.Waits, w, func() wait { return w })
	}
	return last
}

// foldedWait returns what is sure of a goroutine's wait on a chain that has fewer links than waits.
// A Chain has one link for like goroutines that each wait for the next, and only the last one's waker.
func (p *processBuilder) foldedWait(links []link, waiters []uint64, g uint64) wait {
	function := p.source.GoroutineName(g)
	own := slices.DeleteFunc(slices.Clone(links), func(l link) bool { return l.function != function })
	if len(own) != 1 {
		return wait{Says: waitWords[profile.ByOther]}
	}
	w := own[0].wait
	if slices.ContainsFunc(waiters, func(other uint64) bool { return other != g && p.source.GoroutineName(other) == function }) {
		w.WakerStack = 0
	}
	return w
}
