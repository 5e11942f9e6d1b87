package gcwatch

import (
	"iter"

	"github.com/gonvtx/gonvtx/internal/event"
)

// A Stack is a goroutine's calls at one time. One watcher's stacks are equal
// if their frames are, so they can be a map's keys. The zero Stack has no
// frames, and stands in for any stack past a watcher's first 16,384.
type Stack struct{ frames *event.Stack }

// A Frame is one call. A call that was inlined has a frame too.
type Frame struct {
	Function, File string
	Line           int
}

func publishFrame(f *event.Frame) Frame { return Frame{f.Function, f.File, f.Line} }

// Frames yields the calls, innermost first.
func (s Stack) Frames() iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		for i := 0; s.frames != nil && i < len(*s.frames) && yield(publishFrame((*s.frames)[i])); i++ {
		}
	}
}

// Site returns the innermost frame in the main module or, failing that, outside
// the standard library, gonvtx and cgo's glue. ok is false if there is none.
func (s Stack) Site() (site Frame, ok bool) {
	if s.frames == nil || s.frames.Site() < 0 {
		return Frame{}, false
	}
	return publishFrame((*s.frames)[s.frames.Site()]), true
}
