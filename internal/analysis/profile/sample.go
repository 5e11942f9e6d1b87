package profile

import (
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A Kind says what a sample measures. The time of samples of different kinds can overlap.
type Kind uint8

const (
	// Gap is a device's time in gaps of MinGap or more, at the culprit's stack.
	Gap Kind = iota
	// ShortGap is its idle time in the other gaps.
	ShortGap
	// BeforeWork is the time from the start of a process to its first piece of work.
	BeforeWork
	// InRange is the time inside the ranges that Profile.Focus names.
	InRange
	// Work is a device's work, at the stack that launched it. Reason is its name, and Count its launches.
	Work
	// GCCost is what the collector took from goroutines, in a profile with no device.
	GCCost
	// Own is what each goroutine did, whether or not anything waited for it.
	Own
	// Calls is the calls that a stack made to C, if Cause is Native, or else to the system.
	Calls
	// Allocation is the memory that a stack allocated. It is estimated from the runtime's samples.
	Allocation
)

// A Phase is a part of a run.
type Phase uint8

const (
	Steady Phase = iota
	// StartUp is the time before the first work, and Device.StartUp.
	StartUp
)

// A Sample is an amount, with all that is known of where it went.
type Sample struct {
	Kind        Kind
	Phase       Phase
	PID, Device uint32
	IsBrief     bool  // its gaps are under BriefGap
	Doubt       Doubt // why its cause is Unknown
	WorkKind    model.WorkKind
	Site
	// Stack is the culprit's. If that was a library's own goroutine, it goes on into the call that waited for it.
	Stack event.Stack
	InC   InC
	Chain []Step // the waits from the launcher to the culprit
	Rhythm
	Amount
}

// An Amount is the figures of a sample. All of them add up.
type Amount struct {
	Time   int64
	Slices Slices // Time, in each slice of the device's span
	// Count is of waits, launches, calls or objects. WaitTime is the whole length of those waits.
	Count, WaitTime int64
	// These are for the kind Own. InGaps is the part of Time in which the process's most idle device had a gap.
	CPU, InGaps int64
	// Live is what an allocation's stack had alive at the last cycle, and MostLive at any.
	Bytes, Live, MostLive uint64
}

// Add adds other to a.
func (a *Amount) Add(other *Amount) {
	a.Time += other.Time
	a.Slices.Add(&other.Slices)
	a.Count += other.Count
	a.WaitTime += other.WaitTime
	a.CPU += other.CPU
	a.InGaps += other.InGaps
	a.Bytes += other.Bytes
	a.Live += other.Live
	a.MostLive += other.MostLive
}

// Garbage leaves out of Bytes what was ever alive at once, such as a table that lasts until main returns.
func (a Amount) Garbage() uint64 { return a.Bytes - min(a.MostLive, a.Bytes) }

// MeanWait returns the mean length of the waits.
func (a Amount) MeanWait() int64 { return a.WaitTime / max(a.Count, 1) }

// A Rhythm says how one goroutine's waits at a stack follow each other.
type Rhythm struct {
	// Period is the usual time from the end of one to the end of the next. It is 0 if that is not steady.
	Period int64
	// KeepsTime says that they end by a clock: after a late one, the next comes sooner.
	KeepsTime bool
}

// A Site is a line of the culprit's, and what went on there.
type Site struct {
	Location
	Callee    *event.Frame // the library's function under the line that tells what went on
	Cause     Cause
	IsGC      bool // the time counts in the collector's share
	Basis     Basis
	Reason    string          // of a wait or a pause, or a CUDA call's name
	Class     model.CallClass // of that call
	Outside   Outside
	Goroutine string // the function that the culprit was started with, which is its role
	// Waker is the role that ended the launcher's wait, at WakerAt. For the kind Own, it ended the sample's own.
	Waker   string
	WakerAt Location
	Until   Location // where the culprit was seen next, if Basis is Between
	WaitAt  Location // where the launcher waited, if it is not the culprit
	InPID   uint32   // the culprit's process, if that is not the launcher's

	IsBrokenOff bool // a goroutine ended the culprit's wait, but the report does not show what that one did
	IsHeldUp    bool // a pause waited for the culprit to stop
	IsPageable  bool // the copy was to or from memory that is not pinned
}

// IsIdle reports whether the GPU ran nothing at all in the sample's time.
func (s *Sample) IsIdle() bool { return s.Cause.IsIdle() }

// IsCopy reports whether a sample of work moved memory.
func (s *Sample) IsCopy() bool { return s.WorkKind == model.Copy || s.WorkKind == model.Migration }

// AwaitsDemand reports whether a server was waiting for its next request.
func (s *Sample) AwaitsDemand() bool { return s.Outside == OnRequest }

// IsBehind reports whether any goroutine on the chain waited by that means.
func (s *Sample) IsBehind(means Means) bool {
	return slices.ContainsFunc(s.Chain, func(step Step) bool { return step.Means == means })
}

// Because returns a test for the samples that have one of those causes.
func Because(causes ...Cause) func(*Sample) bool {
	return func(s *Sample) bool { return slices.Contains(causes, s.Cause) }
}

// During returns a test for the samples of a phase.
func During(phase Phase) func(*Sample) bool { return func(s *Sample) bool { return s.Phase == phase } }

// A Step is one goroutine's wait for the next, on the chain from a launcher to a culprit.
type Step struct {
	Goroutine string // the function that it was started with
	At        Location
	Means     Means
}

// A Means is what a goroutine waited for the next one through. It is stored in users' files.
type Means string

const (
	ByChannel   Means = "channel"
	ByLock      Means = "lock"
	ByWaitGroup Means = "waitgroup"
	ByCond      Means = "cond"
	ByIterator  Means = "iterator"
	ByStart     Means = "start"   // it did not exist until the next one started it
	ByCPU       Means = "cpu"     // the next one had the CPU
	ByProcess   Means = "process" // the next one is in another process
	ByPipe      Means = "pipe"    // the same, and it writes to a pipe or standard input
	ByOther     Means = "other"
)

// An Outside is what a culprit was blocked on, where that was no goroutine. It is stored in users' files.
type Outside string

const (
	OnTimer   Outside = "timer"
	OnNetwork Outside = "network"
	OnRequest Outside = "request" // a server waited for its next one
	OnFile    Outside = "file"
	OnPipe    Outside = "pipe"
	// OnFileOrPipe is a blocking read in a process whose standard input is a pipe.
	// The stack does not say which file it is.
	OnFileOrPipe Outside = "file_or_pipe"
	OnProcess    Outside = "process" // it waited for a child to end
	OnSystem     Outside = "syscall" // any other system call
	OnInput      Outside = "input"   // it was polling, and the report does not show for what
)

var outsideWords = map[Outside]string{
	OnTimer: "a timer", OnNetwork: "the network", OnRequest: "the next request", OnFile: "a file", OnPipe: "a pipe",
	OnFileOrPipe: "a file or standard input", OnProcess: "another process", OnSystem: "a system call",
	OnInput: "its next input",
}

// Words completes "it waited for".
func (o Outside) Words() string { return outsideWords[o] }

// IsIO reports whether the wait was for something that the goroutine itself had asked the system for.
func (o Outside) IsIO() bool { return o != "" && o != OnTimer && o != OnRequest && o != OnInput }

// A Basis says how a stack is known.
type Basis uint8

const (
	Seen     Basis = iota // the runtime recorded it for this very time
	Sampled               // from CPU samples, or from a sample of like calls
	Between               // the time lies between two stacks
	Inferred              // a thread of C's or another process did it, presumably for this stack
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
)
