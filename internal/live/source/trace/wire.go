package trace

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// The execution trace of Go 1.26 and 1.27. It is a header and then generations,
// each of which can be decoded alone. A generation is batches: of one thread's
// events, or of the strings, stacks or CPU samples that they share.
const header = "go 1.26 trace\x00\x00\x00"

// A tag begins each batch, each section of a batch, and each event.
const (
	tagBatch = iota + 1
	tagStacks
	tagStack
	tagStrings
	tagString
	tagSamples
	tagSample
	tagFrequency
	tagProcsChange
	tagProcStart
	tagProcStop
	tagProcSteal
	tagProcStatus
	tagGoCreate
	tagGoCreateSyscall
	tagGoStart
	tagGoDestroy
	tagGoDestroySyscall
	tagGoStop
	tagGoBlock
	tagGoUnblock
	tagSyscallBegin
	tagSyscallEnd
	tagSyscallEndBlocked
	tagGoStatus
	tagSTWBegin
	tagSTWEnd
	tagGCActive
	tagGCBegin
	tagGCEnd
	tagSweepActive
	tagSweepBegin
	tagSweepEnd
	tagAssistActive
	tagAssistBegin
	tagAssistEnd
	tagHeapAlloc
	tagHeapGoal
	tagGoLabel
	tagTaskBegin
	tagTaskEnd
	tagRegionBegin
	tagRegionEnd
	tagLog
	tagGoSwitch
	tagGoSwitchDestroy
	tagGoCreateBlocked
	tagGoStatusStack
	tagExperimentalBatch
	tagSync
	tagClockSnapshot
	tagEndGeneration
)

// numbersIn gives the count of numbers in each event of a thread, its time
// included, and 0 for any other tag. From 128 on they are those of
// GODEBUG=traceallocfree=1, which are only skipped.
var numbersIn = [256]uint8{
	tagProcsChange: 3, tagProcStart: 3, tagProcStop: 1, tagProcSteal: 4, tagProcStatus: 3,
	tagGoCreate: 4, tagGoCreateSyscall: 2, tagGoStart: 3, tagGoDestroy: 1, tagGoDestroySyscall: 1,
	tagGoStop: 3, tagGoBlock: 3, tagGoUnblock: 4, tagSyscallBegin: 3, tagSyscallEnd: 1, tagSyscallEndBlocked: 1,
	tagGoStatus: 4, tagSTWBegin: 3, tagSTWEnd: 1, tagGCActive: 2, tagGCBegin: 3, tagGCEnd: 2,
	tagSweepActive: 2, tagSweepBegin: 2, tagSweepEnd: 3, tagAssistActive: 2, tagAssistBegin: 2, tagAssistEnd: 1,
	tagHeapAlloc: 2, tagHeapGoal: 2, tagGoLabel: 2, tagTaskBegin: 5, tagTaskEnd: 3, tagRegionBegin: 4, tagRegionEnd: 4, tagLog: 5,
	tagGoSwitch: 3, tagGoSwitchDestroy: 3, tagGoCreateBlocked: 4, tagGoStatusStack: 5,
	128: 4, 129: 4, 130: 2, 131: 3, 132: 3, 133: 2, 134: 3, 135: 3, 136: 2,
}

// noThread is the thread of a batch that belongs to none.
const noThread = ^uint64(0)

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
	if tag == tagExperimentalBatch {
		r.number()
	} else if tag != tagBatch {
		return parsed, 0, fmt.Errorf("unknown kind of batch %d", tag)
	}
	parsed = batch{generation: r.number(), thread: r.number(), ticks: int64(r.number())}
	if body := r.bytes(r.number()); tag == tagBatch {
		parsed.body = body
	}
	if r.damaged || parsed.generation == 0 {
		return parsed, 0, errDamaged
	}
	return parsed, len(b) - len(r.rest), nil
}

// A generation is a stretch of the trace, as the runtime wrote it. Nothing
// changes its bytes until its storage is released.
type generation struct {
	number  uint64
	batches [][]byte
	storage *storage
}

func (g generation) size() (bytes int) {
	for _, b := range g.batches {
		bytes += len(b)
	}
	return bytes
}
