package sink

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

func FuzzText(f *testing.F) {
	for _, seed := range testenv.Mutants(500, "plain", "größe 日本\x00", strings.Repeat("é", MaxText/2)) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		text := NewText(s)
		if !utf8.Valid(text) || len(text) > MaxText+len("…") || bytes.IndexByte(text[:len(text)+1], 0) != len(text) {
			t.Errorf("%q is not fit for C", text)
		}
		if len(s) <= MaxText && utf8.ValidString(s) && !strings.Contains(s, "\x00") && string(text) != s {
			t.Errorf("%q became %q", s, text)
		}
	})
}
