// Package osthread asks the operating system about this process's threads.
package osthread

import "os"

// IsMain reports whether tid is the process's first thread. Only Linux can
// tell; elsewhere thread and process ids never coincide.
func IsMain(tid uint32) bool { return tid == uint32(pid) }

var pid = os.Getpid()

// A Name is a thread's name as the kernel holds it, padded with NULs.
type Name [16]byte

func (n Name) String() string {
	for i, c := range n {
		if c == 0 {
			return string(n[:i])
		}
	}
	return string(n[:])
}
