package attribute

import (
	"cmp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/event"
)

// Most pieces are shorter than the time between two CPU samples. So the samples
// that fall in any piece of a kind are pooled, and share out the time of all.

// A pool says whose samples can tell where a piece's time went.
type pool uint8

const (
	noPool       pool = iota
	ownPool           // the culprit's: it was running
	cpusPool          // the other goroutines': they had the CPUs
	stoppersPool      // those of goroutines that are slow to stop: the collector may have waited for one
	peersPool         // other processes': it may have waited for one
	nativePool        // those of C code, as native.go describes
)

// A poolKey is the pieces whose samples are pooled together.
type poolKey struct {
	pool  pool
	who   Role          // for ownPool
	cause profile.Cause // for cpusPool, stoppersPool and nativePool
	stack model.StackID // for peersPool and nativePool
	// Other code runs in these gaps than in the rest.
	isStartUp, isBrief, isBeforeWork bool
}

func poolOf(at *Place) poolKey {
	key := poolKey{pool: at.pool, isStartUp: at.IsStartUp, isBrief: at.IsBrief, isBeforeWork: at.Kind == profile.BeforeWork}
	switch at.pool {
	case ownPool:
		key.who = at.Who
	case cpusPool, stoppersPool:
		key.cause = at.Cause
	case peersPool:
		key.stack = at.Stack
	case nativePool:
		key.cause, key.stack = at.Cause, at.Stack
	}
	return key
}

// A Share is how many CPU samples of a pool had one stack.
type Share struct {
	sampleKey
	Samples int64
}

type sampleKey struct {
	In *Process // nil for the piece's own
	// Stack is 0 for the runtime's own goroutines, such as the GC's workers, which have no line to show.
	Stack model.StackID
	Who   Role
	InC   InC
}

func sampleCount(mix []Share) (count int64) {
	for _, share := range mix {
		count += share.Samples
	}
	return count
}

func (t *tally) countSamples(w *window, piece *Piece) {
	pool := poolOf(&piece.Place)
	switch {
	case piece.pool == ownPool && piece.Cause == profile.Running && t.hasSamples:
		for _, s := range w.history(goroutineActor(piece.Goroutine)).samples().Starting(piece.Span) {
			t.countSample(pool, sampleKey{Stack: s.Stack, Who: piece.Who}, 1)
		}
	case piece.pool == nativePool && piece.Cause == profile.Native:
		t.countInC(w, piece)
	case piece.pool == cpusPool:
		for _, s := range w.everySample().Starting(piece.Span) {
			stack := t.Stacks[s.Stack]
			switch {
			case s.Goroutine == piece.Goroutine || isInC(stack): // a goroutine in C has given up its CPU
			case stack.Site() >= 0 || len(stack) > 1 && t.isTelling(&s):
				t.countSample(pool, sampleKey{Stack: s.Stack, Who: t.roleOf(s.Goroutine)}, 1)
			case t.isTelling(&s):
				t.countSample(pool, sampleKey{}, 1)
			}
		}
	case piece.pool == stoppersPool:
		for _, s := range w.everySample().Starting(piece.Span) {
			if s.Goroutine != piece.Goroutine && t.cannotStop(t.Stacks[s.Stack]) {
				t.countSample(pool, sampleKey{Stack: s.Stack, Who: t.roleOf(s.Goroutine)}, 1)
			}
		}
	case piece.pool == peersPool:
		for i, peer := range t.peers {
			samples := &(*w.peerSamples.get(w.readPeerSamples))[i]
			for _, s := range samples.Starting(peer.onItsClock(piece.Span)) {
				if len(peer.Stacks[s.Stack]) > 1 && peer.isTelling(&s) || peer.Stacks[s.Stack].Site() >= 0 {
					t.countSample(pool, sampleKey{In: peer.Process, Stack: s.Stack, Who: peer.roleOf(s.Goroutine)}, 1)
				}
			}
		}
	}
}

func isInC(stack event.Stack) bool {
	return len(stack) > 0 && (stack[0].Function == "runtime.cgocall" || stack[0].Function == "runtime._ExternalCode")
}

func (p *peer) onItsClock(s interval.Span) interval.Span {
	return interval.Span{Start: s.Start + p.ahead, End: s.End + p.ahead}
}

func (w *window) readPeerSamples() (lists []interval.List[model.Sample]) {
	for _, peer := range w.peers {
		lists = append(lists, interval.NewList(peer.Samples.Touching(peer.onItsClock(w.span), nil)))
	}
	return lists
}

