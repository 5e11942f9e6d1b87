package prove

import (
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/advice"
	"github.com/gonvtx/gonvtx/internal/analysis/diff"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/verdict"
	"github.com/gonvtx/gonvtx/internal/event"
)

func TestEachRemedyForThePlaceIsQuoted(t *testing.T) {
	remedy := func(kind, function string) *advice.Remedy {
		return &advice.Remedy{Kind: kind, Step: kind + " " + function + ".", Place: profile.Place{Frame: &event.Frame{Function: function}}}
	}
	stays := remedy("logging", "main.report")
	base := []*advice.Remedy{stays, remedy("overlap", "main.decode"), remedy("timer", "main.poll"), remedy("running", "main.decode")}
	e := Explanation{
		base: &verdict.Verdict{Remedies: base},
		new:  &verdict.Verdict{Remedies: []*advice.Remedy{stays}},
		diff: new(diff.Diff),
	}
	var steps []string
	for _, r := range e.followed() {
		steps = append(steps, r.Step)
	}
	if got, want := strings.Join(steps, " "), "overlap main.decode. running main.decode."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
