package trace

import (
	"math"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
)

func TestSamplesReplaceTheEstimateOfTheCost(t *testing.T) {
	const period, deliveries, events = 4 * time.Millisecond, 50, 100_000
	for _, c := range []struct {
		name              string
		samples, inTracer int // in each delivery
		want              time.Duration
	}{
		{"no samples", 0, 0, deliveries * events * nsPerEvent},
		{"a slow tracer", 40, 4, deliveries * 4 * period},
		{"a fast tracer", 400, 1, deliveries * period},
	} {
		var m costMeter
		var got time.Duration
		for range deliveries {
			m.events = events
			for i := range c.samples {
				m.addProgram(i < c.inTracer, period)
			}
			_, inProgram, _ := m.take()
			got += time.Duration(inProgram)
		}
		if math.Abs(float64(got)/float64(c.want)-1) > 0.03 {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestDecodersOwnThreadIsNotCountedTwice(t *testing.T) {
	m := costMeter{ownThread: 7}
	m.addOwn(wire.Sample{Thread: 7}, time.Millisecond)
	m.addOwn(wire.Sample{Thread: 8}, time.Millisecond)
	if _, _, helpers := m.take(); helpers != int64(time.Millisecond) {
		t.Errorf("got %d ns of helpers, want a millisecond", helpers)
	}
}

func TestProgramsTracebacksAreNotTheTracersCost(t *testing.T) {
	for function, want := range map[string]bool{
		"runtime.traceLocker.GoStart": true, "runtime.traceStack": true, "runtime.postMallocgcDebug": true,
		"runtime.tracebackPCs": false, "runtime.traceback2": false, "runtime.mallocgc": false, "main.trace": false,
	} {
		if got := isOfTracer(function); got != want {
			t.Errorf("got %t for %s, want %t", got, function, want)
		}
	}
}
