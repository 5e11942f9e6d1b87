package run

import (
	"io"
	"io/fs"
	"os"

	"github.com/gonvtx/gonvtx/internal/tool/console"
)

// Rewinder returns a function that puts input back where it is now, so that
// each of several runs reads the same. A pipe cannot go back, and it warns of that.
func Rewinder(input *os.File, warnings *console.Console) (rewind func()) {
	if info, err := input.Stat(); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		warnings.Say("warning: standard input is a pipe, which cannot feed several runs; " +
			"if the program reads it, give it a file with <")
	}
	start, err := input.Seek(0, io.SeekCurrent)
	if err != nil {
		return func() {}
	}
	return func() { input.Seek(start, io.SeekStart) }
}
