package trace

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"runtime"
	rtrace "runtime/trace"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

// decodeAll is the whole way from bytes to events, as another process could go it.
func decodeAll(data []byte, handle func(*event.Event)) error {
	var s wire.Splicer
	s.Begin()
	if _, err := s.Write(data); err != nil {
		return err
	}
	fresh, err := s.End()
	out := outlet.New(everything, 0, handle)
	var t wire.Tables
	var d *decoder
	for i := 0; err == nil && i < len(fresh); i++ {
		if err = t.Load(fresh[i]); err == nil {
			if d == nil {
				d = newDecoder(out, &t, new(stackCache).adopt(out))
			}
			err = d.decode()
		}
	}
	if d != nil {
		d.finish(d.now, true)
	}
	return err
}

func traceOf(t testing.TB, f func()) []byte {
	var data bytes.Buffer
	if err := rtrace.Start(&data); err != nil {
		t.Fatal(err)
	}
	f()
	rtrace.Stop()
	return data.Bytes()
}

// Two threads hand over faster than the clock ticks, so times alone do not give the order.
func TestEveryWaitOfABusyPairIsCounted(t *testing.T) {
	const rounds = 20_000
	var waits, unwoken uint64
	err := decodeAll(traceOf(t, func() {
		ping, pong := make(chan int), make(chan int)
		go func() {
			for v := range ping {
				pong <- v
			}
		}()
		for i := range rounds {
			ping <- i
			<-pong
		}
		close(ping)
		time.Sleep(time.Millisecond)
	}), func(e *event.Event) {
		if e.Kind == event.Blocked && (e.Reason == "chan send" || e.Reason == "chan receive" || e.Goroutine == 0) {
			if waits += e.Count; e.Waker == 0 && e.Goroutine != 0 {
				unwoken += e.Count
			}
		}
	})
	// On each exchange, whichever comes first waits. Waits that the clock cannot see are left out.
	if err != nil || waits < 2*rounds*9/10 || waits > 2*rounds+100 || unwoken > 10 {
		t.Errorf("got %v and %d waits, %d of them with no waker; want about %d, all woken", err, waits, unwoken, 2*rounds)
	}
}

// The runtime writes idle goroutines' states into a generation while the next one is under way.
func TestLateStatesDoNotMoveTheClock(t *testing.T) {
	const nsPerTick, thread, want = 64, 7, 3000 * 64
	batchOf := func(generation, thread, ticks uint64, numbers ...uint64) (b []byte) {
		var body []byte
		for _, n := range numbers {
			body = binary.AppendUvarint(body, n)
		}
		for _, n := range []uint64{wire.TagBatch, generation, thread, ticks, uint64(len(body))} {
			b = binary.AppendUvarint(b, n)
		}
		return append(b, body...)
	}
	clock := func(generation, ticks uint64) []byte {
		return batchOf(generation, wire.NoThread, ticks, wire.TagSync, wire.TagFrequency, 1e9/nsPerTick, wire.TagClockSnapshot, 0, ticks*nsPerTick, 0, 0)
	}
	var source wire.Tables
	var d *decoder
	out := outlet.New(everything, 0, func(*event.Event) {})
	for _, g := range []wire.Generation{
		{Number: 1, Batches: [][]byte{clock(1, 1000), batchOf(1, wire.NoThread, 5000, wire.TagGoStatus, 0, 9, wire.NoThread, uint64(waiting))}},
		{Number: 2, Batches: [][]byte{clock(2, 2000), batchOf(2, thread, 3000, wire.TagGCEnd, 0, 1)}},
	} {
		err := source.Load(g)
		if d == nil {
			d = newDecoder(out, &source, new(stackCache).adopt(out))
		}
		if err = cmp.Or(err, d.decode()); err != nil {
			t.Fatal(err)
		}
	}
	if d.cycles.lastEnd != want {
		t.Errorf("got a cycle that ends at %d, want %d", d.cycles.lastEnd, want)
	}
}

func FuzzDecoder(f *testing.F) {
	for _, seed := range testenv.Mutants(500, traceOf(f, func() {
		defer rtrace.StartRegion(f.Context(), "region").End()
		runtime.GC()
	})) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		decodeAll(data, func(e *event.Event) {
			if e.End < e.Start {
				t.Errorf("got %+v, want no end before its start", e)
			}
		})
	})
}
