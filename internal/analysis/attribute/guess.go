package attribute

import (
	"iter"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/series"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// An asker is the goroutine for which a thread of C's launched. The zero asker is nobody.
type asker struct {
	goroutine uint64
	isSeveral bool        // more than one could be meant
	call      model.CCall // its last call to C, if Count is not 0; of several, the last of anyone's
}

func (a *asker) isNobody() bool { return a.goroutine == 0 && !a.isSeveral }

// add makes the goroutine of a C call a candidate too.
func (a *asker) add(c *model.CCall) {
	switch {
	case a.isNobody():
		*a = asker{goroutine: c.Goroutine, call: *c}
	case a.goroutine != c.Goroutine:
		*a = asker{isSeveral: true}
	case c.Start > a.call.Start:
		a.call = *c
	}
}

// A request says when a launch by a thread of C's was asked for.
type request struct {
	at   int64
	kind requestKind
}

type requestKind uint64

const (
	byNobody  requestKind = iota
	bySeveral             // by then, whoever it was had asked
	unseen                // the asker's call is not in the report
	waiting               // the asker was still in the call that began then
	returned              // it had returned from that call, which may be one from long before
)

// answer fills in who wanted a launch, and since when.
func (a asker) answer(l *launchRecord) {
	switch {
	case a.isNobody():
		return
	case a.isSeveral && a.call.Count == 0:
		l.request = request{interval.Always.End, bySeveral}
		return
	case a.isSeveral:
		l.request = request{a.call.Start, bySeveral}
		return
	}
	l.by, l.request.kind = goroutineActor(a.goroutine), unseen
	if a.call.Count == 0 {
		return
	}
	l.stack, l.basis = a.call.Stack, profile.Inferred
	if a.call.End >= l.Start {
		l.request = request{a.call.Start, waiting}
	} else if a.call.Count == 1 { // a sampled call may not be the last
		l.request = request{a.call.Start, returned}
	}
}

// A guesser infers askers from the goroutines that call C.
type guesser struct {
	*Process
	only     asker // if one goroutine makes all the C calls that count
	coming   *series.Cursor[model.CCall]
	inC      []model.CCall // at the last launch
	last     model.CCall   // that anyone began
	previous asker
	// A call that lasts for over idleLength is an event loop's, and no request.
	idleLength int64
	// bystanders is the roles whose C calls have nothing to do with the launches.
	bystanders map[Role]bool
}

// newGuesser takes the times of all launches by C's threads, in order.
func (p *Process) newGuesser(launches iter.Seq[int64]) *guesser {
	g := &guesser{Process: p, coming: p.CCalls.Cursor(), idleLength: interval.Always.End}
	if p.Calls.Len() > 0 {
		g.idleLength = p.Calls.Extent().Len() / 10 * 9
	}
	consider := func(goroutine uint64) (isSettled bool) {
		if goroutine != g.only.goroutine && g.canAsk(goroutine) {
			g.only.add(&model.CCall{Goroutine: goroutine})
		}
		return g.only.isSeveral
	}
	for c := range p.CCalls.All {
		if consider(c.Goroutine) {
			g.bystanders = p.findBystanders(launches)
			return g
		}
	}
	if g.only.isNobody() { // its calls may be too short to be reported
		for m := range p.Moves.All {
			if consider(m.Goroutine) {
				break
			}
		}
	}
	return g
}

// canAsk leaves out finalizers, which call C to free things.
func (g *guesser) canAsk(goroutine uint64) bool { return goroutine != 0 && !g.isFinalizer(goroutine) }

// leastMisses is how many launches chance alone would have to put outside a
// role's C calls before it means something that next to none are.
const leastMisses = 10

// findBystanders looks for a role that is in C at nearly every launch, far more
// often than chance would have it. If there is one, the roles that are in C at
// launches only by chance, such as a loader that decodes in C, are bystanders.
func (p *Process) findBystanders(launches iter.Seq[int64]) map[Role]bool {
	type presence struct {
		until, inC int64 // the end of its calls so far, and their time since the first launch
		hits       float64
	}
	roles, calls := map[Role]*presence{}, p.CCalls.Cursor()
	whole, count := interval.Never, 0.0
	for at := range launches {
		whole = whole.Hull(interval.Span{Start: at, End: at})
		count++
		for c := calls.Peek(); c != nil && c.Start <= at; c = calls.Peek() {
			who := p.roleOf(c.Goroutine)
			if roles[who] == nil {
				roles[who] = &presence{until: whole.Start}
			}
			role := roles[who]
			role.inC += max(c.End-max(c.Start, role.until), 0)
			role.until = max(role.until, c.End)
			calls.Next()
		}
		for _, role := range roles {
			if role.until > at {
				role.hits++
			}
		}
	}
	delete(roles, 0)

	bystanders, anyAsks := map[Role]bool{}, false
	for who, role := range roles {
		inC := role.inC - max(role.until-whole.End, 0)
		misses, byChance := count-role.hits, count*(1-profile.Ratio(inC, whole.Len()))
		anyAsks = anyAsks || byChance >= leastMisses && misses <= byChance/10
		bystanders[who] = misses >= byChance/2 || byChance < count/20
	}
	if !anyAsks {
		return nil
	}
	return bystanders
}

// next returns who asked for a launch. A request is a C call. Its goroutine may
// wait in that call, or have returned from it while C's threads do the work.
func (g *guesser) next(at int64) asker {
	var returned asker
	for c := g.coming.Peek(); c != nil && c.Start <= at; c = g.coming.Peek() {
		g.last = *c
		for _, known := range [...]*asker{&g.only, &g.previous} {
			if known.goroutine == c.Goroutine {
				known.call = *c
			}
		}
		switch {
		case !g.only.isSeveral || !g.canAsk(c.Goroutine):
		case c.End >= at:
			g.inC = append(g.inC, *c)
		case !g.bystanders[g.roleOf(c.Goroutine)]:
			returned.add(c)
		}
		g.coming.Next()
	}
	found := g.only
	if g.only.isSeveral && g.CCalls.Len() > 0 {
		found = g.choose(at, returned)
	}
	if found.isSeveral {
		found.call = g.last
	}
	return found
}

func (g *guesser) choose(at int64, returned asker) asker {
	var waiting, standingBy, idle asker
	g.inC = slices.DeleteFunc(g.inC, func(c model.CCall) bool { return c.End < at })
	for i := range g.inC {
		switch c := &g.inC[i]; {
		case c.Len() > g.idleLength:
			idle.add(c)
		case g.bystanders[g.roleOf(c.Goroutine)]:
			standingBy.add(c)
		default:
			waiting.add(c)
		}
	}
	switch {
	case !waiting.isNobody():
		g.previous = waiting
	case !returned.isNobody():
		g.previous = returned
	case standingBy.isSeveral:
		return standingBy
	case !standingBy.isNobody(): // this one may be its own after all
		either := g.previous
		either.add(&standingBy.call)
		return either
	case g.previous.isNobody():
		g.previous = idle
	}
	return g.previous
}
