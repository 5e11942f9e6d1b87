package page

import (
	"fmt"
	"html"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/verdict"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/testenv"
	"github.com/gonvtx/gonvtx/internal/tool/tracefile"
)

// These tests hold the page to the profile and the verdict.

func TestEveryFixture(t *testing.T) {
	if testing.Short() {
		t.Skip("it analyses every fixture several times")
	}
	for _, pattern := range []string{"../../testdata/*.gz", "../../testdata/*/*.gz", "../../../tool/tracefile/testdata/*.trace.gz"} {
		paths, _ := filepath.Glob(pattern)
		if len(paths) == 0 {
			t.Fatalf("there are no fixtures in %s", pattern)
		}
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) {
				t.Parallel()
				checkFile(t, testenv.Unpack(t, path))
			})
		}
	}
}

func checkFile(t *testing.T, path string) {
	r, err := load.File(t.Context(), path, load.Options{Trace: tracefile.Read})
	if err != nil {
		t.Fatal(err)
	}
	f := analysis.Analyze(r, analysis.Options{MinGap: analysis.DefaultMinGap})
	checkAgrees(t, "as it is", f)
	checkAgrees(t, "a part", analysis.Analyze(r, analysis.Options{MinGap: time.Millisecond, From: time.Duration(f.Span.Middle()).String()}))
	if len(f.Ranges) > 0 {
		checkAgrees(t, "--between", analysis.Analyze(r, analysis.Options{MinGap: analysis.DefaultMinGap, Between: f.Ranges[0].Name}))
	}
}

// A window of gonvtx watch begins and ends wherever the program happens to be, which is mostly in a gap.
func TestSampleKeepsItsGaps(t *testing.T) {
	for name, c := range map[string]struct {
		start, end int64
		gaps       int
	}{
		"in gaps":       {105 * ms, 205 * ms, 11},
		"in work":       {101 * ms, 201 * ms, 10},
		"in short gaps": {110*ms - 50*µs, 202*ms + 50*µs, 9},
	} {
		r := pipeline().model()
		r.Sample = span(c.start, c.end)
		f := analysis.Analyze(r, analysis.Options{MinGap: analysis.DefaultMinGap})
		checkAgrees(t, name, f)
		if got := build(f).Processes[0].Devices[0].Gaps.Count; got != c.gaps {
			t.Errorf("%s: got %d gaps, want %d", name, got, c.gaps)
		}
	}
}

func TestUnseenTimeIsNotIdle(t *testing.T) {
	s := launchBound(100, 1)
	s.processes[0].GPUUnseen = append(s.processes[0].GPUUnseen, span(2*ms, 8*ms))
	checkAgrees(t, "work is missing", s.findings())
}

func TestPartOfRun(t *testing.T) {
	f := analysis.Analyze(pipeline().model(), analysis.Options{MinGap: analysis.DefaultMinGap, From: "101ms", To: "551ms"})
	checkAgrees(t, "a part", f)
	if b := build(f); b.Start != 101*ms || b.End != 551*ms {
		t.Errorf("the page covers %d to %d, want 101 to 551 ms", b.Start, b.End)
	}
}

func checkAgrees(t *testing.T, name string, f *analysis.Findings) {
	t.Helper()
	b := build(f)
	problems := slices.Concat(wrongTotals(b), wrongSites(b), wrongWorst(b), missingWords(f))
	if len(problems) > 0 {
		t.Errorf("%s:\n%s", name, strings.Join(problems, "\n"))
	}
}

// devices returns those of all processes, in the profile's order.
func (b *builder) devices() (all []device) {
	for _, p := range b.Processes {
		all = append(all, p.Devices...)
	}
	return all
}

