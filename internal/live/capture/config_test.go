package capture

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

func TestParseCallbacks(t *testing.T) {
	const three = event.TopicGC | TopicsOfAlloc | event.TopicFrees
	type result struct {
		topics event.Topics
		wall   bool
		faults int
	}
	for value, want := range map[string]result{
		"":                            {},
		"gc|alloc|free":               {topics: three},
		` "GC, Alloc ||'free'", `:     {topics: three},
		"‘sched’\r\n":                 {topics: TopicsOfSched},
		"all":                         {topics: three | TopicsOfSched},
		"ALL,wall":                    {topics: three | TopicsOfSched, wall: true},
		"x|free|y|x":                  {topics: event.TopicFrees, faults: 1},
		"gc|inference":                {topics: event.TopicGC, faults: 1},
		"inference|inference|\x1b[2J": {faults: 2},
	} {
		c, faults := Variables{Callbacks: value}.Parse()
		if got := (result{c.Topics, c.Wall, len(faults)}); got != want {
			t.Errorf("%q: got %+v with %q, want %+v", value, got, faults, want)
		}
	}
}

func TestParseLimit(t *testing.T) {
	for value, want := range map[string][2]int64{"": {1 << 30, 0}, "'2MiB'": {2 << 20, 0}, "OFF": {0, 0}, "0": {1 << 30, 1}, "1KiB": {1 << 30, 1}, "1GB": {1 << 30, 1}} {
		if c, faults := (Variables{OutputLimit: value}).Parse(); [2]int64{c.Limit, int64(len(faults))} != want {
			t.Errorf("%q: got %d with %q, want the limit and count of faults %v", value, c.Limit, faults, want)
		}
	}
}

func FuzzParseCallbacks(f *testing.F) {
	for _, seed := range testenv.Mutants(500, "gc|alloc", "'a',\"b\"", "\xff\x00\n", strings.Repeat("word|", 100)) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		c, faults := Variables{Callbacks: value + "|sched"}.Parse()
		if text := fmt.Sprint(faults); c.Topics&event.TopicSched == 0 || len(faults) > 2 || len(text) > 4000 || strings.ContainsAny(text, "\n\x1b") {
			t.Errorf("got topics %b and %q, want sched and at most two short lines", c.Topics, faults)
		}
	})
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]uint64{"0": 0, "4096": 4096, "7B": 7, "512KiB": 512 << 10, "1mib": 1 << 20, "2 GiB": 2 << 30, "1TiB": 1 << 40} {
		if got, ok := ParseSize(text); !ok || got != want {
			t.Errorf("%q: got %d, %v; want %d", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "MiB", "1MB", "1.5MiB", "-1", "1,000", "99999999TiB", "99999999999999999999"} {
		if got, ok := ParseSize(text); ok {
			t.Errorf("%q gives %d", text, got)
		}
	}
}

func FuzzParseSize(f *testing.F) {
	for _, seed := range testenv.Mutants(500, "1MiB", "8388607TiB", "9223372036854775807 B") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if n, ok := ParseSize(text); ok {
			if again, _ := ParseSize(fmt.Sprint(n)); again != n || n > math.MaxInt64 {
				t.Errorf("%q gives %d, and that gives %d", text, n, again)
			}
		}
	})
}
