package build

import (
	"slices"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

const modulesText = `# example.com/a v1.2.3 => ../a
## explicit; go 1.21
example.com/a/sub
# example.com/b v0.1.0
## explicit
# example.com/a => ../a
`

func TestParseVendor(t *testing.T) {
	want := []vendored{{"example.com/a", "v1.2.3", "1.21", true}, {"example.com/b", "v0.1.0", "", false}}
	for _, text := range []string{modulesText, strings.ReplaceAll(modulesText, "\n", "\r\n")} {
		if got := parseVendor(text); !slices.Equal(got, want) {
			t.Errorf("got %v", got)
		}
	}
}

// What is read goes into a generated go.mod, where it must stay one word.
func FuzzParseVendor(f *testing.F) {
	for _, seed := range testenv.Mutants(500, modulesText) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, m := range parseVendor(text) {
			if m.path == "" || len(strings.Fields(m.path+m.version+m.goVersion)) != 1 {
				t.Errorf("%+v", m)
			}
		}
	})
}
