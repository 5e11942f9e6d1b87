package load

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

// version1 is a recording in format version 1. Every later release must read it whole.
func version1(t testing.TB) []byte {
	content, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func loadBytes(t *testing.T, content []byte) (*model.Report, error) {
	path := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	return File(t.Context(), path, Options{})
}

func digest(r *model.Report) string {
	p, f := r.Processes[0], analysis.Analyze(r, analysis.Options{})
	return fmt.Sprint(p.Ranges.Len(), len(p.Cycles), p.Pauses.Len(), p.Losses.Len(), p.Moves.Len(), p.Allocs.Len(), " ", f.Source, " ", f.Complete, f.Of(profile.Gap).Split().By)
}

func TestRecordingInAnyLayout(t *testing.T) {
	const want = "24 3 8 51 3 13 trace true [0 227968 13497792 799296 0 0 57152 0 0 663775 0 0 0 0 0 0 0]"
	original := version1(t)
	var indented, compact bytes.Buffer
	json.Indent(&indented, original, "", "\t")
	json.Compact(&compact, original)
	for name, content := range map[string]string{
		"as written": string(original), "indented": indented.String(), "one line": compact.String(),
		"Windows":           byteOrderMark + strings.ReplaceAll(string(original), "\n", "\r\n"),
		"wrapped":           `{"other": {"a": ["]"]}, "traceEvents": ` + string(original) + `, "displayTimeUnit": "ns"}`,
		"after blank lines": strings.Repeat("\r\n", 5000) + string(original), "after 2 MiB of them": strings.Repeat("\n", 2<<20) + string(original),
		"escaped": strings.ReplaceAll(string(original), `"kernel"`, `"\u006bernel"`),
	} {
		if r, err := loadBytes(t, []byte(content)); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := digest(r); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestRecordingCutAnywhere(t *testing.T) {
	original := version1(t)
	header, ranges := bytes.Index(original, []byte("}},"))+2, 0
	for n := header; n < bytes.LastIndexByte(original, ']'); n += 37 {
		for _, tail := range []string{"", "\x00\x00\x00"} {
			r, err := readRecording(t.Context(), io.MultiReader(bytes.NewReader(original[:n]), strings.NewReader(tail)))
			if err != nil || !r.CutShort || analysis.Analyze(r, analysis.Options{}).Complete {
				t.Fatalf("cut at %d, then %q: %v", n, tail, err)
			}
			for _, p := range r.Processes {
				ranges = p.Ranges.Len()
			}
		}
	}
	if ranges == 0 {
		t.Error("the longest cut has no ranges")
	}
}

func TestBadInput(t *testing.T) {
	good := string(version1(t))
	header := good[:strings.Index(good, "}},")+3]
	export, err := os.ReadFile(testenv.Export(t, "gcstall"))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ content, want string }{
		{" \n", "is empty"},
		{"\x7fELF", "not an nsys report"},
		{"\xff\xfe[\x00", "UTF-16"},
		{strings.Repeat("\n", 5000), "is empty"},
		{"\x1f\x8b\x08", "gzip, and damaged or cut short"},
		{"\x28\xb5\x2f\xfd", "not with gzip"},
		{"// a comment\n" + good, `it begins with "// a comment\n`},
		{"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
		{"PK\x03\x04", "is an archive"},
		{"NVIDIA Tegra Profiler Report", "no nsys"},
		{"[]", "not a gonvtx recording"},
		{`[{"name": "another tool", "ph": "X"}]`, "not a gonvtx recording"},
		{`[{"name": "proc`, "before its first event"},
		{strings.Replace(good, `"version":1`, `"version":2`, 1), "update gonvtx"},
		{header + `{"ph": "i", "ts": "soon"}]`, "not a time"},
		{header + `{"ph": "i", "ts": 1e300}]`, "not a time"},
		{header + `{"ph": "b", "ts": 1}]`, "range's id"},
		{header + `{"ph": "i", "ts": 1, "pid": 1, "tid": "2"}]`, "not both ids"},
		{header + `7]`, "not an event"},
		{header + `{"ph" 1},{"ph": "M"}]`, "event 2, near byte"},
		{header + `{"ph": "i", ` + good[len(header):], "not valid JSON"},
		{header + strings.Repeat("[", 1e7), "nested over 32 deep"},
		{header + `{"name": "` + strings.Repeat("x", 2<<20), "limit of 1 MiB"},
		{good + good, "more text follows"},
		{string(export[:len(export)/2]), "damaged or cut short"},
		{string(makeDatabase(t, "CREATE TABLE mine (a)")), "not an export"},
		{string(makeDatabase(t, "CREATE TABLE NVTX_EVENTS (a)")), "has no column start"},
	} {
		if _, err := loadBytes(t, []byte(c.content)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: got %v, want an error with %q", c.content, err, c.want)
		}
	}
}

func makeDatabase(t testing.TB, statements string) []byte {
	_, content := testenv.Database(t, statements)
	return content
}

func TestExportOfCopiesAlone(t *testing.T) {
	r, err := loadBytes(t, makeDatabase(t, `CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, "end", globalPid, deviceId);
		INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (0, 10, 1<<24, 0)`))
	if err != nil || r.Processes[0].Work.Len() != 1 {
		t.Error(r, err)
	}
}

// Two processes use the same correlation and domain ids, and a domain is named after its events.
func TestProcessesStayApart(t *testing.T) {
	r, err := loadBytes(t, makeDatabase(t, `
		CREATE TABLE NVTX_EVENTS (start, "end", eventType, globalTid, domainId, text);
		INSERT INTO NVTX_EVENTS VALUES (1, 2, 60, 1<<24, 1, 'GC'), (1, 2, 60, 2<<24, 1, 'GC'), (3, NULL, 60, 2<<24, 1, 'open'),
			(0, NULL, 75, 1<<24, 1, 'Go'), (0, NULL, 75, 2<<24, 1, 'mine');
		CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, "end", globalPid, deviceId, correlationId);
		INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (0, 10, 1<<24, 0, 1), (50, 60, 1<<24, 0, 2), (20, 30, 2<<24, 0, 2);
		CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, "end", globalTid, correlationId);
		INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (11, 12, 2<<24, 2), (45, 48, 1<<24, 2);`))
	if err != nil {
		t.Fatal(err)
	}
	a, b, f := r.Processes[0], r.Processes[1], analysis.Analyze(r, analysis.Options{})
	if got := fmt.Sprint(len(a.Cycles), a.Ranges.Len(), len(b.Cycles), b.Ranges.Len(), f.Of(profile.Gap).Split().By[profile.Unknown], f.Of(profile.Gap).Split().By[profile.CUDAAPI]); got != "1 0 0 1 25 5" {
		t.Errorf("got %s", got)
	}
}

// The file is cut from nsys 2022.4's export of examples/gcstall, run with no GPU.
func TestOldestExport(t *testing.T) {
	r, err := File(t.Context(), testenv.Export(t, "nsys-2022.4"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if f := analysis.Analyze(r, analysis.Options{}); f.Source != "metrics" || !f.Complete || f.Devices[0].WorkCount != 100 || f.Subject().Heap.Cycles == 0 {
		t.Errorf("%s %q", f.Verdict, f.Verdict.Notes)
	}
}

// Events in the recorder's own layout are read by position, and all others by their keys.
func FuzzUsualEvents(f *testing.F) {
	good := version1(f)
	header := string(good[:bytes.Index(good, []byte("}},"))+2])
	const start = `{"name":"GC","cat":"Go","ph":"b","ts":12345678.901,"pid":7,"tid":8,"id":"0x1f","args":{"cycle":3}}`
	const end = `{"name":"GC","cat":"Go","ph":"e","ts":22345678.001,"pid":7,"tid":8,"id":"0x1f"}`
	for _, mutant := range testenv.Mutants(500, start) {
		f.Add(string(mutant))
	}
	f.Fuzz(func(t *testing.T, event string) {
		read := func(separator string) string {
			r, err := readRecording(t.Context(), strings.NewReader(strings.Join([]string{header, event, end}, separator)+"]"))
			if err != nil {
				return "an error"
			}
			var text string
			for _, p := range r.Processes {
				text += fmt.Sprint(p.PID, p.Cycles, all(&p.Ranges))
			}
			return text
		}
		if got, want := read(",\n"), read(",\t"); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", event, got, want)
		}
	})
}
