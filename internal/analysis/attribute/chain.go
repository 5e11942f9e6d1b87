package attribute

import (
	"cmp"
	"slices"
	"unique"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// A Chain is the waits that lead from a launcher to a culprit. Equal chains are
// ==, and the zero Chain says that the launcher is the culprit.
type Chain struct{ last unique.Handle[chainNode] }

type chainNode struct {
	before Chain
	Link
}

// A Link is one goroutine's wait for the next on a chain.
type Link struct {
	Who        Role          // that waited
	Stack      model.StackID // where it did
	WakerStack model.StackID // where the next one ended the wait
	Reason     model.Name
	Kind       LinkKind
}

// A LinkKind says what a goroutine waited for the next one to do.
type LinkKind uint32

const (
	WakeLink    LinkKind = iota // to use a channel, a WaitGroup, a Cond or an iterator
	LockLink                    // to unlock
	BirthLink                   // to start it
	CPULink                     // to give up a CPU
	ProcessLink                 // to write to it, from another process
)

// IsEmpty reports whether the launcher is the culprit.
func (c Chain) IsEmpty() bool { return c == Chain{} }

// Links returns the waits, the launcher's first.
func (c Chain) Links() (links []Link) {
	for !c.IsEmpty() {
		node := c.last.Value()
		links = append(links, node.Link)
		c = node.before
	}
	slices.Reverse(links)
	return links
}

// then returns c with one more wait. If c has had a wait at that place already, it
// goes back to there. A hundred goroutines of one kind that each wait for the
// next are one link, and so the number of distinct chains stays small.
func (c Chain) then(link Link) Chain {
	before := c
	for rest := c; !rest.IsEmpty(); {
		node := rest.last.Value()
		if node.Who == link.Who && node.Stack == link.Stack && node.Kind == link.Kind {
			before = node.before
		}
		rest = node.before
	}
	return Chain{unique.Make(chainNode{before, link})}
}

func (c Chain) compare(other Chain) int {
	return slices.CompareFunc(c.Links(), other.Links(), func(a, b Link) int {
		return cmp.Or(cmp.Compare(a.Who, b.Who), cmp.Compare(a.Stack, b.Stack),
			cmp.Compare(a.WakerStack, b.WakerStack), cmp.Compare(a.Kind, b.Kind))
	})
}

// A wakeUp is a wait, and the wait whose waker is to answer for it. They are mostly the same.
type wakeUp struct {
	kind         LinkKind
	wait, ending *model.Loss
}

// waited explains a span of a solid wait. The goroutine acted on it at until.
func (e *explainer) waited(h *history, s interval.Span, index int32, until int64) {
	st := h.states()
	wait := &st.losses[index]
	if e.alone {
		e.blocked(h, s, s.Len(), wait, wait)
		return
	}
	if wait.Waker != 0 && e.locks[wait.Stack] != 0 {
		e.waitedForLock(h, s, wait)
		return
	}
	ending := st.deciding(index, min(until, s.End+reach))
	if ending == nil || ending.Waker == 0 {
		e.blocked(h, s, s.Len(), wait, ending)
		return
	}
	e.follow(h, s, s.Len(), wakeUp{WakeLink, wait, ending})
}

// blocked ends a chain at a wait. ending is the wait that decided it, or nil if the goroutine was polling.
func (e *explainer) blocked(h *history, s interval.Span, ns int64, wait, ending *model.Loss) {
	at := Place{Cause: profile.Blocked, Stack: wait.Stack, Reason: wait.Reason}
	switch {
	case ending == nil:
		at.Ending = Polling
	case ending.Waker != 0:
		at.Ending, at.WakerStack, at.WakerWho = BrokenOff, ending.WakerStack, e.roleOf(ending.Waker)
	case e.isTimer(ending):
		at.Ending = Timer
	case len(e.peers) > 0 && e.mayBeForPeer(wait):
		at.pool = peersPool
	}
	piece := e.add(h, s, ns, &at)
	if piece == nil || ending == nil {
		return
	}
	piece.Waker = ending.Waker
	if s.End >= wait.End-int64(wait.Late) && s.End <= wait.End {
		piece.WaitTime = wait.Busy - e.overdue(wait).Len()
		if wait == ending {
			piece.WaitCount = int64(max(wait.Count, 1))
		}
	}
}

// unborn explains a span in which a goroutine did not exist yet.
func (e *explainer) unborn(h *history, s interval.Span, b *model.Birth) {
	switch {
	case e.alone:
	case b.Creator == 0 && b.IsTimer:
		e.add(h, s, s.Len(), &Place{Cause: profile.Blocked, Stack: b.StartStack, Ending: Timer})
	case b.Creator == 0:
		e.add(h, s, s.Len(), &Place{Cause: profile.Blocked, Stack: b.StartStack, Ending: BrokenOff})
	default:
		wait := model.Loss{Stack: b.StartStack, Waker: b.Creator, WakerStack: b.Stack, Kind: model.Blocked}
		wait.Span = interval.Span{Start: b.At, End: b.At}
		e.follow(h, s, s.Len(), wakeUp{BirthLink, &wait, &wait})
	}
}

const (
	// maxSpreadWaits bounds the merged waits on one chain. Each can have several
	// wakers, so the work grows as a power of this.
	maxSpreadWaits = 3
	// maxChain only keeps a damaged report from overflowing the stack.
	maxChain = 100_000
)

// follow gives ns of a span in which h waited to whatever held up its waker.
func (e *explainer) follow(h *history, s interval.Span, ns int64, up wakeUp) {
	if ns <= 0 {
		return
	}
	waker, isSpread := e.history(goroutineActor(up.ending.Waker)), ns < s.Len()
	if waker.isOnChain || waker == h || e.depth == maxChain || isSpread && e.spreadWaits == maxSpreadWaits {
		e.blocked(h, s, ns, up.wait, up.ending)
		return
	}

	first, outer := len(e.pieces), e.walk
	h.isOnChain = true
	e.depth++
	e.wakerStack = up.ending.WakerStack
	if isSpread {
		e.spreadWaits++
	}
	link := Link{h.role, up.wait.Stack, up.ending.WakerStack, up.wait.Reason, up.kind}
	if !e.causesOnly {
		e.via = e.via.then(link)
	}
	if e.keepsWaiters {
		e.waiter = &Waiter{h.goroutine, link, e.waiter}
	}
	if waker.isFinalizer {
		e.add(waker, s, ns, &Place{Cause: profile.Finalizer, Stack: up.ending.WakerStack, Reason: up.wait.Reason})
	} else {
		e.explain(waker, s, up.ending.End)
	}
	h.isOnChain = false
	e.walk = outer

	if !e.causesOnly && e.roles[waker.role].isLibrarys && isInLibrary(e.Stacks[up.wait.Stack]) {
		e.countAsOneCall(e.pieces[first:], s, up.wait)
	}
	var found int64
	for i := first; i < len(e.pieces); i++ {
		found += e.pieces[i].Time
	}
	if isSpread && found > 0 && !waker.isFinalizer {
		e.rescale(first, s, found, ns)
	} else {
		e.blocked(h, s, ns-found, up.wait, up.ending)
	}
}

// countAsOneCall counts a caller's wait in place of those that a library's goroutines made for it, which can be several for each call.
func (e *explainer) countAsOneCall(pieces []Piece, s interval.Span, wait *model.Loss) {
	var longest *Piece
	for i := range pieces {
		piece := &pieces[i]
		piece.Waits = Waits{}
		if piece.Cause == profile.Blocked && (longest == nil || piece.Time > longest.Time) {
			longest = piece
		}
	}
	if longest == nil || s.End != wait.End {
		return
	}
	longest.WaitTime = wait.Busy
	// A caller that has waited for a connection, or for its request to be written, will wait again for the answer.
	if !profile.Shows(e.Stacks[wait.Stack], profile.Pools...) && !profile.Shows(e.Stacks[longest.Stack], "internal/poll.(*FD).Write") {
		longest.WaitCount = int64(max(wait.Count, 1))
	}
}

// rescale makes the pieces from first on, which add up to found, add up to ns.
// The report does not say when in s the waits were, so all share alike.
func (e *explainer) rescale(first int, s interval.Span, found, ns int64) {
	var seen, given int64
	kept := e.pieces[:first]
	for _, piece := range e.pieces[first:] {
		seen += piece.Time
		piece.Time = profile.Scale(ns, seen, found) - given
		given += piece.Time
		if piece.Time >= piece.Len() { // it must not pass for solid
			piece.Span = s
		}
		if piece.Time > 0 {
			kept = append(kept, piece)
		}
	}
	e.pieces = kept
}
