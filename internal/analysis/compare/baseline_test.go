package compare

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
)

var usualOptions = analysis.Options{MinGap: analysis.DefaultMinGap}

// saved returns the JSON of gonvtx stalls with its keys sorted, and without some of them.
func saved(t *testing.T, f *analysis.Findings, without ...string) string {
	t.Helper()
	var text bytes.Buffer
	if err := render.JSON(&text, f); err != nil {
		t.Fatal(err)
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(text.Bytes(), &members); err != nil {
		t.Fatal(err)
	}
	for _, key := range without {
		delete(members, key)
	}
	sorted, err := json.Marshal(members)
	if err != nil {
		t.Fatal(err)
	}
	return string(sorted)
}

func TestBaselineStandsForItsReport(t *testing.T) {
	before := findings(t, "gcstall-stacks", analysis.Options{})
	after := fixture(t, "gcstall-fixed-stacks", analysis.Options{})
	want := NewDiff(NewRun("", before), after)
	for _, without := range [][]string{nil, {"gaps"}, {"run", "pace"}} {
		run, err := ReadBaseline("", strings.NewReader(saved(t, before, without...)), usualOptions)
		if err != nil {
			t.Fatal(err)
		}
		got := NewDiff(run, after)
		isSame := got.Verdict() == want.Verdict() && got.Times.Start.Growth() == want.Times.Start.Growth()
		if without == nil && !isSame {
			t.Errorf("got  %s\nwant %s", got.Verdict(), want.Verdict())
		}
		if got.Change() != Better || got.Sites[0].Site().Function != want.Sites[0].Site().Function {
			t.Errorf("without %q: got %s, want better in the same site", without, got.Verdict())
		}
		for name, pair := range map[string][2]Delta{
			"idle": {got.Idle, want.Idle}, "GC": {got.GC, want.GC}, "cause": {got.Causes[0].Time, want.Causes[0].Time},
			"site": {got.Sites[0].Time, want.Sites[0].Time}, "range": {got.Ranges[0].Delta, want.Ranges[0].Delta},
		} {
			if math.Abs(pair[0].Growth()/pair[1].Growth()-1) > 1e-6 || pair[0].Change != pair[1].Change {
				t.Errorf("without %q, %s: got %+v, want %+v", without, name, pair[0], pair[1])
			}
		}
		if outcome, sentence := NewDiff(after, run).CheckGrowth(0.05); outcome != Over {
			t.Errorf("without %q: got outcome %d (%s), want it over the budget", without, outcome, sentence)
		}
	}
}

func TestBaselineKeepsWhatTheGateNeeds(t *testing.T) {
	server := loop{stalls: []stall{assist(10)}, noGPU: true, between: "step", steps: 50}
	f := server.findings()
	f.Subject().Pace = profile.Pace{Cycles: 10, Alone: 40, Marking: 0.1}
	f.CutShort = "the file ends too soon"
	run, err := ReadBaseline("", strings.NewReader(saved(t, f)), usualOptions)
	if err != nil || !run.gateRange || run.Pace != f.Pace() || run.CutShort != f.CutShort {
		t.Errorf("got %+v and %v, want the gate on the range, the pace, and why it is cut short", run, err)
	}
}

func TestBadBaselines(t *testing.T) {
	good := saved(t, loop{stalls: []stall{assist(500)}, steps: 20}.findings())
	for want, c := range map[string]struct {
		text    string
		options analysis.Options
	}{
		"damaged or cut short":    {good[:len(good)/2], usualOptions},
		"sums up several reports": {`{"version": 1, "reports": [{}]}`, usualOptions},
		"neither a recording":     {`{"version": 1, "verdict": "Better"}`, usualOptions},
		"is version 2":            {strings.Replace(good, `"version":1`, `"version":2`, 1), usualOptions},
		"with --min-gap 100µs":    {good, analysis.Options{}},
		"without --from":          {good, analysis.Options{MinGap: analysis.DefaultMinGap, From: "step"}},
		"without --between":       {good, analysis.Options{MinGap: analysis.DefaultMinGap, Between: "step"}},
	} {
		_, err := ReadBaseline("", strings.NewReader(c.text), c.options)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestBaselineInOtherSpellings(t *testing.T) {
	f := loop{stalls: []stall{assist(500)}, steps: 20}.findings()
	good := saved(t, f)
	read := func(text string) *Run {
		run, err := ReadBaseline("", strings.NewReader(text), usualOptions)
		if err != nil {
			t.Fatal(err)
		}
		return run
	}
	gaps := regexp.MustCompile(`"gaps":\[.*?\],`)
	for name, text := range map[string]string{
		"decimals":   regexp.MustCompile(`(":\d+)([,}])`).ReplaceAllString(good, "$1.0$2"),
		"gaps first": "{" + gaps.FindString(good) + gaps.ReplaceAllString(good[1:], ""),
	} {
		if !reflect.DeepEqual(read(text), read(good)) {
			t.Errorf("%s: got another run, want the same", name)
		}
	}
	for _, key := range []string{"idle_share", "gc_share_bounds"} {
		null := regexp.MustCompile(`"`+key+`":([\d.]+|\[.*?\])`).ReplaceAllString(good, `"`+key+`":null`)
		if got, sentence := NewDiff(NewRun("", f), read(null)).CheckGrowth(0.05); got != Undecided {
			t.Errorf("a null %s: got outcome %d (%s), want it undecided", key, got, sentence)
		}
	}
}
