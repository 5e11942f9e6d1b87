// Package wire decodes the format of Go's execution trace. It knows how events are
// written and ordered, and nothing of what they mean.
//
// A trace is a header and then generations, each of which can be decoded alone. A
// generation is batches: of one thread's events, or of the strings, stacks or CPU
// samples that they share. A Splicer cuts a flight recorder's snapshots into
// generations. Tables sorts one generation out, and a Queue yields its events in order.
// Those two decode in place and reuse their memory, since they run inside the profiled
// program. They know only today's format. A saved trace of any format is read by
// golang.org/x/exp/trace, and a Builder writes its events again in this one.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// Header begins a trace of Go 1.26 or 1.27.
const Header = "go 1.26 trace\x00\x00\x00"

// A tag begins each batch, each section of a batch, and each event.
const (
	TagBatch = iota + 1
	TagStacks
	TagStack
	TagStrings
	TagString
	TagSamples
	TagSample
	TagFrequency
	TagProcsChange
	TagProcStart
	TagProcStop
	TagProcSteal
	TagProcStatus
	TagGoCreate
	TagGoCreateSyscall
	TagGoStart
	TagGoDestroy
	TagGoDestroySyscall
	TagGoStop
	TagGoBlock
	TagGoUnblock
	TagSyscallBegin
	TagSyscallEnd
	TagSyscallEndBlocked
	TagGoStatus
	TagSTWBegin
	TagSTWEnd
	TagGCActive
	TagGCBegin
	TagGCEnd
	TagSweepActive
	TagSweepBegin
	TagSweepEnd
	TagAssistActive
	TagAssistBegin
	TagAssistEnd
	TagHeapAlloc
	TagHeapGoal
	TagGoLabel
	TagTaskBegin
	TagTaskEnd
	TagRegionBegin
	TagRegionEnd
	TagLog
	TagGoSwitch
	TagGoSwitchDestroy
	TagGoCreateBlocked
	TagGoStatusStack
	TagExperimentalBatch
	TagSync
	TagClockSnapshot
	TagEndGeneration
)

// numbersIn gives the count of numbers in each event of a thread, its time
// included, and 0 for any other tag. From 128 on they are those of
// GODEBUG=traceallocfree=1, which are only skipped.
var numbersIn = [256]uint8{
	TagProcsChange: 3, TagProcStart: 3, TagProcStop: 1, TagProcSteal: 4, TagProcStatus: 3,
	TagGoCreate: 4, TagGoCreateSyscall: 2, TagGoStart: 3, TagGoDestroy: 1, TagGoDestroySyscall: 1,
	TagGoStop: 3, TagGoBlock: 3, TagGoUnblock: 4, TagSyscallBegin: 3, TagSyscallEnd: 1, TagSyscallEndBlocked: 1,
	TagGoStatus: 4, TagSTWBegin: 3, TagSTWEnd: 1, TagGCActive: 2, TagGCBegin: 3, TagGCEnd: 2,
	TagSweepActive: 2, TagSweepBegin: 2, TagSweepEnd: 3, TagAssistActive: 2, TagAssistBegin: 2, TagAssistEnd: 1,
	TagHeapAlloc: 2, TagHeapGoal: 2, TagGoLabel: 2, TagTaskBegin: 5, TagTaskEnd: 3, TagRegionBegin: 4, TagRegionEnd: 4, TagLog: 5,
	TagGoSwitch: 3, TagGoSwitchDestroy: 3, TagGoCreateBlocked: 4, TagGoStatusStack: 5,
	128: 4, 129: 4, 130: 2, 131: 3, 132: 3, 133: 2, 134: 3, 135: 3, 136: 2,
}

// NoThread is the thread of a batch that belongs to none.
const NoThread = ^uint64(0)

var errDamaged = errors.New("a batch is damaged or cut short")

// A reader takes numbers from bytes. Past their end it gives zeros, and is damaged.
type reader struct {
	rest    []byte
	damaged bool
}

func (r *reader) number() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.rest, r.damaged = nil, true
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

func (r *reader) bytes(n uint64) (b []byte) {
	if n > uint64(len(r.rest)) {
		r.rest, r.damaged = nil, true
		return nil
	}
	b, r.rest = r.rest[:n], r.rest[n:]
	return b
}

func (r *reader) expect(tag uint64) { r.damaged = r.number() != tag || r.damaged }

type batch struct {
	generation, thread uint64
	ticks              int64
	body               []byte // nil in an experiment's
}

// parseBatch takes the batch at the start of b, and returns its size.
func parseBatch(b []byte) (parsed batch, size int, err error) {
	r := reader{rest: b}
	tag := r.number()
	if tag == TagExperimentalBatch {
		r.number()
	} else if tag != TagBatch {
		return parsed, 0, fmt.Errorf("unknown kind of batch %d", tag)
	}
	parsed = batch{generation: r.number(), thread: r.number(), ticks: int64(r.number())}
	if body := r.bytes(r.number()); tag == TagBatch {
		parsed.body = body
	}
	if r.damaged || parsed.generation == 0 {
		return parsed, 0, errDamaged
	}
	return parsed, len(b) - len(r.rest), nil
}

// EndsGeneration reports whether a batch is the mark that follows a generation.
func EndsGeneration(batch []byte) bool { return len(batch) == 1 && batch[0] == TagEndGeneration }

// GenerationOf returns the number of a batch's generation, or 0 if it is damaged. Tables.Load reports that.
func GenerationOf(batch []byte) uint64 {
	parsed, _, _ := parseBatch(batch)
	return parsed.generation
}

// A Generation is a stretch of the trace, as the runtime wrote it.
type Generation struct {
	Number  uint64
	Batches [][]byte
}

// Size returns the bytes of all batches.
func (g Generation) Size() (bytes int) {
	for _, b := range g.Batches {
		bytes += len(b)
	}
	return bytes
}