func wrongTotals(b *builder) []string {
	want := map[string]int64{"gaps": int64(b.f.GapCount()), "short gaps": b.f.Of(profile.ShortGap).Time(), "work": b.f.Of(profile.Work).Time()}
	for c, ns := range b.f.Of(profile.Gap).Split().By {
		want[profile.Cause(c).String()] = ns
	}
	got := map[string]int64{}
	for _, d := range b.devices() {
		got["gaps"] += int64(d.Gaps.Count)
		for s, tag := range d.Idle.items {
			got[b.Paints[b.Tags[tag].Paint].Name] += s.Len()
		}
		for _, row := range d.Work {
			for s := range row.items {
				got["work"] += s.Len()
			}
		}
	}
	isZero := func(_ string, n int64) bool { return n == 0 }
	maps.DeleteFunc(got, isZero)
	maps.DeleteFunc(want, isZero)
	if !maps.Equal(got, want) {
		return []string{fmt.Sprintf("got the totals %v, want %v", got, want)}
	}
	return nil
}

// wrongSites checks that each row of the tables of sites has the time, and the line, of the pieces that it highlights.
func wrongSites(b *builder) (problems []string) {
	times := make([]float64, len(b.Sites))
	for _, d := range b.devices() {
		for s, n := range d.Idle.items {
			t := b.Tags[n]
			parts := b.Mixes[t.Mix]
			if t.Mix == 0 {
				parts = []sampled{{t.Stack, 1, t.Site}}
			}
			for _, part := range parts {
				times[part.Site] += part.Share * float64(s.Len())
				if stack := b.Stacks[part.Stack]; part.Site != 0 && stack.Site >= 0 {
					if line := b.Frames[stack.Frames[stack.Site]]; !strings.Contains(b.Sites[part.Site].Where, line.Short) {
						return []string{fmt.Sprintf("a piece of %s is shown at %s", b.Sites[part.Site].Where, line.Short)}
					}
				}
			}
		}
	}
	for i, site := range b.Sites[1:] {
		// The profile rounds each share of a mix to a nanosecond, in each of its slices.
		if math.Abs(times[i+1]-float64(site.NS)) > µs {
			problems = append(problems, fmt.Sprintf("%s has %d ns, and its pieces %.0f", site.Where, site.NS, times[i+1]))
		}
	}
	return problems
}

func wrongWorst(b *builder) (problems []string) {
	for _, gap := range b.f.Worst {
		d := b.devices()[slices.IndexFunc(b.f.Devices, func(d *profile.Device) bool { return d.PID == gap.PID && d.ID == gap.Device })]
		index := 0
		for s := range d.Gaps.items {
			if s.Len() == gap.Len() && s.Start == gap.Start {
				break
			}
			index++
		}
		if got, ok := d.Worst[index]; !ok || got.Where != printable(gap.MainSite().Main().Where()) {
			problems = append(problems, fmt.Sprintf("the gap at %d is at %q, want %q", gap.Start, got.Where, gap.MainSite().Main().Where()))
		}
	}
	return problems
}

// missingWords checks that the page has the verdict's sentences, and that its first site is the verdict's.
func missingWords(f *analysis.Findings) (problems []string) {
	var page strings.Builder
	if err := Write(&page, f, ""); err != nil {
		return []string{err.Error()}
	}
	v := f.Verdict
	wanted := slices.Concat(v.Lead, v.Details, v.Notes)
	for _, r := range v.Remedies {
		wanted = append(wanted, r.Step, r.Expect, r.Details)
	}
	if first := v.Samples().Largest(profile.Samples.ByLine); f.HasStacks && first != nil && verdict.Describe(first) != "" {
		if f.IsAboutFocus || v.IsAboutStartUp() {
			wanted = append(wanted, verdict.Describe(first))
		} else if got := build(f).Sites[1]; got.Where != printable(first.Main().Where()) || got.NS != first.Time() {
			problems = append(problems, fmt.Sprintf("the first site is %+v, want %s", got, verdict.Describe(first)))
		}
	}
	markup, _, _ := strings.Cut(page.String(), "<script")
	text := html.UnescapeString(markup)
	for _, sentence := range wanted {
		if !strings.Contains(text, words.Printable(sentence)) {
			problems = append(problems, "the page lacks: "+sentence)
		}
	}
	return problems
}
