package series

import (
	"cmp"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

type event struct {
	interval.Span
	number uint64
	noise  uint64
}

// disorderly returns events that come up to a second late, with ties and a few long ones.
func disorderly(random *rand.Rand, count int) (events []event) {
	for i := range count {
		start := (int64(i) - random.Int64N(1000)) * 1e6
		length := random.Int64N(3) * 1e6
		if i%997 == 0 {
			length = random.Int64N(20e9)
		}
		events = append(events, event{interval.Span{Start: start, End: start + length}, uint64(i), random.Uint64()})
	}
	return events
}

func written(store *Store, events []event) Series[event] {
	w := NewWriter[event](store)
	for _, e := range events {
		w.Add(e)
	}
	return w.Finish()
}

func TestAnyStretchComesOutInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	events := disorderly(random, 100_000)
	store := &Store{inMemory: memoryBytes - 300_000} // so that most pages go to the file
	defer store.Close()
	s := written(store, events)
	slices.SortStableFunc(events, func(a, b event) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End))
	})

	var all []event
	for e := range s.All {
		all = append(all, *e)
	}
	if !slices.Equal(all, events) || s.Len() != len(events) {
		t.Fatalf("got %d events from All, want the %d that went in, in order", len(all), len(events))
	}
	for range 50 {
		start := random.Int64N(100_000) * 1e6
		span := interval.Span{Start: start, End: start + random.Int64N(10_000)*1e6}
		touching := slices.DeleteFunc(slices.Clone(events), func(e event) bool { return !e.Touches(span) })
		if got := s.Touching(span, nil); !slices.Equal(got, touching) {
			t.Fatalf("got %d events that touch %v, want %d", len(got), span, len(touching))
		}
		starting := slices.DeleteFunc(touching, func(e event) bool { return e.Start < span.Start || e.Start == span.End })
		if got := s.Starting(span, nil); !slices.Equal(got, starting) {
			t.Fatalf("got %d events that start in %v, want %d", len(got), span, len(starting))
		}
	}
	if store.size == 0 || store.Err() != nil {
		t.Errorf("got %d bytes in the file and the error %v, want the file to be in use", store.size, store.Err())
	}
}

func TestNoRoomForTheFile(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing)
	store := &Store{inMemory: memoryBytes}
	written(store, disorderly(rand.New(rand.NewPCG(1, 2)), 10))
	if err := store.Err(); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("got the error %v, want one that names TMPDIR", err)
	}
}
