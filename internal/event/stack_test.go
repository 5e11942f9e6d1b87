package event

import "testing"

func TestShortFunction(t *testing.T) {
	for function, want := range map[string]string{
		"main.main":                              "main.main",
		"compress/gzip.(*Writer).Write":          "gzip.(*Writer).Write",
		"math/rand/v2.Float32":                   "rand/v2.Float32",
		"example.com/v.Load":                     "v.Load",
		"example.com/lru/v2.New[example.com/id]": "lru/v2.New[example.com/id]",
	} {
		if got := (&Frame{Function: function}).ShortFunction(); got != want {
			t.Errorf("got %q for %s, want %q", got, function, want)
		}
	}
}
