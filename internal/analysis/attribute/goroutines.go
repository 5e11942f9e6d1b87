package attribute

import (
	"maps"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/series"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A Role is the function that goroutines were started with; see Process.RoleName. 0 is unknown.
type Role uint32

// A goroutineTable is what is known of each goroutine from its whole life.
type goroutineTable struct {
	roles   []roleFacts
	namings perGoroutine[naming]
	byStack map[model.StackID]naming // the name that each stack would give
	births  series.Series[birth]
}

type roleFacts struct {
	start       *event.Frame
	isFinalizer bool
	// isLibrarys is set for a standard package's own goroutine, such as an HTTP client's reader. It works for the code that waits for it.
	isLibrarys bool
}

// A naming is a role above a byte that says how good it is: the depth of the
// stack that gave it. A name of the system's gives way to that of a deeper stack,
// since it may be of an init function's caller, a wrapper, or a stack that was cut short.
type naming uint32

// nameIsFinal marks a name that later stacks cannot replace.
const nameIsFinal = 0xff

func (n naming) role() Role     { return Role(n >> 8) }
func (n naming) quality() uint8 { return uint8(n) }

// perGoroutine holds a small value for each goroutine. There can be one for each
// launch, and their ids count up, so it keeps them in arrays of neighbours.
type perGoroutine[T any] map[uint64]*[64]T

func (m perGoroutine[T]) get(goroutine uint64) (value T) {
	if block := m[goroutine/64]; block != nil {
		value = block[goroutine%64]
	}
	return value
}

func (m perGoroutine[T]) at(goroutine uint64) *T {
	block := m[goroutine/64]
	if block == nil {
		block = new([64]T)
		m[goroutine/64] = block
	}
	return &block[goroutine%64]
}

// A birth is a model.Birth that is looked up by its goroutine. A chain can come
// to a goroutine long before its birth, so time is no way to find it.
type birth struct{ model.Birth }

func (b birth) Bounds() interval.Span { return keySpan(b.Goroutine) }

// keySpan lets a series be ordered by a number that is no time.
func keySpan(key uint64) interval.Span {
	at := int64(key % uint64(interval.Always.End))
	return interval.Span{Start: at, End: at}
}

func (p *Process) nameStacks() {
	p.roles = []roleFacts{{start: new(event.Frame)}}
	p.namings, p.byStack = perGoroutine[naming]{}, map[model.StackID]naming{}
	numbers := map[string]Role{}
	for _, id := range slices.Sorted(maps.Keys(p.Stacks)) {
		stack := p.Stacks[id]
		if len(stack) == 0 {
			continue
		}
		start := stack.Start()
		if numbers[start.Function] == 0 {
			numbers[start.Function] = Role(len(p.roles))
			isLibrarys := start.Origin == event.System && !profile.IsHandler(start.Function)
			p.roles = append(p.roles, roleFacts{start, stack.IsFinalizer(), isLibrarys})
		}
		quality := min(len(stack), nameIsFinal-1)
		// The outermost frame of a stack that was cut short is not where the goroutine started.
		if start.Origin != event.System && !mayBeCut(stack) {
			quality = nameIsFinal
		}
		p.byStack[id] = naming(numbers[start.Function])<<8 | naming(quality)
	}
}

// mayBeCut reports whether a stack is about as deep as a CPU sample can be, which is 64 frames.
func mayBeCut(stack event.Stack) bool { return len(stack) >= 60 }

// surveyGoroutines goes once through each list that has goroutines' stacks.
func (p *Process) surveyGoroutines() {
	p.nameStacks()
	var named uint64 // the last goroutine that turned out to have its final name
	meet := func(goroutine uint64, stack model.StackID) {
		p.HasOtherStacks = p.HasOtherStacks || stack == model.OtherStacks
		if goroutine == named || goroutine == 0 || stack == 0 {
			return
		}
		known := p.namings.at(goroutine)
		if known.quality() == nameIsFinal {
			named = goroutine
		} else if offered := p.byStack[stack]; offered.quality() > known.quality() {
			*known = offered
		}
	}

	births := series.NewWriter[birth](p.report.Store)
	for b := range p.Births.All {
		births.Add(birth{*b})
	}
	p.firstMoves = map[firstMoveKey]model.Move{}
	for m := range p.Moves.All {
		meet(m.Goroutine, m.Stack)
		p.noteMove(m)
		if m.Age > 0 && m.Creator != 0 {
			births.Add(birth{model.Birth{At: m.At - m.Age, Goroutine: m.Goroutine, Creator: m.Creator, StartStack: m.Stack}})
		}
	}
	p.births = births.Finish()
	rhythms := rhythmSurvey{}
	for c := range p.CCalls.All {
		meet(c.Goroutine, c.Stack)
		rhythms.add(c.Stack, c.Goroutine, c.Span)
	}
	for s := range p.Samples.All {
		meet(s.Goroutine, s.Stack)
	}
	p.surveyLosses(meet, rhythms)
	p.rhythms = rhythms.finish()
	for pause := range p.Pauses.All {
		meet(pause.Goroutine, pause.Stack)
		meet(pause.Holder, pause.HolderStack)
		p.noteStopper(pause)
	}
	p.nameByBirths()
	for _, s := range p.AllocSites {
		meet(0, s.Stack)
	}
	p.hasChains = p.hasChains || p.Births.Len()+p.CallCounts.Len() > 0
}

// nameByBirths names the goroutines that ended before they showed a stack of their
// own. Each takes the name of the others from its go statement or, since its start
// function may be only a wrapper, that as a last resort.
func (p *Process) nameByBirths() {
	byStatement := map[model.StackID]naming{}
	for b := range p.Births.All {
		known := p.namings.get(b.Goroutine)
		if b.Stack > model.OtherStacks && known.quality() > byStatement[b.Stack].quality() {
			byStatement[b.Stack] = known
		}
	}
	for b := range p.Births.All {
		known := p.namings.at(b.Goroutine)
		if siblings := byStatement[b.Stack]; siblings.quality() > known.quality() {
			*known = siblings
		} else if *known == 0 {
			*known = p.byStack[b.StartStack]
		}
	}
}

func (p *Process) surveyLosses(meet func(uint64, model.StackID), rhythms rhythmSurvey) {
	sleeps, locks := p.newSleepSurvey(), p.newLockSurvey()
	var hidden []interval.Span
	for l := range p.Losses.All {
		meet(l.Waker, l.WakerStack)
		meet(l.Goroutine, l.Stack)
		p.hasChains = p.hasChains || l.Holder != 0
		if l.HidesCallers {
			hidden = append(hidden, l.Span)
			p.HidesCallers = p.HidesCallers || l.Touches(p.options.Window)
		}
		if l.Kind == model.Blocked && l.Goroutine != 0 {
			sleeps.add(l)
			locks.add(l)
			if l.Waker == 0 && l.IsSolid() {
				rhythms.add(l.Stack, l.Goroutine, l.Span)
			}
		}
	}
	p.sawAll = p.sawAll.Without(hidden)
	p.sleeps, p.locks = sleeps.finish(), locks.finish()
}

func (p *Process) roleOf(goroutine uint64) Role { return p.namings.get(goroutine).role() }

func (p *Process) isFinalizer(goroutine uint64) bool { return p.roles[p.roleOf(goroutine)].isFinalizer }

// RoleName returns the function's name as pprof spells it, or "" if it is unknown.
func (p *Process) RoleName(r Role) string { return p.roles[r].start.Function }

// GoroutineName returns the function that a goroutine was started with, or "" if it is unknown.
func (p *Process) GoroutineName(goroutine uint64) string { return p.RoleName(p.roleOf(goroutine)) }

// Owner returns the process whose stacks and roles a place of this one names.
func (p *Process) Owner(at *Place) *Process {
	if at.In != nil {
		return at.In
	}
	return p
}

// StackOf returns the culprit's stack. A goroutine that has not run yet has only
// the frame that starts it, which may be a wrapper's, so it gets its role's.
func (p *Process) StackOf(at *Place) event.Stack {
	p = p.Owner(at)
	stack := p.Stacks[at.Stack]
	switch {
	case at.Sender != 0:
		return sentFrom(stack, p.Stacks[at.Sender])
	case len(stack) == 1 && stack[0].Origin == event.System && at.Who != 0:
		return event.Stack{p.roles[at.Who].start}
	}
	return stack
}
