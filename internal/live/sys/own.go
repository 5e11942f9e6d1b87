package sys

import _ "unsafe" // for go:linkname

// "gonvtx build" patches the runtime so that the collector does not count what
// gonvtx allocates, and the program collects as often as it does alone. The
// patch defines these. They are nil in any other build.
var (
	//go:linkname markGoroutine gonvtx.markGoroutine
	markGoroutine func(own bool) (was bool)
	//go:linkname useMarks gonvtx.useMarks
	useMarks func(change int)
	//go:linkname ownAllocations gonvtx.ownAllocations
	ownAllocations func() (all, counted uint64)
)

// SetOwn says whether the calling goroutine now works for gonvtx, and returns
// what was said before. Goroutines that it starts inherit the answer. A function
// that allocates for gonvtx on a goroutine of the program's begins with
//
//	defer sys.SetOwn(sys.SetOwn(true))
//
// and one that calls the program's code does the same with false.
func SetOwn(own bool) (was bool) {
	return markGoroutine != nil && markGoroutine(own)
}

// TellOwnApart starts or ends a time in which SetOwn has an effect. Every
// allocation in the process takes a few nanoseconds longer meanwhile.
func TellOwnApart(on bool) {
	switch {
	case useMarks == nil:
	case on:
		useMarks(1)
	default:
		useMarks(-1)
	}
}

// OwnAllocations returns the bytes that gonvtx has allocated, and how many of
// them the collector counted all the same. ok is false without the patch.
func OwnAllocations() (all, counted uint64, ok bool) {
	if ownAllocations == nil {
		return 0, 0, false
	}
	all, counted = ownAllocations()
	return all, counted, true
}
