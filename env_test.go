package gonvtx

import (
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/hooks"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

func TestParseCallbacks(t *testing.T) {
	three := hooks.GC{Cycles: true, Alloc: true, Free: true}
	for value, want := range map[string]struct {
		asked callbacks
		notes int
	}{
		"":                            {},
		"gc|alloc|free":               {asked: callbacks{gc: three}},
		` "GC, Alloc ||'free'", `:     {asked: callbacks{gc: three}},
		"‘sched’\r\n":                 {asked: callbacks{sched: true}},
		"all":                         {asked: callbacks{gc: three, sched: true}},
		"ALL,wall":                    {asked: callbacks{gc: three, sched: true, wall: true}},
		"x|free|y|x":                  {callbacks{gc: hooks.GC{Free: true}}, 1},
		"gc|inference":                {callbacks{gc: hooks.GC{Cycles: true}}, 1},
		"inference|inference|\x1b[2J": {notes: 2},
	} {
		if asked, notes := parseCallbacks(value); asked != want.asked || len(notes) != want.notes {
			t.Errorf("%q gives %+v with notes %q, want %+v", value, asked, notes, want)
		}
	}
}

func FuzzParseCallbacks(f *testing.F) {
	for _, seed := range testenv.Mutants(500, "gc|alloc", "'a',\"b\"", "\xff\x00\n", strings.Repeat("word|", 100)) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		asked, notes := parseCallbacks(value + "|sched")
		if text := strings.Join(notes, ""); !asked.sched || len(notes) > 2 || len(text) > 4000 || strings.ContainsAny(text, "\n\x1b") {
			t.Errorf("%+v, with notes %q", asked, notes)
		}
	})
}
