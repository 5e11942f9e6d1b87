// Package model is the one model of a profile, whichever file it came from.
// Times are nanoseconds on the file's own clock.
package model

import (
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A Report is a whole profile.
type Report struct {
	Processes []*Process // in order of PID
	Names     []string   // what a Name indexes; the first is empty
	CutShort  bool       // the file ends in mid-stream
	IsWindow  bool       // nsys ended the capture at the time or the range that the user chose
	Between   string     // the name given to gonvtx profile --between
	Warnings  []Warning
}

// A Name is an index into Report.Names.
type Name uint32

// A Warning is something that nsys had to say about its own capture.
type Warning struct {
	PID     uint32 // 0 if it is about no one process
	Text    string
	IsError bool
}

// A StackID names one of a process's stacks. It is event.StackID in half the room.
type StackID uint32

// OtherStacks stands for all the stacks past the library's limit.
const OtherStacks = StackID(event.OtherStacks)

// A Process is what one process did. Its lists are in no particular order.
type Process struct {
	PID      uint32
	Work     []Work
	Calls    []Call
	Overhead []Call // nsys's own work, on the thread that did it
	Ranges   []Range
	Memory   []MemoryChange
	// GPUs maps the process's device numbers to the machine's, where they are known.
	GPUs map[uint32]uint32

	// The rest comes from gonvtx's hooks.
	Stacks     map[StackID]event.Stack // an id that is used may be missing
	Cycles     []Cycle
	Pauses     []Pause
	Losses     []Loss
	Moves      []Move
	CCalls     []CCall
	Samples    []Sample
	Throttles  []Throttle
	Allocs     []Alloc
	AllocSites []AllocSite
	Settings   []Settings
	Costs      []Cost
	Decoded    []Decoded
	Dropped    []Dropped
	Stopped    string // why the recording ends before the program, if it does
	Traced     bool   // the trace source was in force at some time
	Polled     bool   // so was the metrics source
	Stripped   bool   // the trace's events are there without their fields
	UsesUs     bool   // it has the runtime's domain
	Shutdown   bool
	ShutdownAt int64 // the last one's time
}

// Work is a kernel, copy, memset or graph launch on a GPU.
type Work struct {
	interval.Span
	Correlation uint32 // with the Call that launched it
	Name        Name
	Device      uint32
	IsKernel    bool
	// IsMigration is set on a copy of unified memory, which a page fault starts and no call.
	IsMigration bool
}

// A Call is time that a thread spent in the CUDA API.
type Call struct {
	interval.Span
	Correlation uint32
	TID         uint32
	Name        Name
}

// A Range is one of the program's own annotations, or a region or task of runtime/trace.
type Range struct {
	interval.Span
	Name      Name
	TID       uint32 // where it started
	Goroutine uint64 // that started it; only a region or task says
}

// A MemoryChange is device memory that was allocated, or if Bytes is negative freed.
type MemoryChange struct {
	At, Bytes           int64
	Correlation, Device uint32
}
