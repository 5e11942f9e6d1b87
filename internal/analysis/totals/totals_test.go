package totals_test

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/modeltest"
	"github.com/gonvtx/gonvtx/internal/analysis/totals"
)

// assisting returns the totals of a run in which the last of the functions helps the GC for 400 µs.
func assisting(functions ...string) totals.Totals {
	r := modeltest.OneGap()
	for _, name := range functions {
		r.Losses = nil
		r.Lose(1, model.Assist, 1500, 1900, "runtime.mallocgc", name)
	}
	return totals.Of(analysis.Analyze(r.Model(), analysis.Options{MinGap: analysis.DefaultMinGap}))
}

func TestReportsAddUpByName(t *testing.T) {
	// Each stack has another number in each report, and one number means two functions.
	first := assisting("main.decode")
	sum := totals.Totals{}
	sum.Add(first)
	sum.Add(assisting("main.other", "main.decode"))
	sum.Add(assisting("main.encode"))

	d := sum["0"]
	want := map[string]time.Duration{"main.decode": 800 * time.Microsecond, "main.encode": 400 * time.Microsecond}
	if !reflect.DeepEqual(d.Idle["assist"], want) {
		t.Errorf("assists: got %v, want %v", d.Idle["assist"], want)
	}
	if d.Observed != 6*time.Millisecond || d.AllIdle() != 3*time.Millisecond || d.GC != 1200*time.Microsecond {
		t.Errorf("got %v observed, %v idle and %v for the GC, want 6ms, 3ms and 1.2ms", d.Observed, d.AllIdle(), d.GC)
	}
	if !reflect.DeepEqual(first, assisting("main.decode")) {
		t.Error("adding changed the totals that were added")
	}
}

func TestShortGapsAreIdleTime(t *testing.T) {
	f := analysis.Analyze(modeltest.OneGap().Model(), analysis.Options{MinGap: time.Second})
	if got := totals.Of(f)["0"].IdleFor(totals.ShortGaps); got != time.Millisecond {
		t.Errorf("got %v, want 1ms", got)
	}
}

func TestTotalsCanBeSaved(t *testing.T) {
	want := assisting("main.decode")
	saved, err := json.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	var got totals.Totals
	if err := json.Unmarshal(saved, &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v and the error %v from %s", got, err, saved)
	}
}
