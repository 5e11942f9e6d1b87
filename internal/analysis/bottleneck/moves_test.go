package bottleneck

import "testing"

func TestTakingAllTheTimeAwayHasABoundedGain(t *testing.T) {
	m := &Model{Length: 1e9, Limit: Limit{time: 1e9}}
	if got, want := m.predict(5e8, 1, Limit{}).Subject, (Range{2, 100}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
