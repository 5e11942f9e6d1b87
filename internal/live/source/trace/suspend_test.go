package trace

import (
	"testing"
	"time"
)

func TestSuspensionIsToldFromAPause(t *testing.T) {
	const start, turn, silence = int64(time.Second), int64(checkPeriod), int64(500 * time.Millisecond)
	for name, c := range map[string]struct {
		busyCPUs, cpuInSilence int64
		want                   bool
	}{
		"an idle process is stopped":      {0, 0, true},
		"a process on 64 CPUs is stopped": {64, 0, true},
		"one thread holds up a pause":     {1, silence, false},
		"one of 64 holds up a pause":      {64, silence, false},
	} {
		var f suspensionFinder
		f.note(start, 1)
		f.note(start+turn, 1+c.busyCPUs*turn)
		f.note(start+2*turn+silence, 1+c.busyCPUs*2*turn+c.cpuInSilence)
		from := start + turn + turn/2
		if got := f.usedNoCPU(from, from+silence); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
		if f.usedNoCPU(from+time.Hour.Nanoseconds(), from+time.Hour.Nanoseconds()+silence) {
			t.Errorf("%s: got a suspension at a time of which nothing is known", name)
		}
	}
}
