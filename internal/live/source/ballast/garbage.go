package ballast

import "runtime"

const (
	// leastGarbage is what the runtime itself lets pile up before a cycle.
	leastGarbage = leastGoal
	// A cycle costs more in a large heap, so there gonvtx's garbage may reach one part in this many.
	garbageShare = 8
)

// garbage is what gonvtx has left on the heap since the cycle with that number.
var garbage struct{ bytes, cycle uint64 }

// Leave notes the garbage of a watcher that has ended.
func Leave(bytes uint64) {
	process.Lock()
	defer process.Unlock()
	if cycle := process.gauges.read().cycles; cycle != garbage.cycle {
		garbage.bytes, garbage.cycle = 0, cycle
	}
	garbage.bytes += bytes
}

// Sweep runs a cycle if earlier watchers have left much garbage that nothing
// else will collect. Without it, a service with GOGC=off and no memory limit
// would grow with every capture. It is for the time before a watcher starts.
func Sweep() {
	process.Lock()
	heap := process.gauges.read()
	isDue := heap.cycles == garbage.cycle && garbage.bytes >= max(leastGarbage, heap.objects/garbageShare)
	process.Unlock()
	if isDue && heap.percent < 0 && !heap.hasLimit {
		runtime.GC()
	}
}
