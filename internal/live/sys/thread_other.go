//go:build !linux

package sys

// TracedThreadID returns the id of the calling thread.
//
//go:noinline
func TracedThreadID() uint32 { return ThreadID() }

// ThreadAlive reports whether the thread may still exist.
func ThreadAlive(uint32) bool { return true }

// A ThreadLister finds no threads on this system.
type ThreadLister struct{}

func (*ThreadLister) List(tids []uint32) []uint32      { return tids }
func (*ThreadLister) Name(uint32) (ThreadName, bool)   { return ThreadName{}, false }
func (*ThreadLister) WaitsInGo(uint32) bool            { return false }
func (*ThreadLister) Resident() uint64                 { return 0 }
func (*ThreadLister) ProgramName() ThreadName          { return ThreadName{} }
func (*ThreadLister) Times(uint32) (ThreadTimes, bool) { return ThreadTimes{}, false }

// ThreadCPU returns 0: it is not known here.
func ThreadCPU() int64 { return 0 }

// ProcessCPU returns 0: it is not known here.
func ProcessCPU() int64 { return 0 }
