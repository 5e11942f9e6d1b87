package build

import (
	"bytes"
	"os"
	"testing"
)

func TestExitHookLayoutIsChecked(t *testing.T) {
	source, err := os.ReadFile(thisGo(t).standardFile(exitHookFile))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		old, new string
		fits     bool
	}{
		{"", "", true},
		{"// func to run", "// what to run", true},
		{"type Hook struct {", "type Hook struct { Name string;", false},
		{"RunOnFailure bool", "RunOnFailure int", false},
		{"func Add(h Hook)", "func Add(h *Hook)", false},
		{"func Add(", "func Register(", false},
	} {
		err := checkExitHookLayout(bytes.Replace(source, []byte(c.old), []byte(c.new), 1))
		if (err == nil) != c.fits {
			t.Errorf("with %q for %q: got error %v, want it to fit: %v", c.new, c.old, err, c.fits)
		}
	}
}
