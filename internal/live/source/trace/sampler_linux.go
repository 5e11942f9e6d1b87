package trace

import (
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// CPU samples enter the trace while the runtime's CPU profiler is on, and that
// has one owner. So gonvtx turns it on only where the program's own profile
// cannot suffer: if the program has no pprof.StartCPUProfile linked in, or if
// "gonvtx build" has patched that function to ask first.

// sampleRate is the most that common kernels' clock ticks allow.
const sampleRate = 250

// The patch defines the first of these, and calls the second.
var (
	//go:linkname profilerIsShared gonvtx.cpuProfileShared
	profilerIsShared bool
	//go:linkname profilerHook gonvtx.cpuProfileHook
	profilerHook func(wanted bool)
)

// The runtime promises to keep this symbol reachable: go.dev/issue/67401.
//
//go:linkname readProfile runtime/pprof.readProfile
func readProfile() (data []uint64, tags []unsafe.Pointer, eof bool)

var sampler struct {
	sync.Mutex
	users              int
	programHasIt, isOn bool
}

func init() {
	profilerHook = func(wanted bool) { changeSampler(func() { sampler.programHasIt = wanted }) }
}

var maySample = sync.OnceValue(func() bool {
	// In a library, the signal belongs to the program around it.
	if info, ok := debug.ReadBuildInfo(); !ok || !slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-buildmode" && (s.Value == "exe" || s.Value == "pie")
	}) {
		return false
	}
	if profilerIsShared {
		return true
	}
	ends := 0 // of the program's code, to be sure that all of it has been seen
	for name := range sys.Functions {
		switch name {
		case "runtime/pprof.StartCPUProfile":
			return false
		case "runtime.main", "main.main":
			ends++
		}
	}
	return ends >= 2
})

// useSampler counts one more or one less user.
func useSampler(change int) { changeSampler(func() { sampler.users += change }) }

func changeSampler(change func()) {
	sampler.Lock()
	defer sampler.Unlock()
	change()
	on := sampler.users > 0 && !sampler.programHasIt && maySample()
	switch {
	case on && !sampler.isOn:
		runtime.SetCPUProfileRate(sampleRate)
		// Go's threads have timers of their own. The process's would interrupt
		// C's threads too, and would outlive an exec and kill the new program.
		unix.Setitimer(unix.ItimerProf, unix.Itimerval{})
	case !on && sampler.isOn:
		runtime.SetCPUProfileRate(0)
		// The profiler is free once its buffer has been read to the end.
		for data, _, eof := readProfile(); len(data) > 0 || !eof; data, _, eof = readProfile() {
		}
	}
	sampler.isOn = on
}

// samplePeriod returns the CPU time between gonvtx's samples, or 0 if it takes none.
func samplePeriod() time.Duration {
	sampler.Lock()
	defer sampler.Unlock()
	if !sampler.isOn {
		return 0
	}
	return time.Second / sampleRate
}
