package wire

import (
	"slices"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

func generations(numbers ...byte) (b []byte) {
	for _, n := range numbers {
		b = append(b, TagBatch, n, 7, 9, 2, n, TagEndGeneration, TagExperimentalBatch, 1, n, 7, 9, 0, TagEndGeneration)
	}
	return b
}

func (s *Splicer) snapshot(body []byte) (numbers []uint64, err error) {
	s.Begin()
	if _, err := s.Write(append([]byte(Header), body...)); err != nil {
		return nil, err
	}
	fresh, err := s.End()
	for _, g := range fresh {
		numbers = append(numbers, g.Number)
	}
	return numbers, err
}

func TestSplicer(t *testing.T) {
	var s Splicer
	for _, step := range []struct {
		snapshot []byte
		want     []uint64
	}{{generations(3, 4), []uint64{3, 4}}, {generations(3, 4, 5), []uint64{5}}, {generations(5), nil}, {generations(8, 9), []uint64{8, 9}}} {
		if got, err := s.snapshot(step.snapshot); err != nil || !slices.Equal(got, step.want) {
			t.Errorf("%v: got generations %v and %v, want %v", step.snapshot, got, err, step.want)
		}
	}
}

func FuzzSplicer(f *testing.F) {
	for _, seed := range testenv.Mutants(1000, generations(1, 2), generations(2, 3), generations(4)) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var s Splicer
		if _, err := s.snapshot(body); err != nil {
			return
		}
		if again, _ := s.snapshot(body); len(again) > 0 {
			t.Fatalf("got generations %v twice, want them once", again)
		}
	})
}
