package attribute

import (
	"cmp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// A Piece is a part of a gap or a range that has one cause.
type Piece struct {
	interval.Span
	// Time is the span's length, or less if the piece is spread: the report says
	// how much of the span it took, but not when. Spread pieces overlap.
	Time int64
	// Goroutine is whose time it was: the launcher, or if Hops is not 0 one that
	// the launcher waited for. For a pause, it is the one that stopped the world.
	Goroutine uint64
	Waker     uint64 // that ended a wait; 0 for a timer, the network or the runtime
	Place
}

// IsSpread reports whether the piece takes only a part of its span.
func (p *Piece) IsSpread() bool { return p.Time < p.Len() }

// A Place is all that is known of where a piece's time went. Stacks are its process's.
type Place struct {
	Stack      model.StackID // where Goroutine was; see Basis
	Next       model.StackID // where it was seen next, if Basis is Between
	WakerStack model.StackID
	WaitStack  model.StackID // where the launcher waited meanwhile, if Hops is not 0
	// Reason is that of a wait or a pause, or the CUDA call's name. For Queued,
	// it is the call that made the stream wait.
	Reason        model.Name
	Who, WakerWho Role
	Cause         Cause
	Basis         Basis
	Doubt         Doubt // for Unknown
	Hops          uint8 // how many waits lie between the launcher and Goroutine
	IsGCPause     bool
	IsUnborn      bool // the wait was for Waker to start the goroutine
}

// IsGC reports whether the time counts in the collector's share.
func (p *Place) IsGC() bool { return p.IsGCPause || p.Cause.IsGC() }

// A Role is the function that goroutines were started with; see Process.RoleName. 0 is unknown.
type Role uint32

// A Basis says how a stack is known.
type Basis uint8

const (
	Seen     Basis = iota // the runtime recorded it for this very time
	Sampled               // from CPU samples, or from a sample of like calls
	Between               // the time lies between Stack and Next
	Inferred              // a thread of C's did it, presumably for this stack
)

func (b Basis) String() string { return [...]string{"seen", "sampled", "between", "inferred"}[b] }

// A Doubt says why a cause is unknown.
type Doubt uint8

const (
	Unseen      Doubt = iota // the hooks did not cover the time
	NoLaunch                 // the report lacks the call that launched the work
	NoCaller                 // a thread of C's launched, and no goroutine was seen to call C
	ManyCallers              // a thread of C's launched, and several goroutines may have asked
	ManyRanges               // its goroutine had too many ranges open to be working on this one
	DoubtCount
)

func sortPieces(pieces []Piece) {
	slices.SortStableFunc(pieces, func(a, b Piece) int { return cmp.Compare(a.Start, b.Start) })
}
