package load

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/render/page"
	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

func FuzzPlainObject(f *testing.F) {
	for _, seed := range testenv.Mutants(2000, `{"a":"é","b":0.25,"c":{"d":10}},`, `{"a":01}`, `{"a":1.}`, `{"a":1,}`, `{"a":"\"}`) {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		var got, want []member
		end := plainObjectEnd(b, 0, &got)
		for key, value := range members(b[:end]) {
			want = append(want, member{key, value})
		}
		if end > 0 && (!json.Valid(b[:end]) || !reflect.DeepEqual(got, want)) {
			t.Errorf("%q passes for valid with the members %q, want valid JSON and %q", b[:end], got, want)
		}
	})
}

// FuzzMicros holds the quick way of reading a time against the general one.
func FuzzMicros(f *testing.F) {
	for _, seed := range testenv.Mutants(500, "5922545.702", "-0.250", "1.5e3", "1.0e1", "999999999999.999") {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		var micros float64
		if json.Unmarshal(b, &micros) != nil || len(bytes.Trim(b, "nul \t\r\n")) < len(b) || math.Abs(micros) >= 1e12 {
			return
		}
		if got, ok := parseMicros(b); !ok || got != int64(math.Round(micros*1000)) {
			t.Errorf("%q: got %d ns and %v, want %v µs", b, got, ok, micros)
		}
	})
}

// FuzzFields holds the quick way of reading an event's fields against the general one.
func FuzzFields(f *testing.F) {
	const usual = `{"start":1,"category":2,"goroutine":7,"busy_ns":100,"reason":"sleep  ","site":""}`
	for _, mutant := range testenv.Mutants(1000, usual) {
		f.Add([]byte(mutant))
	}
	f.Fuzz(func(t *testing.T, object []byte) {
		if !json.Valid(object) {
			return
		}
		primed, got, want := newBuilder(t.Context()).newInterpreter(), event.Event{Kind: event.Blocked}, event.Event{Kind: event.Blocked}
		primed.readFields(&event.Event{Kind: event.Blocked}, []byte(usual))
		primed.readFields(&got, object)
		if newBuilder(t.Context()).newInterpreter().readFields(&want, object); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\ngot  %+v\nwant %+v", object, got, want)
		}
	})
}

// FuzzRecording takes whatever loads on through the analysis and every format.
func FuzzRecording(f *testing.F) {
	good := version1(f)
	header := good[:bytes.Index(good, []byte("}},"))+3]
	for _, mutant := range testenv.Mutants(300, good) {
		f.Add(mutant)
	}
	for line := range bytes.Lines(good[len(header):min(len(good), 6000)]) {
		for _, mutant := range testenv.Mutants(20, line) {
			f.Add(append(bytes.Clone(header), mutant...))
		}
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		// The fields come as from an export, where nothing has checked them.
		newBuilder(t.Context()).newInterpreter().add(&annotation{domain: runtimes, message: "blocked", fields: content})
		if r, err := readRecording(t.Context(), bytes.NewReader(content)); err == nil {
			checkOutputs(t, r)
		}
	})
}

// FuzzExport does the same for an export with a few rows of every table that is read.
func FuzzExport(f *testing.F) {
	var statements strings.Builder
	fmt.Fprintf(&statements, "PRAGMA page_size = 512; ATTACH '%s' AS run;", testenv.Export(f, "producer-stacks"))
	tables := map[string]string{
		"StringIds":                   "length(value) < 400",
		"NVTX_EVENTS":                 "rowid IN (SELECT max(rowid) FROM run.NVTX_EVENTS GROUP BY textId, text)",
		"CUPTI_ACTIVITY_KIND_KERNEL":  "rowid % 100 = 0",
		"CUPTI_ACTIVITY_KIND_RUNTIME": "correlationId IN (SELECT correlationId FROM run.CUPTI_ACTIVITY_KIND_KERNEL WHERE rowid % 100 = 0)",
	}
	for _, table := range slices.Sorted(maps.Keys(tables)) { // or the mutants would differ from run to run
		fmt.Fprintf(&statements, "CREATE TABLE main.%[1]s AS SELECT * FROM run.%[1]s WHERE %[2]s;", table, tables[table])
	}
	for _, mutant := range testenv.Mutants(2000, makeDatabase(f, statements.String())) {
		f.Add(mutant)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if r, err := readExport(t.Context(), bytes.NewReader(content), int64(len(content))); err == nil {
			checkOutputs(t, r)
		}
	})
}

func TestRangesWithNoName(t *testing.T) {
	r, err := loadBytes(t, regexp.MustCompile(`"name":"(kernel|prepare)"`).ReplaceAll(version1(t), []byte(`"name":""`)))
	must(t, err)
	checkOutputs(t, r)
}

func checkOutputs(t *testing.T, r *model.Report) {
	found := analysis.Analyze(r, analysis.Options{})
	var text, document bytes.Buffer
	if render.Text(&text, found) != nil || render.JSON(&document, found) != nil || render.AsPprof(found.Profile, found.Verdict).Write(io.Discard) != nil || page.Write(io.Discard, found, "") != nil ||
		!json.Valid(document.Bytes()) || bytes.ContainsAny(text.Bytes(), "\x1b\r\x00") {
		t.Errorf("bad output:\n%s\n%s", &text, &document)
	}
	for _, d := range found.Events.Devices {
		for gap := range d.Gaps {
			if gap.Total() != gap.Len() || slices.Min(gap.By[:]) < 0 {
				t.Fatalf("the causes of %+v do not add up", gap)
			}
		}
	}
}
