// Package warn is the library's only way to speak to the user: one line on
// stderr, once.
package warn

import (
	"os"
	"strings"
	"sync"
)

// maxLines keeps a program that produces ever new complaints from filling
// memory and the terminal with them.
const maxLines = 64

var (
	mu   sync.Mutex
	said map[string]bool
)

// Once prints text as one line on stderr, unless it has been printed before.
func Once(text string) {
	mu.Lock()
	defer mu.Unlock()
	if said[text] || len(said) >= maxLines {
		return
	}
	if said == nil {
		said = map[string]bool{}
	}
	said[text] = true
	line := strings.Map(func(r rune) rune {
		if r < ' ' || r >= 0x7f && r < 0xa0 {
			return ' '
		}
		return r
	}, text)
	os.Stderr.WriteString("gonvtx: " + line + "\n")
}
