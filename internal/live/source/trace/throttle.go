package trace

import (
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

const (
	// maxThreadsRead is how many threads a process may have for all of them to
	// be read, at about 20 µs each. Past it, only those that have mattered are.
	maxThreadsRead = 48
	// Less time off the CPU than both of these is within the error of the kernel's counts.
	leastThrottled      = int64(200 * time.Microsecond)
	leastThrottledShare = 50 // one part in
)

// threadTimes is the kernel's view of the threads at one time.
type threadTimes struct {
	byThread  map[uint32]sys.ThreadTimes
	isAll     bool // so a thread that it lacks is newer
	overQuota time.Duration
	// processCPU is the time for which all threads have run, read or not.
	processCPU int64
}

// A throttleFinder finds time in which the trace says that a goroutine ran,
// and the kernel says that its thread did not.
type throttleFinder struct {
	lister   sys.ThreadLister
	tids     []uint32
	last     threadTimes
	lastAt   int64
	reusable map[uint32]sys.ThreadTimes
}

// read takes the decoder, which may be nil, for the threads that matter.
func (f *throttleFinder) read(d *decoder, container *sys.Container) threadTimes {
	f.tids = f.lister.List(f.tids[:0])
	times := threadTimes{f.reusable, len(f.tids) <= maxThreadsRead, container.OverQuota(), sys.ProcessCPU()}
	if f.reusable = nil; times.byThread == nil {
		times.byThread = map[uint32]sys.ThreadTimes{}
	}
	clear(times.byThread)
	for _, tid := range f.tids {
		if times.isAll || d != nil && d.threads[uint64(tid)].matters() {
			if t, ok := f.lister.Times(tid); ok {
				times.byThread[tid] = t
			}
		}
	}
	return times
}

// longestWait returns the most that a thread has waited for a CPU since the last emit.
func (f *throttleFinder) longestWait(d *decoder, container *sys.Container) time.Duration {
	now := f.read(d, container)
	var longest int64
	for tid, after := range now.byThread {
		if before, ok := f.last.byThread[tid]; ok {
			longest = max(longest, after.RunQueue-before.RunQueue)
		}
	}
	return time.Duration(longest) + now.overQuota - f.last.overQuota
}

func (t *thread) matters() bool { return t != nil && (t.ranRanked || t.g != nil && t.g.rank > 0) }

// cThreadsCPU returns the CPU time, since the last emit, of the threads that ran no goroutine.
// It errs low: a thread that was not read is taken to have run for as long as it had a goroutine.
func (f *throttleFinder) cThreadsCPU(d *decoder, now threadTimes, at int64) int64 {
	if f.last.processCPU == 0 { // the threads were not read then
		return 0
	}
	rest := now.processCPU - f.last.processCPU
	for _, t := range d.threads {
		before, hadBefore := f.last.byThread[t.tid()]
		after, hasAfter := now.byThread[t.tid()]
		switch {
		case hadBefore && hasAfter:
			rest -= after.CPU - before.CPU
		case t.g != nil:
			rest -= t.active + max(at-t.activeSince, 0)
		default:
			rest -= t.active
		}
	}
	return max(rest, 0)
}

// emit reports on the time since the last call.
func (f *throttleFinder) emit(d *decoder, now threadTimes, at int64) {
	quota := int64(now.overQuota - f.last.overQuota)
	cThreads := f.cThreadsCPU(d, now, at)
	for _, t := range d.threads {
		active := t.active
		if t.active = 0; t.g != nil && t.activeSince < at {
			active, t.activeSince = active+at-t.activeSince, at
		}
		use := t.takeUse(at)
		before, hadBefore := f.last.byThread[t.tid()]
		after, hasAfter := now.byThread[t.tid()]
		if !t.matters() || !hasAfter || !hadBefore && !f.last.isAll {
			continue
		}
		d.emitPaging(t, use, before, after, f.lastAt, at)
		// A thread also waits for a CPU on its way to a goroutine, which the trace shows
		// as that goroutine's wait. And in C it may sleep. Each bound leaves one of these out.
		cpu := after.CPU - before.CPU
		lost := min(active-cpu, after.RunQueue-before.RunQueue+quota)
		if lost >= leastThrottled && lost*leastThrottledShare >= cpu {
			d.out.Emit(event.Event{
				Kind: event.Throttled, Start: f.lastAt, End: at, Thread: t.id,
				Busy: uint64(lost), CPU: uint64(cpu), Quota: uint64(quota), CThreads: uint64(cThreads),
			})
		}
	}
	f.reusable, f.last, f.lastAt = f.last.byThread, now, at
}
