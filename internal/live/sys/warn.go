package sys

import (
	"os"
	"strings"
	"sync"
)

// maxLines keeps a program that produces ever new complaints from filling
// memory and the terminal with them.
const maxLines = 64

var (
	saidMu sync.Mutex
	said   map[string]bool
)

// Warn prints text as one line on stderr, unless it has been printed before.
func Warn(text string) {
	saidMu.Lock()
	defer saidMu.Unlock()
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
