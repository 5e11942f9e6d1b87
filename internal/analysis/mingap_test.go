package analysis

import (
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

func TestVerdictDoesNotDependOnMinGap(t *testing.T) {
	if testing.Short() {
		t.Skip("it analyses each report three times")
	}
	for _, name := range []string{"launch-heavy", "lines", "gomlx", "queued", "two-processes", "late-waker"} {
		path := testenv.Export(t, name)
		want := analyzeFile(t, path, DefaultMinGap).Verdict
		for _, minGap := range []time.Duration{time.Nanosecond, time.Hour} {
			got := analyzeFile(t, path, minGap).Verdict
			if got.Lead[0] != want.Lead[0] {
				t.Errorf("%s at %v: got %q, want %q", name, minGap, got.Lead[0], want.Lead[0])
			}
			if len(got.Remedies) == 0 || got.Remedies[0].Kind != want.Remedies[0].Kind {
				t.Errorf("%s at %v: got the advice %v, want %s first", name, minGap, got.Remedies, want.Remedies[0].Kind)
			}
		}
	}
}
