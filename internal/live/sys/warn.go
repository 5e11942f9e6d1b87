package sys

import (
	"os"
	"strings"
	"sync"
	"time"
)

const (
	// maxLines keeps a program that produces ever new complaints from filling
	// memory and the terminal with them.
	maxLines = 64
	// stderrPatience is the longest that a stderr which nobody reads can hold the program.
	stderrPatience = time.Second
)

var said struct {
	sync.Mutex
	lines map[string]bool
}

// Warn prints text as one line on stderr, unless it has been printed before.
// It is the library's only way to speak to the user.
func Warn(text string) {
	if !isNew(text) {
		return
	}
	stderr, line := os.Stderr, strings.Map(func(r rune) rune {
		if r < ' ' || r >= 0x7f && r < 0xa0 {
			return ' '
		}
		return r
	}, text)
	Within(stderrPatience, func() { writeStderr(stderr, "gonvtx: "+line+"\n") })
}

func isNew(text string) bool {
	said.Lock()
	defer said.Unlock()
	if said.lines[text] || len(said.lines) >= maxLines {
		return false
	}
	if said.lines == nil {
		said.lines = map[string]bool{}
	}
	said.lines[text] = true
	return true
}
