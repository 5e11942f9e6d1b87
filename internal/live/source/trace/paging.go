package trace

import (
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

const (
	// A fault that reads the disk takes no longer than a seek of a slow one.
	slowestMajorFault = int64(10 * time.Millisecond)
	// The kernel's own work for such a fault, and for any other, takes less than
	// this even in a virtual machine. Huge pages take longer, and are underrated.
	majorFaultWork = int64(100 * time.Microsecond)
	minorFaultWork = int64(20 * time.Microsecond)
	// Page faults are reported when they take at least this part of the time in Go
	// code. The kernel counts in ticks, so less than that can be chance.
	leastPagingShare = 10
	leastPaging      = int64(time.Millisecond)
)

// A threadUse is what the trace shows of a thread since its last Paging event.
type threadUse struct {
	inGo, inCalls int64 // inCalls is time in C and in system calls
	samplesInGo   int64
	countedTo     int64
}

// countUse is called before the thread's goroutine changes its state.
func (t *thread) countUse(now int64) {
	use := &t.use
	length := max(now-max(t.g.since, use.countedTo), 0)
	if t.g.state == inSyscall {
		use.inCalls += length
	} else {
		use.inGo += length
	}
}

// takeUse returns the thread's use up to a time, and counts anew from there.
func (t *thread) takeUse(at int64) threadUse {
	if t.g != nil {
		t.countUse(at)
	}
	use := t.use
	t.use = threadUse{countedTo: at}
	return use
}

// emitPaging reports a thread's page faults between two readings of the kernel's counts.
func (d *decoder) emitPaging(t *thread, use threadUse, before, after sys.ThreadTimes, from, to int64) {
	change := after.Since(before)
	lost := pagingTime(use, change, d.samplePeriod)
	if lost < leastPaging || lost*leastPagingShare < use.inGo-change.RunQueue {
		return
	}
	d.out.Emit(event.Event{
		Kind: event.Paging, Start: to, End: to, Span: uint64(to - from), Thread: t.id,
		Busy: uint64(lost), Running: uint64(use.inGo), System: uint64(change.Faults.System),
		MajorFaults: uint64(change.Faults.Major), MinorFaults: uint64(change.Faults.Minor),
	})
}

// pagingTime estimates how long page faults held a thread up in Go code. The
// kernel counts faults and does not time them, and its counts include what the
// thread did in C. So each part is the least of several bounds.
func pagingTime(use threadUse, change sys.ThreadTimes, samplePeriod time.Duration) int64 {
	faults := change.Faults

	// Go code sleeps only for the disk, but C and system calls sleep for anything.
	asleep := use.inGo + use.inCalls - change.CPU - change.RunQueue
	notSampled := use.inGo - change.RunQueue - use.samplesInGo*int64(samplePeriod)
	onDisk := max(min(asleep, notSampled, faults.Major*slowestMajorFault), 0)

	// Time in the kernel counts where the calls cannot explain it, nor a tick that fell there by chance.
	unexplained := max(faults.System-use.inCalls-int64(sys.ClockTick), 0)
	inKernel := min(unexplained, faults.Minor*minorFaultWork+faults.Major*majorFaultWork)
	if onDisk*leastPagingShare >= use.inGo { // so the major faults were in Go code
		inKernel = max(inKernel, min(faults.System, faults.Major*majorFaultWork))
	}

	return min(onDisk+inKernel, use.inGo)
}
