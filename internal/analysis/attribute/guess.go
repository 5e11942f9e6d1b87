package attribute

import (
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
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

// A guesser infers askers from the goroutines that call C. It is given the
// launches of all of C's threads, in order of time.
type guesser struct {
	*Process
	only     asker         // if one goroutine makes all the C calls that count
	coming   []model.CCall // that begin after the last launch
	inC      []openCall    // at the last launch
	previous asker
}

type openCall struct {
	by     asker
	end    int64
	isNew  bool // it began since the last launch
	isIdle bool // it lasts for most of the run, as an event loop does
}

func (p *Process) newGuesser() *guesser {
	g := &guesser{Process: p, coming: p.CCalls}
	for _, c := range p.CCalls {
		g.only = g.only.with(g.candidate(c.Goroutine))
	}
	if g.only == nobody { // its calls may be too short to be reported
		for _, m := range p.Moves {
			g.only = g.only.with(g.candidate(m.Goroutine))
		}
	}
	return g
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
	var returned, entered, waiting, idle asker
	for ; len(g.coming) > 0 && g.coming[0].Start <= at; g.coming = g.coming[1:] {
		c := &g.coming[0]
		if by := g.candidate(c.Goroutine); c.End < at {
			returned = returned.with(by)
		} else if by != nobody {
			g.inC = append(g.inC, openCall{by, c.End, true, g.isIdle(c)})
		}
	}
	g.inC = slices.DeleteFunc(g.inC, func(c openCall) bool { return c.end < at })
	for i := range g.inC {
		switch c := &g.inC[i]; {
		case c.isIdle:
			idle = idle.with(c.by)
		case c.isNew:
			entered, c.isNew = entered.with(c.by), false
		default:
			waiting = waiting.with(c.by)
		}
	}
	switch {
	case entered != nobody || waiting != nobody:
		g.previous = entered.with(waiting)
	case returned != nobody:
		g.previous = returned
	case g.previous == nobody:
		g.previous = idle
	}
	return g.previous
}
