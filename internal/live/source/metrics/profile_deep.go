//go:build !go1.28

package metrics

import _ "unsafe" // for go:linkname

// readHeapProfile is runtime.MemProfile with whole stacks. That function keeps 32
// frames, which loses the program's line under a deep library such as a JSON
// decoder. The runtime exports this one for package pprof, whose only output
// is a whole encoded profile, and so much garbage.
//
//go:linkname readHeapProfile runtime.pprof_memProfileInternal
func readHeapProfile(records []profileRecord, withFreed bool) (n int, ok bool)
