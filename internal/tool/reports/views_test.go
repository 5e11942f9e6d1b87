package reports

import (
	"bytes"
	"encoding/json"
	"errors"
	"html/template"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/render/page"
	"github.com/gonvtx/gonvtx/internal/analysis/verdict"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/testenv"
	"github.com/gonvtx/gonvtx/internal/tool/console"
)

// The tests here hold the design: one profile is behind every view.

// everyFixture calls check with each report of each kind that the project keeps: exports, recordings and Go traces.
func everyFixture(t *testing.T, check func(*testing.T, *model.Report)) {
	var paths []string
	for _, pattern := range []string{"analysis/testdata/*.gz", "analysis/testdata/*/*.gz", "tool/tracefile/testdata/*.trace.gz"} {
		found, _ := filepath.Glob(filepath.Join(testenv.Root(), "internal", pattern))
		if len(found) == 0 {
			t.Fatalf("got no fixture that matches %s", pattern)
		}
		paths = append(paths, found...)
	}
	for i, path := range paths {
		if testing.Short() && i%12 != 0 {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			report, err := Reader{Console: console.New(os.Stderr)}.load(t.Context(), testenv.Unpack(t, path))
			if err != nil {
				t.Fatal(err)
			}
			defer report.Store.Close()
			check(t, report)
		})
	}
}

// A document is what these tests read of the JSON.
type document struct {
	Totals map[string]int64
	Site   struct{ Function string }
	Sites  []struct {
		Cause string
		NS    int64
	}
	Remedies []struct{ Kind string }
}

func checkViews(t *testing.T, f *analysis.Findings) {
	var text, encoded, html, zipped bytes.Buffer
	err := errors.Join(render.Text(&text, f), render.JSON(&encoded, f), page.Write(&html, f, ""), render.AsPprof(f.Profile, f.Verdict).Write(&zipped))
	var doc document
	parsed, parseErr := pprof.Parse(&zipped)
	if err := errors.Join(err, parseErr, json.Unmarshal(encoded.Bytes(), &doc)); err != nil {
		t.Fatal(err)
	}

	byLeaf, bySite := map[string]int64{}, map[string]int64{}
	shown, _ := parsed.SampleIndexByName(parsed.DefaultSampleType)
	var shownTime, atPlace int64
	for _, s := range parsed.Sample {
		byLeaf[s.Location[0].Line[0].Function.Name] += s.Value[0]
		shownTime += s.Value[shown]
		if slices.ContainsFunc(s.Location, func(l *pprof.Location) bool { return profile.Holder(l.Line[0].Function.Name) == doc.Site.Function }) {
			atPlace += slices.Max(s.Value)
		}
	}
	for _, s := range doc.Sites {
		bySite[s.Cause] += s.NS
	}
	for cause, ns := range f.Of(profile.Gap).Split().By {
		name := profile.Cause(cause).String()
		if doc.Totals[name] != ns || byLeaf[name] != ns || f.HasStacks && bySite[name] != ns {
			t.Errorf("%s: got %d ns in the JSON, %d in its sites and %d in pprof, want %d", name, doc.Totals[name], bySite[name], byLeaf[name], ns)
		}
	}
	if split := f.Verdict.Samples().Split(); split.Total() > 0 {
		if want := words.Duration(split.By[split.Top()]); !strings.Contains(text.String(), want) || shownTime == 0 {
			t.Errorf("got %d ns in pprof's default type, and this text; want some, and %s for the main cause:\n%s", shownTime, want, &text)
		}
	}

	place := f.Verdict.Place.Function()
	if doc.Site.Function != place {
		t.Errorf("got the place %q in the JSON, want %q", doc.Site.Function, place)
	}
	if name := profile.ShortName(place); place != "" && f.Verdict.Place.Samples.Main().Basis != profile.Between && f.GPU == nil {
		reason := strings.SplitN(text.String(), "\n", 3)[1]
		if !strings.Contains(reason, name) || !strings.Contains(html.String(), template.HTMLEscapeString(name)) || atPlace == 0 {
			t.Errorf("got %q, and %d ns at the place in pprof; want %s there, in pprof and on the page", reason, atPlace, name)
		}
	}
}

func TestViewsAgree(t *testing.T) {
	everyFixture(t, func(t *testing.T, report *model.Report) {
		usual := analysis.Analyze(report, analysis.Options{MinGap: analysis.DefaultMinGap})
		checkViews(t, usual)
		between := "absent"
		if len(usual.Ranges) > 0 {
			between = usual.Ranges[0].Name
		}
		checkViews(t, analysis.Analyze(report, analysis.Options{MinGap: analysis.DefaultMinGap, Between: between}))
		checkViews(t, analysis.Analyze(report, analysis.Options{MinGap: analysis.DefaultMinGap, From: time.Duration(usual.Span.Middle()).String()}))

		for _, minGap := range []time.Duration{time.Microsecond, 50 * time.Millisecond} {
			f := analysis.Analyze(report, analysis.Options{MinGap: minGap})
			checkViews(t, f)
			if got, want := outline(f.Verdict), outline(usual.Verdict); got != want {
				t.Errorf("with --min-gap %v: got %s, want %s", minGap, got, want)
			}
		}
	})
}

// outline returns a verdict's headline and place, and the kind and place of its first remedy.
func outline(v *verdict.Verdict) string {
	text := v.Lead[0] + v.Place.Function()
	if len(v.Remedies) > 0 {
		text += " " + v.Remedies[0].Kind + " " + v.Remedies[0].Place.Function()
	}
	return text
}

// seenTimes returns the time of each cause, and of each function where that does not come from pooled samples.
func seenTimes(p *profile.Profile) map[string]int64 {
	times := map[string]int64{"length": p.Length(), "short gaps": p.Of(profile.ShortGap).Time(), "gaps": int64(p.GapCount())}
	for _, s := range p.Of(profile.Gap) {
		times[s.Cause.String()] += s.Time
		if s.Cause == profile.Sweep || s.Cause == profile.Finalizer || s.Outside == profile.OnTimer {
			times[s.Function()] += s.Time
		}
	}
	return times
}

func TestHalvesAddUpToTheWhole(t *testing.T) {
	everyFixture(t, func(t *testing.T, report *model.Report) {
		analyze := func(from, to string) *analysis.Findings {
			return analysis.Analyze(report, analysis.Options{MinGap: analysis.DefaultMinGap, From: from, To: to})
		}
		whole := analyze("", "")
		if len(whole.Devices) != 1 || whole.GapCount() < 2 {
			return
		}
		// A half has no gap at its ends, so the cut is inside a piece of work: just before a gap in the middle.
		var starts []int64
		for gap := range whole.Events.Devices[0].Gaps {
			starts = append(starts, gap.Start)
		}
		cut := time.Duration(starts[len(starts)/2] - 1).String()
		var sum profile.Profile
		for _, half := range []*analysis.Findings{analyze("", cut), analyze(cut, "")} {
			var saved bytes.Buffer
			err := half.Save(&saved)
			loaded, loadErr := profile.Load(&saved)
			if err := errors.Join(err, loadErr); err != nil {
				t.Fatal(err)
			}
			if got, want := outline(verdict.On(loaded)), outline(half.Verdict); got != want {
				t.Errorf("got %s from a saved profile, want %s", got, want)
			}
			sum.Add(loaded)
		}
		if got, want := seenTimes(&sum), seenTimes(whole.Profile); !maps.Equal(got, want) {
			t.Errorf("got %v from the halves, want %v", got, want)
		}
	})
}
