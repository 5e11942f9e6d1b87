package hooks

import (
	"fmt"
	"math"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

func TestParseSize(t *testing.T) {
	for text, want := range map[string]uint64{"0": 0, "4096": 4096, "7B": 7, "512KiB": 512 << 10, "1mib": 1 << 20, "2 GiB": 2 << 30, "1TiB": 1 << 40} {
		if got, ok := parseSize(text); !ok || got != want {
			t.Errorf("%q gives %d, %v", text, got, ok)
		}
	}
	for _, text := range []string{"", "MiB", "1MB", "1.5MiB", "-1", "1,000", "99999999TiB", "99999999999999999999"} {
		if got, ok := parseSize(text); ok {
			t.Errorf("%q gives %d", text, got)
		}
	}
}

func FuzzParseSize(f *testing.F) {
	for _, seed := range testenv.Mutants(500, "1MiB", "8388607TiB", "9223372036854775807 B") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if n, ok := parseSize(text); ok {
			if again, _ := parseSize(fmt.Sprint(n)); again != n || n > math.MaxInt64 {
				t.Errorf("%q gives %d, and that gives %d", text, n, again)
			}
		}
	})
}
