package model

import "github.com/gonvtx/gonvtx/internal/analysis/model/interval"

// A NativeSample is where in C code a thread was: under a cgo call, or on a thread of
// C's own. Its span is an instant, or else its Weight is spread evenly over it.
type NativeSample struct {
	interval.Span
	Weight int64 // the nanoseconds that it stands for
	// Stack has only C frames, and so not those of the goroutine that made the call. It is 0 if it is not known.
	Stack StackID
	TID   uint32
	// WaitsIn is the system call of a wait, "page fault" or "unknown". It is 0 if the thread ran.
	WaitsIn Name
}
