package attribute

import (
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// An asker is the goroutine for which a thread of C's launched: one more than
// its history's number, or one of these.
type asker int32

const (
	nobody  asker = 0
	several asker = -1
)

func (a asker) history(p *Process) *history { return p.numbered[a-1] }

// with returns who is meant if b is a candidate too.
func (a asker) with(b asker) asker {
	if a == nobody || a == b {
		return b
	} else if b == nobody {
		return a
	}
	return several
}

// A guesser infers askers from the goroutines that call C.
type guesser struct {
	*Process
	only     asker         // if one goroutine makes all the C calls that count
	coming   []model.CCall // that begin after the last launch
	inC      []openCall    // at the last launch
	previous asker
	// bystanders is the roles whose C calls have nothing to do with the launches.
	bystanders map[Role]bool
}

type openCall struct {
	by          asker
	end         int64
	isIdle      bool // it lasts for most of the run, as an event loop does
	isBystander bool
}

// guessAskers returns who asked for each launch, given the times of all those of C's threads, in order.
func (p *Process) guessAskers(launches []int64) []asker {
	askers := make([]asker, len(launches))
	if len(launches) > 0 {
		g := p.newGuesser(launches)
		for i, at := range launches {
			askers[i] = g.next(at)
		}
	}
	return askers
}

func (p *Process) newGuesser(launches []int64) *guesser {
	g := &guesser{Process: p, coming: p.CCalls}
	for _, c := range p.CCalls {
		g.only = g.only.with(g.candidate(c.Goroutine))
	}
	if g.only == nobody { // its calls may be too short to be reported
		for _, m := range p.Moves {
			g.only = g.only.with(g.candidate(m.Goroutine))
		}
	}
	if g.only == several {
		g.bystanders = p.findBystanders(launches)
	}
	return g
}

// leastMisses is how many launches chance alone would have to put outside a
// role's C calls before it means something that next to none are.
const leastMisses = 10

// findBystanders looks for a role that is in C at nearly every launch, far more
// often than chance would have it. If there is one, the roles that are in C at
// launches only by chance, such as a loader that decodes in C, are bystanders.
func (p *Process) findBystanders(launches []int64) map[Role]bool {
	whole, inC := interval.Span{Start: launches[0], End: launches[len(launches)-1]}, map[Role][]interval.Span{}
	for _, c := range p.CCalls {
		if who := p.historyOf(actor{goroutine: c.Goroutine}).role; who != 0 {
			inC[who] = append(inC[who], c.Span)
		}
	}
	bystanders, anyAsks := map[Role]bool{}, false
	for who, spans := range inC {
		set, misses := interval.Union(spans), 0.0
		var near interval.Finger
		for _, at := range launches {
			if len(set.Near(&near, interval.At(at))) == 0 {
				misses++
			}
		}
		byChance := float64(len(launches)) * (1 - ratio(set.Overlap(whole), whole.Len()))
		anyAsks = anyAsks || byChance >= leastMisses && misses <= byChance/10
		bystanders[who] = misses >= byChance/2 || byChance < float64(len(launches))/20
	}
	if !anyAsks {
		return nil
	}
	return bystanders
}

// candidate leaves out finalizers, which call C to free things.
func (g *guesser) candidate(goroutine uint64) asker {
	if h := g.historyOf(actor{goroutine: goroutine}); goroutine != 0 && !h.isFinalizer {
		return asker(h.number + 1)
	}
	return nobody
}

func (g *guesser) isIdle(c *model.CCall) bool {
	return len(g.Calls) > 0 && 10*c.Len() > 9*(g.Calls[len(g.Calls)-1].End-g.Calls[0].Start)
}

// next returns who asked for a launch. A request is a C call. Its goroutine may
// wait in that call, or have returned from it while C's threads do the work.
func (g *guesser) next(at int64) asker {
	if g.only != several || len(g.CCalls) == 0 {
		return g.only
	}
	var returned, waiting, standingBy, idle asker
	for ; len(g.coming) > 0 && g.coming[0].Start <= at; g.coming = g.coming[1:] {
		c := &g.coming[0]
		switch by := g.candidate(c.Goroutine); {
		case by == nobody:
		case c.End >= at:
			g.inC = append(g.inC, openCall{by, c.End, g.isIdle(c), g.bystanders[by.history(g.Process).role]})
		case !g.bystanders[by.history(g.Process).role]:
			returned = returned.with(by)
		}
	}
	g.inC = slices.DeleteFunc(g.inC, func(c openCall) bool { return c.end < at })
	for _, c := range g.inC {
		switch {
		case c.isIdle:
			idle = idle.with(c.by)
		case c.isBystander:
			standingBy = standingBy.with(c.by)
		default:
			waiting = waiting.with(c.by)
		}
	}
	switch {
	case waiting != nobody:
		g.previous = waiting
	case returned != nobody:
		g.previous = returned
	case standingBy != nobody: // this one may be its own after all
		return g.previous.with(standingBy)
	case g.previous == nobody:
		g.previous = idle
	}
	return g.previous
}
