package baseline

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/diff"
	"github.com/gonvtx/gonvtx/internal/analysis/gate"
	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/runs"
	. "github.com/gonvtx/gonvtx/internal/analysis/runs/runstest"
	"github.com/gonvtx/gonvtx/internal/testenv"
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

func read(t *testing.T, text string, options analysis.Options) *runs.Report {
	t.Helper()
	r, err := Read("", strings.NewReader(text), options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func fixture(t *testing.T, name string) (*analysis.Findings, *runs.Report) {
	t.Helper()
	r, err := load.File(t.Context(), testenv.Export(t, name), load.Options{})
	if err != nil {
		t.Fatal(err)
	}
	f := analysis.Analyze(r, usualOptions)
	return f, runs.NewReport("", f)
}

func diffOf(before, after *runs.Report) *diff.Diff {
	a, _ := diff.NewSide("", runs.Run{before})
	b, _ := diff.NewSide("", runs.Run{after})
	return diff.Of(a, b)
}

func TestBaselineStandsForItsReport(t *testing.T) {
	findings, before := fixture(t, "gcstall-stacks")
	_, after := fixture(t, "gcstall-fixed-stacks")
	want := diffOf(before, after)
	_, wantVerdict := want.Verdict()
	for _, without := range [][]string{nil, {"gaps"}, {"run", "pace", "idle_share", "gc_share_bounds"}} {
		baseline := read(t, saved(t, findings, without...), usualOptions)
		got := diffOf(baseline, after)
		change, verdict := got.Verdict()
		if len(without) < 2 && (verdict != wantVerdict || got.Start.Growth() != want.Start.Growth()) {
			t.Errorf("got  %s\nwant %s", verdict, wantVerdict)
		}
		if change != diff.Better || got.Sites[0].Name != want.Sites[0].Name {
			t.Errorf("without %q: got %s, want better in the same site", without, verdict)
		}
		for name, pair := range map[string][2]diff.Delta{
			"idle": {got.Idle.Share, want.Idle.Share}, "GC": {got.GC.Share, want.GC.Share}, "cause": {got.Causes[0].Time, want.Causes[0].Time},
			"site": {got.Sites[0].Time, want.Sites[0].Time}, "range": {got.Ranges[0].Mean, want.Ranges[0].Mean},
		} {
			if math.Abs(pair[0].Growth()/pair[1].Growth()-1) > 1e-6 || pair[0].Change != pair[1].Change {
				t.Errorf("without %q, %s: got %+v, want %+v", without, name, pair[0], pair[1])
			}
		}
		if outcome, sentence := gate.Growth(diffOf(after, baseline), 0.05); outcome != gate.Over {
			t.Errorf("without %q: got outcome %d (%s), want it over the budget", without, outcome, sentence)
		}
	}
}

// These have pauses of both kinds, a GPU that processes share, and no stacks.
func TestSharesSurvive(t *testing.T) {
	for _, name := range []string{"stw-pinned", "two-processes", "gcstall"} {
		findings, report := fixture(t, name)
		d := diffOf(report, read(t, saved(t, findings), usualOptions))
		if gc := d.GC.Share; math.Abs(gc.Growth())+math.Abs(gc.Before.Hidden-gc.After.Hidden)+math.Abs(d.Idle.Share.Growth()) > 1e-6 {
			t.Errorf("%s: got %+v and %+v, want the report's shares", name, gc, d.Idle.Share)
		}
	}
}

func TestBaselineKeepsWhatTheGateNeeds(t *testing.T) {
	f := Loop{Stalls: []Stall{Assist(10)}, NoGPU: true, Between: "step", Steps: 50}.Findings()
	f.Processes[0].Pace, f.CutShort = profile.Pace{Cycles: 10, Alone: 40, Marking: 0.1}, "it was killed"
	if r := read(t, saved(t, f), usualOptions); !r.IsWorkInFocus() || r.Pace() != f.Pace() || r.CutShort != f.CutShort {
		t.Errorf("got %+v, want the gate on the range, the pace, and why it is cut short", r.Profile)
	}
}

func TestRaisedMinGapPassesNothing(t *testing.T) {
	coarse := func(stall Stall) *runs.Report {
		return read(t, saved(t, Loop{Stalls: []Stall{stall}, Steps: 20, MinGap: time.Second}.Findings()), analysis.Options{MinGap: time.Second})
	}
	if got, _ := gate.Growth(diffOf(coarse(Sleep(1000)), coarse(Assist(1000))), 0.05); got == gate.Within {
		t.Error("got a growth of 50 points within a budget of 5")
	}
}

func TestOtherSpellings(t *testing.T) {
	good := saved(t, Loop{Stalls: []Stall{Assist(500)}, Steps: 20}.Findings())
	gaps := regexp.MustCompile(`"gaps":\[.*?\],`)
	for name, text := range map[string]string{
		"decimals":   regexp.MustCompile(`(":\d+)([,}])`).ReplaceAllString(good, "$1.0$2"),
		"gaps first": "{" + gaps.FindString(good) + gaps.ReplaceAllString(good[1:], ""),
	} {
		if !reflect.DeepEqual(read(t, text, usualOptions), read(t, good, usualOptions)) {
			t.Errorf("%s: got another profile, want the same", name)
		}
	}
}

func TestBadBaselines(t *testing.T) {
	good := saved(t, Loop{Stalls: []Stall{Assist(500)}, Steps: 20}.Findings())
	for want, c := range map[string]struct {
		text    string
		options analysis.Options
	}{
		"damaged or cut short":    {good[:len(good)/2], usualOptions},
		"sums up several reports": {`{"version": 1, "reports": [{}]}`, usualOptions},
		"neither a recording":     {`{"version": 1, "verdict": "Better"}`, usualOptions},
		"null for idle_share":     {regexp.MustCompile(`"idle_share":[\d.]+`).ReplaceAllString(good, `"idle_share":null`), usualOptions},
		"or gc_share_bounds":      {regexp.MustCompile(`"gc_share_bounds":\[.*?\]`).ReplaceAllString(good, `"gc_share_bounds":null`), usualOptions},
		"where a whole number":    {strings.Replace(good, `"work_count":20`, `"work_count":null`, 1), usualOptions},
		"is version 2":            {strings.Replace(good, `"version":1`, `"version":2`, 1), usualOptions},
		"with --min-gap 100µs":    {good, analysis.Options{}},
		"without --from":          {good, analysis.Options{MinGap: analysis.DefaultMinGap, From: "step"}},
		"without --between":       {good, analysis.Options{MinGap: analysis.DefaultMinGap, Between: "step"}},
	} {
		_, err := Read("", strings.NewReader(c.text), c.options)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
