package gcwatch

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"golang.org/x/exp/trace"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

func TestMergerKeepsTotalsAndBounds(t *testing.T) {
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 2))
		want, got, events := map[Kind][2]int64{}, map[Kind][2]int64{}, 0
		m := merger{w: &Watcher{config: Config{Topics: All}, handle: func(e Event) {
			got[e.Kind] = [2]int64{got[e.Kind][0] + int64(e.Busy), got[e.Kind][1] + int64(e.Count)}
			events++
		}}}
		goroutines := make([]goroutine, 1+seed*500)
		for i := range goroutines {
			goroutines[i] = goroutine{id: trace.GoID(i + 1), hops: uint8(i % 2)}
		}
		now := int64(1e6)
		for range 200_000 {
			now += 1000
			g := &goroutines[random.IntN(len(goroutines))]
			s := span{kind: spanKinds[random.IntN(len(spanKinds))], start: now - 1 - random.Int64N(2*longSpan), end: now}
			want[s.kind] = [2]int64{want[s.kind][0] + s.end - s.start, want[s.kind][1] + 1}
			if m.add(g, s); random.IntN(10) == 0 {
				m.divide(g)
			}
		}
		m.flush()
		for _, kind := range spanKinds {
			if got[kind] != want[kind] {
				t.Errorf("seed %d: %v has time and count %v, want %v", seed, kind, got[kind], want[kind])
			}
		}
		if windows := int(now/budgetWindow) + 1; events > windows*(rankedBudget+otherBudget+2*len(spanKinds)) {
			t.Errorf("seed %d: %d events", seed, events)
		}
	}
}

// A thread adds 1000 to the size, and reports it only after two others have added theirs.
func TestAllocsOutOfOrder(t *testing.T) {
	f := allocFinder{base: 100, sizes: []heapSize{{bytes: 1110, at: 2, goroutine: 2}, {bytes: 3110, at: 3, goroutine: 3}, {bytes: 1100, at: 9, goroutine: 1}, {bytes: 9000, at: 10, goroutine: 4}}}
	var got [][2]uint64
	found := func(s heapSize, bytes uint64) { got = append(got, [2]uint64{s.goroutine, bytes}) }
	f.resolve(5, 500, found)
	f.sizes = append(f.sizes, heapSize{bytes: 8990, at: 11, goroutine: 5}) // from the next generation
	f.resolve(20, 500, found)
	if want := [][2]uint64{{1, 1000}, {3, 2000}, {5, 5880}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func generations(numbers ...byte) (b []byte) {
	for _, n := range numbers {
		b = append(b, tagBatch, n, 7, 9, 2, n, tagEndGeneration, tagExperimental, 1, n, 7, 9, 0, tagEndGeneration)
	}
	return b
}

const testHeader = "go 1.26 trace\x00\x00\x00"

func (s *splicer) snapshot(body []byte) error {
	s.begin()
	if _, err := s.Write(append([]byte(testHeader), body...)); err != nil {
		return err
	}
	return s.end()
}

func TestSplicer(t *testing.T) {
	var s splicer
	for _, step := range []struct {
		snapshot, fresh []byte
		skipped         uint64
	}{
		{generations(3, 4), generations(3, 4), 0},
		{generations(3, 4, 5), generations(5), 0},
		{generations(5), nil, 0},
		{generations(8, 9), generations(8, 9), 2},
	} {
		if err := s.snapshot(step.snapshot); err != nil || !bytes.Equal(s.fresh, step.fresh) || s.skipped != step.skipped {
			t.Errorf("%v gives %v, skipping %d: %v", step.snapshot, s.fresh, s.skipped, err)
		}
	}
}

// What the splicer keeps is a whole trace, of which a second look finds nothing new.
func FuzzSplicer(f *testing.F) {
	for _, seed := range testenv.Mutants(1000, generations(1, 2), generations(2, 3), generations(4)) {
		f.Add(generations(1, 2), seed)
		f.Add(seed, generations(2, 3))
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var s, again splicer
		if s.snapshot(first) != nil || s.snapshot(second) != nil {
			return
		}
		if err := again.snapshot(s.fresh); err != nil || !bytes.Equal(again.fresh, s.fresh) {
			t.Fatalf("%v is not whole: %v", s.fresh, err)
		}
		if s.snapshot(second) == nil && len(s.fresh) > 0 {
			t.Fatalf("%v came twice", s.fresh)
		}
	})
}
