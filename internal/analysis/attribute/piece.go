package attribute

import (
	"cmp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// A Piece is a part of a gap or a range that has one cause.
type Piece struct {
	interval.Span
	// Time is the span's length, or less if the piece is spread: the report says
	// how much of the span it took, but not when. Spread pieces overlap.
	Time int64
	// Goroutine is the culprit. For a pause, it is the one that stopped the
	// world, or that held the pause up. For a wait for a CPU, it is the one that waited.
	Goroutine uint64
	Waker     uint64 // that ended a wait which was not followed; 0 for a timer or the network
	// Waiter is the goroutine that waited for Goroutine. Only a Timeline's pieces have one.
	Waiter *Waiter
	Waits  // that end in the piece
	Place
	cThread uint32 // the thread of C's whose time it is, if any
}

// A Waiter is a goroutine on a chain. The last Waiter is the launcher.
type Waiter struct {
	Goroutine uint64
	Link      Link // its own wait, where a Chain keeps only the last of like goroutines'
	Waiter    *Waiter
}

// Waits counts waits for the world outside the program, and sums their whole lengths.
type Waits struct{ WaitCount, WaitTime int64 }

// Add adds other's waits to w.
func (w *Waits) Add(other Waits) {
	w.WaitCount += other.WaitCount
	w.WaitTime += other.WaitTime
}

// IsSpread reports whether the piece takes only a part of its span.
func (p *Piece) IsSpread() bool { return p.Time < p.Len() }

// A Place is all that is known of where a piece's time went. It is a map's key
// for every piece, so its fields leave no padding, which would slow the hash.
type Place struct {
	Via Chain // the waits from the launcher to the culprit
	// In is the process of Stack and Who, if the culprit is in another one.
	In *Process

	Stack      model.StackID // where the culprit was; see Basis
	Next       model.StackID // where it was seen next, if Basis is Between
	WakerStack model.StackID
	// Sender is where a goroutine handed over the closure that Stack runs; see Process.StackOf.
	Sender model.StackID
	// Reason is that of a wait or a pause, or the CUDA call's name. For Queued,
	// it is the call that made the stream wait.
	Reason        model.Name
	InC           InC // for the cause Native
	Who, WakerWho Role

	Cause  profile.Cause
	Basis  profile.Basis
	Doubt  profile.Doubt   // for Unknown
	Class  model.CallClass // of the call that Reason names
	Ending Ending          // for Blocked
	pool   pool
	// IsGCPause says that the pause was the collector's, and IsHeldUp that a
	// pause or the collector was waiting for the culprit to stop.
	IsGCPause, IsHeldUp bool
	IsPageable          bool // the call copied to or from memory that is not pinned
	IsStartUp           bool // the time is before Device.startUpEnd
	IsBrief             bool // its gap is under profile.BriefGap
	Kind                profile.Kind
}

// IsGC reports whether the time counts in the collector's share.
func (p *Place) IsGC() bool { return p.IsGCPause || p.Cause.IsGC() }

// An Ending says why a chain ends at a goroutine that was waiting.
type Ending uint8

const (
	Outside   Ending = iota // no goroutine ended the wait; Reason says what it was for
	Timer                   // a timer or a sleep ran out
	Polling                 // it waited in a loop for input, and a timer only woke it in between
	BrokenOff               // a goroutine ended the wait, but the report does not show what that one did
)

func sortPieces(pieces []Piece) {
	slices.SortStableFunc(pieces, func(a, b Piece) int { return cmp.Compare(a.Start, b.Start) })
}
