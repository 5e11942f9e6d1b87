package render

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/modeltest"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func findings(t *testing.T, fixture string, change func(*model.Report)) *analysis.Findings {
	r, err := load.File(t.Context(), testenv.Export(t, fixture), load.Options{})
	if err != nil {
		t.Fatal(err)
	}
	change(r)
	return analysis.Analyze(r, analysis.Options{MinGap: analysis.DefaultMinGap})
}

func TestText(t *testing.T) {
	for name, fixture := range map[string]string{
		"gcstall": "gcstall-stacks", "gcstall-fixed": "gcstall-fixed-stacks", "lines": "lines", "no-stacks": "gcstall", "mixed": "mixed",
	} {
		var got bytes.Buffer
		Text(&got, findings(t, fixture, unchanged))
		path := "testdata/" + name + ".txt"
		if *update {
			os.WriteFile(path, got.Bytes(), 0o666)
		}
		if want, err := os.ReadFile(path); err != nil || got.String() != string(want) {
			t.Errorf("differs from %s (%v); -update rewrites it:\n%s", path, err, &got)
		}
		for i, line := range strings.Split(got.String(), "\n") {
			if strings.HasPrefix(line, "What to do: ") && i > 2 {
				t.Errorf("%s: the advice is on line %d, want it in the first three", name, i+1)
			}
			if i > 70 || i > 3 && utf8.RuneCountInString(line) > textWidth {
				t.Errorf("%s: line %d is off the screen", name, i+1)
			}
		}
	}
}

func TestGoroutinesAreCounted(t *testing.T) {
	for want, goroutines := range map[string][]uint64{"main.worker ×2 ": {2, 3}, "main.worker ×2+ ": {2, 3, 0}, "main.worker  ": {0}} {
		r := modeltest.OneGap()
		r.Work = nil
		for _, g := range goroutines {
			r.Lose(g, model.Assist, 0, 300, "main.worker")
		}
		var got bytes.Buffer
		if Text(&got, analysis.Analyze(r.Model(), analysis.Options{})); !strings.Contains(got.String(), want) {
			t.Errorf("got %s\nwant %q in it", &got, want)
		}
	}
}

const hostile = "</script><img src=x onerror=\"document.title='run'\">\x1b[2J\u202e\n{{.}}"

func withHostileNames(r *model.Report) {
	for i := range r.Names[1:] {
		r.Names[i+1] = hostile
	}
}

func TestNamesStayText(t *testing.T) {
	f := findings(t, "gcstall", func(r *model.Report) {
		for i := range r.Names[1:] {
			r.Names[i+1] = "\x1b[2J\u202e\r\xff"
		}
	})
	var text, document bytes.Buffer
	Text(&text, f)
	if strings.ContainsAny(text.String(), "\x1b\u202e\r") || !utf8.Valid(text.Bytes()) || !strings.Contains(text.String(), `\x1b[2J`) {
		t.Errorf("%q", &text)
	}
	JSON(&document, findings(t, "gcstall", withHostileNames))
	var parsed struct{ Ranges []struct{ Name string } }
	if err := json.Unmarshal(document.Bytes(), &parsed); err != nil || parsed.Ranges[0].Name != hostile {
		t.Errorf("%v: %+v", err, parsed)
	}
}
