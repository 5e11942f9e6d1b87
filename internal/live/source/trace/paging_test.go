package trace

import (
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/sys"
)

func TestPagingTime(t *testing.T) {
	const ms = int64(time.Millisecond)
	for _, test := range []struct {
		name   string
		use    threadUse
		cpu    int64
		faults sys.ThreadFaults
		want   int64
	}{
		{
			"Go reads a mapped file", threadUse{inGo: 100 * ms, inCalls: 50 * ms, samplesInGo: 5},
			70 * ms, sys.ThreadFaults{Major: 1000, System: 20 * ms}, 100 * ms,
		},
		{
			"Go touches new memory", threadUse{inGo: 150 * ms, samplesInGo: 37},
			150 * ms, sys.ThreadFaults{Minor: 40_000, System: 90 * ms}, 80 * ms,
		},
		{
			"Go computes while C sleeps and reads the disk", threadUse{inGo: 100 * ms, inCalls: 50 * ms, samplesInGo: 25},
			100 * ms, sys.ThreadFaults{Major: 100}, 0,
		},
		{
			"Go computes while C touches new memory", threadUse{inGo: 100 * ms, inCalls: 50 * ms, samplesInGo: 25},
			150 * ms, sys.ThreadFaults{Minor: 20_000, System: 40 * ms}, 0,
		},
		{
			"the kernel works for something else", threadUse{inGo: 150 * ms, samplesInGo: 37},
			150 * ms, sys.ThreadFaults{System: 90 * ms}, 0,
		},
	} {
		got := pagingTime(test.use, sys.ThreadTimes{CPU: test.cpu, Faults: test.faults}, 4*time.Millisecond)
		if got != test.want {
			t.Errorf("%s: got %v, want %v", test.name, time.Duration(got), time.Duration(test.want))
		}
	}
}
