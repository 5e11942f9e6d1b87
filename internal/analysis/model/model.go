// Package model is the one model of a profile, whichever file it came from. Package load fills it, and package
// attribute reads it. Times are nanoseconds on the file's own clock.
//
// A [Report] has a [Process] for each process. That holds what the GPU did (gpu.go), what Go's runtime did
// (runtime.go), and samples of C code (native.go). alone.go estimates the heap's sizes without gonvtx's memory.
//
// What there can be millions of is a [series.Series], which is read a stretch at a time. Such an event holds no
// pointer, so it refers to a text by a [Name] and to a stack by a [StackID]. The rest, such as stacks and GC cycles,
// is in plain lists.
package model

import (
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/series"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A Report is a whole profile.
type Report struct {
	Processes []*Process // in order of PID
	Names     []string   // what a Name indexes; the first is empty
	CutShort  bool       // the file ends in mid-stream
	IsTrace   bool       // it is a Go execution trace, and not the hooks' work
	IsWindow  bool       // nsys ended the capture at the time or the range that the user chose
	// UsesMPS says that NVIDIA's Multi-Process Service ran, under which the
	// processes on one GPU run at once and do not take turns.
	UsesMPS  bool
	Between  string    // the name given to gonvtx profile --between
	Origin   time.Time // the wall clock at time 0; only a recording says
	Warnings []Warning
	// Sample, if not empty, says that the report is a short look at a program that goes on, and
	// that all work in this span is in it. A device is then idle before its first work and after its last.
	Sample interval.Span
	// Store holds the processes' series. Close it when done with the report.
	Store *series.Store
}

// HasWork reports whether any process ran anything on a GPU.
func (r *Report) HasWork() bool {
	return slices.ContainsFunc(r.Processes, func(p *Process) bool { return p.Work.Len() > 0 })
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

// A Process is what one process did.
type Process struct {
	PID    uint32
	Ranges series.Series[Range]

	// These come from nsys or CUPTI.
	Work        series.Series[Work]
	Calls       series.Series[Call]
	StreamWaits series.Series[StreamWait]
	Overhead    series.Series[Call] // the profiler's own work, on the thread that did it
	Memory      series.Series[MemoryChange]
	// GPUs says which GPU the process means by each device number, where that is known.
	GPUs map[uint32]GPU
	// GPUUnseen is the times in which work may have run that the report lacks.
	GPUUnseen []interval.Span
	// These come only from the recorder's use of CUPTI.
	HasGPURecords  bool
	GPULosses      []GPULoss
	GPUUnavailable string // why a program that uses CUDA has no work

	// The rest comes from gonvtx's hooks.
	Pauses     series.Series[Pause]
	Losses     series.Series[Loss]
	Moves      series.Series[Move]
	Births     series.Series[Birth]
	CCalls     series.Series[CCall]
	CallCounts series.Series[CallCount]
	Samples    series.Series[Sample]
	Throttles  series.Series[Throttle]
	Pagings    series.Series[Paging]
	Allocs     series.Series[Alloc]

	NativeSamples series.Series[NativeSample]
	// NativeLimit says why less of C code was recorded than usual, as a sentence with no capital or full stop.
	NativeLimit string

	// These lists are in no particular order until they have been analysed.
	Stacks     map[StackID]event.Stack // an id that is used may be missing
	Cycles     []Cycle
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

// A Range is one of the program's own annotations, or a region or task of runtime/trace.
type Range struct {
	interval.Span
	Name      Name
	TID       uint32 // where it started
	Goroutine uint64 // that started it; only a region or task says
}

func instant(at int64) interval.Span { return interval.Span{Start: at, End: at} }
