package trace

import (
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// A process that is stopped, as by SIGSTOP, a debugger or a container's freezer,
// shows in the trace as a pause or an assist that lasts very long. It is told from
// a real one by two things: no thread has any event, and the process uses no CPU.

// leastSuspension is ten times the period at which the source itself makes events.
const leastSuspension = 10 * int64(checkPeriod)

// A suspensionFinder reads the process's CPU time at each of the source's turns.
type suspensionFinder struct {
	at, cpu  int64
	busyCPUs float64 // between the last two turns that were on time
	late     []lateTurn
}

// A lateTurn is a long time between two turns.
type lateTurn struct {
	from, to, cpu int64
	busyCPUs      float64 // before it
}

// maxLateTurns is more than can come between an event and its decoding.
const maxLateTurns = 16

func (f *suspensionFinder) note(at, cpu int64) {
	switch length := at - f.at; {
	case f.at == 0 || cpu == 0:
	case length >= leastSuspension:
		if len(f.late) == maxLateTurns {
			f.late = slices.Delete(f.late, 0, 1)
		}
		f.late = append(f.late, lateTurn{f.at, at, cpu - f.cpu, f.busyCPUs})
	case length >= int64(checkPeriod)/2: // a shorter time says too little
		f.busyCPUs = float64(cpu-f.cpu) / float64(length)
	}
	f.at, f.cpu = at, cpu
}

// usedNoCPU reports whether the process was off the CPU for most of a time in
// which the source had no turn. A pause that one thread holds up takes a whole CPU.
func (f *suspensionFinder) usedNoCPU(from, to int64) bool {
	middle, length := from+(to-from)/2, to-from
	for _, turn := range f.late {
		if turn.from < middle && middle < turn.to {
			around := turn.busyCPUs * float64(max(turn.to-turn.from-length, 0))
			return turn.cpu-int64(around) < length/2
		}
	}
	return false
}

// wasSuspended is asked about each long time with no events.
func (s *Source) wasSuspended(from, to int64) bool {
	if !s.out.Wants(event.Throttled) {
		return false
	}
	s.suspensions.note(sys.Now(), sys.ProcessCPU())
	// Time in which it wanted a CPU and got none is throttling.
	return s.suspensions.usedNoCPU(from, to) &&
		s.throttle.longestWait(s.decoder, &s.totals.Container) < time.Duration(to-from)/2
}

// advance moves the decoder's clock to the time of the next event.
func (d *decoder) advance(to int64) {
	if to-d.now >= leastSuspension && d.wasSuspended != nil && d.wasSuspended(d.now, to) {
		d.skip(to)
	}
	d.now = max(d.now, to)
}

// skip ends all that is open, and begins it again at a later time. The time between is nobody's.
func (d *decoder) skip(to int64) {
	from := d.now
	for g := range d.goroutines.all {
		d.endOpenSpans(g, from)
		g.since = to
		if g.assistSince != 0 {
			g.assistSince = to
		}
	}
	paused, pauser := d.pause, &thread{id: wire.NoThread}
	for _, t := range d.threads {
		t.markedAt = to - repeatPeriod // after a hole, a reader wants to hear again whose the thread is
		if t.g == nil {
			continue
		}
		t.active += from - t.activeSince
		t.activeSince = to
		if t.sweepSince != 0 {
			d.report(t.g, &span{kind: event.Sweep, start: t.sweepSince, end: from, tid: t.tid(), stack: d.stacks.placeOf(t.sweepStack)})
			t.sweepSince = to
		}
		if t.g == paused.by {
			pauser = t
		}
	}
	if paused.start != 0 {
		d.endPause(pauser)
		paused.start, paused.stoppedAt = to, to
		d.pause = paused
	}
	d.merger.flush()
	d.instants = append(d.instants, instant{kind: event.Dropped, at: to, value: uint64(to - from)})
}
