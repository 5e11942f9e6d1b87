package trace

// The trace's numbers for the states of a P.
const (
	procRunning = 1
	procIdle    = 2
)

// A proc is one of the scheduler's Ps. A goroutine needs one to run.
type proc struct {
	isIdle bool
	// Its last goroutine got it at scheduledAt, and gave it up at releasedAt.
	scheduledAt, releasedAt int64

	// holder is the last goroutine that kept it for long, until heldUntil.
	holder      uint64
	holderStack *stack
	heldUntil   int64

	// The profiler's goroutines last ran on it over this time.
	profilerFrom, profilerTo int64
}

// A procTable holds the Ps by their numbers.
type procTable struct {
	list []proc
	idle int
	// count is GOMAXPROCS, or 0 until the trace gives it. Ps past it are reported as idle, and are gone.
	count int
	// allBusySince is when the last idle one was put to work.
	allBusySince int64
}

// procNumber bounds a P's number, which may come from a damaged file.
func procNumber(argument uint64) int { return int(argument & 0xffff) }

func (t *procTable) at(number int) *proc {
	for number >= len(t.list) {
		t.list = append(t.list, proc{})
	}
	return &t.list[number]
}

func (t *procTable) setIdle(number int, isIdle bool, now int64) {
	p := t.at(number)
	isIdle = isIdle && (t.count == 0 || number < t.count)
	switch {
	case isIdle && !p.isIdle:
		t.idle++
	case !isIdle && p.isIdle:
		t.idle--
		t.allBusySince, p.scheduledAt = now, now
	}
	p.isIdle = isIdle
}

// resize forgets the Ps that a lower GOMAXPROCS has removed.
func (t *procTable) resize(count int, now int64) {
	t.count = count
	for number := count; number < len(t.list); number++ {
		t.setIdle(number, false, now)
	}
}

// timersHeldFor returns for how long no P could have fired the timer that p
// fires now. A P looks at its timers between two goroutines, and an idle P
// looks at those of all.
func (t *procTable) timersHeldFor(p *proc, now int64) int64 {
	if t.idle > 0 || now-p.releasedAt > longSpan {
		return 0
	}
	return now - max(p.scheduledAt, t.allBusySince)
}

func (d *decoder) procOf(t *thread) *proc { return d.procs.at(t.proc) }

// leaveGo is called when the thread's goroutine stops running Go code, at that stack.
func (d *decoder) leaveGo(t *thread, at *stack) {
	g := t.g
	t.countUse(d.now)
	if g.role == roleProfiler {
		p := d.procOf(t)
		if g.since-p.profilerTo > longSpan {
			p.profilerFrom = g.since
		}
		p.profilerTo = d.now
	}
	if d.pause.start != 0 && g.state == running {
		d.pause.sawStop(g, at, d.now)
	}
}

// releaseProc is called when the thread's goroutine gives its P back to the scheduler.
func (d *decoder) releaseProc(t *thread, at *stack) {
	p := d.procOf(t)
	p.releasedAt = d.now
	if d.now-p.scheduledAt >= longSpan && t.g.role != roleProfiler {
		p.holder, p.holderStack, p.heldUntil = t.g.id, at, d.now
	}
}
