package trace

import (
	"slices"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

func generations(numbers ...byte) (b []byte) {
	for _, n := range numbers {
		b = append(b, tagBatch, n, 7, 9, 2, n, tagEndGeneration, tagExperimentalBatch, 1, n, 7, 9, 0, tagEndGeneration)
	}
	return b
}

func (s *splicer) snapshot(body []byte) (numbers []uint64, err error) {
	s.begin()
	if _, err := s.Write(append([]byte(header), body...)); err != nil {
		return nil, err
	}
	fresh, err := s.end()
	for _, g := range fresh {
		numbers = append(numbers, g.number)
	}
	return numbers, err
}

func TestSplicer(t *testing.T) {
	var s splicer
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
		var s splicer
		if _, err := s.snapshot(body); err != nil {
			return
		}
		if again, _ := s.snapshot(body); len(again) > 0 {
			t.Fatalf("got generations %v twice, want them once", again)
		}
	})
}
