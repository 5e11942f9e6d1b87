package sys

import (
	"fmt"
	"os"
	"syscall"
)

// AddressSpace returns the room that ulimit -v and ulimit -d leave, or 0 if neither is set.
func AddressSpace() (room uint64) {
	var all, data, unused uint64 // in pages
	statm, _ := os.ReadFile("/proc/self/statm")
	fmt.Sscan(string(statm), &all, &unused, &unused, &unused, &unused, &data)
	for resource, pages := range map[int]uint64{syscall.RLIMIT_AS: all, syscall.RLIMIT_DATA: data} {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) != nil || int64(limit.Cur) < 0 {
			continue
		}
		used := min(pages*uint64(os.Getpagesize()), limit.Cur)
		if left := max(limit.Cur-used, 1); room == 0 || left < room {
			room = left
		}
	}
	return room
}
