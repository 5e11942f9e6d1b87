package ballast

import (
	"runtime"
	"runtime/debug"
	"slices"
)

// maxLoans is deeper than a program nests its changes of GOGC.
const maxLoans = 8

// A dial shares GOGC with the program. debug.SetGCPercent returns the value that it
// replaces, and a program may set that again later to undo its change. If the value
// was the dial's, the program means its own of that time, so the dial remembers both.
type dial struct {
	programs int // what the program has asked for
	current  int // what the runtime had when last seen
	loans    []loan
	// owed counts the loans that the program has not set again.
	owed      int
	isWaiting bool // for those, after the last load has gone
}

// A loan is a value of the dial's that the program has replaced, and so may hold.
type loan struct{ value, meaning int }

func (d *dial) loanOf(value int) int {
	return slices.IndexFunc(d.loans, func(l loan) bool { return l.value == value })
}

// meaning returns the program's GOGC, given the runtime's.
func (d *dial) meaning(percent int) int {
	if percent == d.current {
		return d.programs
	}
	if i := d.loanOf(percent); i >= 0 {
		return d.loans[i].meaning
	}
	return percent
}

// notice takes the runtime's GOGC, which the program may have changed.
func (d *dial) notice(percent int) {
	if percent == d.current {
		return
	}
	meant := d.meaning(percent)
	if meant != percent {
		d.owed = max(d.owed-1, 0)
	} else if d.current != d.programs {
		d.owed++
	}
	if d.current != d.programs && d.loanOf(d.current) < 0 {
		d.loans = append(d.loans, loan{d.current, d.programs})
		d.loans = d.loans[max(len(d.loans)-maxLoans, 0):]
	}
	d.programs, d.current = meant, percent
}

// turn sets GOGC, unless the program has changed it since the last notice.
func (d *dial) turn(percent int) {
	if percent != d.programs {
		percent = d.distinct(percent)
	}
	for percent != d.current {
		replaced := debug.SetGCPercent(percent)
		isProgramsTurn := replaced != d.current
		d.notice(replaced)
		d.current = percent
		if isProgramsTurn {
			percent = d.programs
		}
	}
}

// distinct returns the nearest value from percent up that can stand for the program's.
// People choose round numbers, and their change must not be taken for the dial's own.
func (d *dial) distinct(percent int) int {
	for ; ; percent++ {
		i := d.loanOf(percent)
		if percent%5 != 0 && (i < 0 || d.loans[i].meaning == d.programs) {
			return percent
		}
	}
}

// settle gives GOGC back to the program if there is no load. The program may yet
// set a loan again, so while it owes one, settle runs again after each cycle.
func settle() {
	d := &process.dial
	if len(process.loads) > 0 {
		return
	}
	d.notice(process.gauges.read().percent)
	d.turn(d.programs)
	if d.owed == 0 || d.isWaiting {
		return
	}
	d.isWaiting = true
	// A pointer keeps the object from sharing a block with others, which could outlive it.
	runtime.AddCleanup(new(*byte), func(struct{}) {
		process.Lock()
		defer process.Unlock()
		d.isWaiting = false
		settle()
	}, struct{}{})
}
