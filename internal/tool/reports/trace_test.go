package reports

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"runtime/trace"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/render/page"
	"github.com/gonvtx/gonvtx/internal/testenv"
	"github.com/gonvtx/gonvtx/internal/tool/console"
)

func traceReader() Reader {
	return Reader{Console: console.New(os.Stderr), Options: analysis.Options{MinGap: analysis.DefaultMinGap}}
}

// tracedFixture is of a program whose regions named "kernel" wait for main.produce, which sleeps.
func tracedFixture(release string) string {
	return filepath.Join(testenv.Root(), "internal", "tool", "tracefile", "testdata", release+".trace.gz")
}

func TestRegionsOfATraceStandForTheWork(t *testing.T) {
	for _, release := range []string{"go1.22", "go1.26"} {
		f, err := traceReader().Analyze(t.Context(), tracedFixture(release))
		if err != nil {
			t.Fatal(err)
		}
		top := f.Of(profile.Gap).ByFunction()[0]
		if f.GapCount() != 19 || !f.Complete || len(f.Verdict.Notes) > 0 {
			t.Errorf("%s: got %d gaps and the notes %q, want 19 and none", release, f.GapCount(), f.Verdict.Notes)
		}
		if top[0].Function() != "main.produce" || top[0].Cause != profile.Blocked || 10*top.Time() < 9*f.Of(profile.Gap).Split().Total() {
			t.Errorf("%s: got %q, want nearly all of the time in the sleep of main.produce", release, f.Verdict)
		}
	}
}

func TestTraceThatIsCutShortSaysSo(t *testing.T) {
	packed, err := os.ReadFile(tracedFixture("go1.26"))
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "trace.out.gz")
	if err := os.WriteFile(path, packed[:len(packed)-100], 0o666); err != nil {
		t.Fatal(err)
	}
	f, err := traceReader().Analyze(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	if f.Complete || f.GapCount() < 10 || !strings.Contains(strings.Join(f.Verdict.Notes, " "), "trace.Stop") {
		t.Errorf("got %d gaps and the notes %q, want the first second, and why there is no more", f.GapCount(), f.Verdict.Notes)
	}
}

func collectOften() {
	for range 10 {
		runtime.GC()
	}
}

func TestTraceWithoutRegionsNamesWhatTheGCCost(t *testing.T) {
	var data bytes.Buffer
	if err := trace.Start(&data); err != nil {
		t.Fatal(err)
	}
	collectOften()
	trace.Stop()
	path := filepath.Join(t.TempDir(), "trace.out")
	if err := os.WriteFile(path, data.Bytes(), 0o666); err != nil {
		t.Fatal(err)
	}
	result, profile, err := traceReader().Profile(t.Context(), []string{path})
	if err != nil {
		t.Fatal(err)
	}

	var text, html, document bytes.Buffer
	result.Text(&text)
	result.JSON(&document)
	page.Write(&html, result.Findings, "trace.out")
	for format, output := range map[string]string{"text": text.String(), "page": html.String()} {
		_, table, _ := strings.Cut(output, "What the GC cost, by line")
		if !strings.Contains(table, "reports.collectOften (trace_test.go:") {
			t.Errorf("got the %s without collectOften in its table; the text is\n%s", format, &text)
		}
	}
	var parsed struct {
		Sites []struct {
			Function string
			NS       int64
		} `json:"gc_sites"`
	}
	if err := json.Unmarshal(document.Bytes(), &parsed); err != nil || len(parsed.Sites) == 0 {
		t.Fatalf("got %v and %s, want gc_sites", err, &document)
	}
	var inJSON, inProfile int64
	for _, site := range parsed.Sites {
		inJSON += site.NS
	}
	shown, _ := profile.SampleIndexByName(profile.DefaultSampleType)
	for _, sample := range profile.Sample {
		inProfile += sample.Value[shown]
	}
	if !strings.HasSuffix(parsed.Sites[0].Function, ".collectOften") || inJSON != inProfile {
		t.Errorf("got %+v, with %d ns in the profile; want collectOften first, and equal sums", parsed.Sites, inProfile)
	}
	if err := profile.CheckValid(); err != nil || profile.DefaultSampleType != "gc" {
		t.Errorf("got %v and the type %q, want a profile of gc", err, profile.DefaultSampleType)
	}
	if _, _, err := traceReader().Profile(t.Context(), []string{path, tracedFixture("go1.26")}); err != nil {
		t.Errorf("got %v, want one profile of a report with gaps and one without", err)
	}
}