const (
	// Samples speak for a goroutine's own time if there are enoughSamples, or one
	// for each sparsestSamples, which is twice the period of a program's own CPU profile.
	enoughSamples, sparsestSamples = 10, 20_000_000
	// Others' samples speak for a wait if they kept leastBusy of one CPU busy
	// throughout. With less, the wait was mostly for something else.
	leastBusy = 0.5
	// Another process is taken to have held this one up if it was busierInWaits
	// times as busy in the waits as outside them, and so not merely busy at the same time.
	busierInWaits = 2
)

// findMixes returns the samples of each pool that has enough, most frequent first.
func (t *tally) findMixes() map[poolKey][]Share {
	times := map[poolKey]int64{}
	for place, total := range t.sums {
		if place.pool != ownPool || place.Cause == profile.Running {
			times[poolOf(&place)] += total.Time
		}
	}
	mixes := map[poolKey][]Share{}
	for pool, counts := range t.samples {
		var mix []Share
		for key, count := range counts {
			mix = append(mix, Share{key, count})
		}
		if pool.pool == peersPool {
			mix = t.awaitedPeer(mix, times[pool])
		} else if pool.pool == nativePool {
			mix = t.giveWaitsToHelpers(mix)
		}
		count := sampleCount(mix)
		isEnough := count >= enoughSamples
		switch pool.pool {
		case ownPool:
			isEnough = isEnough || count*sparsestSamples >= times[pool]
		case nativePool:
			isEnough = speaksForC(count, times[pool])
		case cpusPool, stoppersPool:
			isEnough = isEnough && profile.Ratio(count*t.SamplePeriod(), times[pool]) >= leastBusy
		}
		if isEnough {
			sortMix(mix)
			mixes[pool] = mix
		}
	}
	return mixes
}

func sortMix(mix []Share) {
	slices.SortFunc(mix, func(a, b Share) int {
		return cmp.Or(cmp.Compare(b.Samples, a.Samples), cmp.Compare(a.Stack, b.Stack), cmp.Compare(a.Who, b.Who), a.InC.compare(b.InC))
	})
}

// awaitedPeer returns the samples of the one process that waits of that total length were for, or none.
func (t *tally) awaitedPeer(mix []Share, waited int64) (best []Share) {
	for _, peer := range t.peers {
		its := slices.DeleteFunc(slices.Clone(mix), func(s Share) bool { return s.In != peer.Process })
		count := sampleCount(its)
		inWaits := profile.Ratio(count*peer.SamplePeriod(), waited)
		outside := profile.Ratio((int64(peer.Samples.Len())-count)*peer.SamplePeriod(), peer.Extent.Len()-waited)
		// A parent that feeds standard input needs no such contrast, since the pipe is evidence of the link.
		isLikely := inWaits >= busierInWaits*outside || t.readsFrom(peer.Process)
		if inWaits >= leastBusy && isLikely && count > sampleCount(best) {
			best = its
		}
	}
	return best
}

// readsFrom reports whether the process's standard input is a pipe, and other is its parent.
func (p *Process) readsFrom(other *Process) bool {
	return slices.ContainsFunc(p.Settings, func(s model.Settings) bool { return s.StdinIsPipe && s.Parent == other.PID })
}

// SampledAs returns the place of the part of a pooled piece that a share stands for.
func (at Place) SampledAs(share Share) Place {
	pool := at.pool
	at.pool = noPool
	switch {
	case pool == ownPool:
		at.Stack, at.Next, at.Basis = share.Stack, 0, profile.Sampled
	case pool == cpusPool && share.Stack != 0:
		at = at.behind(share.Stack, share.Who)
		at.Basis = profile.Sampled
	case pool == nativePool:
		at.InC = share.InC
	case pool == stoppersPool:
		at.Stack, at.Who, at.Basis, at.IsHeldUp = share.Stack, share.Who, profile.Sampled, true
	case pool == peersPool:
		at.Via = at.Via.then(Link{Who: at.Who, Stack: at.Stack, Reason: at.Reason, Kind: ProcessLink})
		at.In, at.Stack, at.Who, at.Basis = share.In, share.Stack, share.Who, profile.Inferred
	}
	return at
}

// behind returns the place of a wait for a CPU, given a goroutine that had one.
func (at Place) behind(stack model.StackID, who Role) Place {
	at.Via = at.Via.then(Link{Who: at.Who, Stack: at.Stack, Kind: CPULink})
	at.Stack, at.Who = stack, who
	return at
}
