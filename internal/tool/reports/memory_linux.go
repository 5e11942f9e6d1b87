package reports

import (
	"fmt"
	"os"
	"sync"
	"syscall"
)

// addressSpace returns the room that ulimit -v and ulimit -d left when it was first called, or 0 if neither is set.
var addressSpace = sync.OnceValue(func() (room uint64) {
	var all, data, unused uint64 // in pages
	statm, _ := os.ReadFile("/proc/self/statm")
	fmt.Sscan(string(statm), &all, &unused, &unused, &unused, &unused, &data)
	for resource, pages := range map[int]uint64{syscall.RLIMIT_AS: all, syscall.RLIMIT_DATA: data} {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) != nil || int64(limit.Cur) < 0 {
			continue
		}
		if left := limit.Cur - min(pages*uint64(os.Getpagesize()), limit.Cur); room == 0 || left < room {
			room = left
		}
	}
	return room
})
