//go:build !linux

package capture

import "os"

// PeerOf knows no process here. The user is this one, since a link lies in a private folder.
func PeerOf(int) (pid, uid int) { return -1, os.Geteuid() }

func fileInMemory() *os.File { return nil }
