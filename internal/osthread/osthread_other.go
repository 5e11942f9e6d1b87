//go:build !linux

package osthread

// TracedID returns the id of the calling thread.
//
//go:noinline
func TracedID() uint32 { return ID() }

// Alive reports whether the thread may still exist.
func Alive(uint32) bool { return true }

// A Lister finds no threads on this system.
type Lister struct{}

func (*Lister) List(tids []uint32) []uint32 { return tids }
func (*Lister) Name(uint32) (Name, bool)    { return Name{}, false }
func (*Lister) WaitsInGo(uint32) bool       { return false }
func (*Lister) ProgramName() Name           { return Name{} }
