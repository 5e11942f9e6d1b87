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

// The profiler also ticks with SIGPROF, which C code may handle or reset at any
// moment. "gonvtx build" patches the runtime to use a harmless signal. Without
// that patch, gonvtx takes samples only where there is no such C code.

// sampleRate is just under the most that common kernels' clock ticks allow.
// The patched runtime knows gonvtx's samples by this rate.
const sampleRate = 249

// The patches define the first two of these, and call the third.
var (
	//go:linkname sparesSIGPROF gonvtx.samplesSpareSIGPROF
	sparesSIGPROF bool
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
	timers             sys.TimerReaper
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
	return profilerIsShared || !linked().mayProfile
})

// SamplesAreSafe reports whether no C code of the program can be harmed by CPU samples.
func SamplesAreSafe() bool { return sparesSIGPROF || !linked().mayRunC }

// MayRunC reports whether the program has C code, other than the standard library's, gonvtx's and nsys's.
func MayRunC() bool { return linked().mayRunC }

// deleteLeftTimers makes up for a runtime that is not patched, which leaves a
// timer behind for each thread that ends while the profiler is on.
func deleteLeftTimers() {
	// The runtime still owns the timer of a C thread that has called Go, and crashes if that is gone.
	if sparesSIGPROF || linked().mayRunC {
		return
	}
	sampler.Lock()
	defer sampler.Unlock()
	if sampler.isOn {
		sampler.timers.Reap()
	}
}

// useSampler counts one more or one less user.
func useSampler(change int) { changeSampler(func() { sampler.users += change }) }

func changeSampler(change func()) {
	defer sys.SetOwn(sys.SetOwn(true)) // the profiler's buffer is a megabyte
	sampler.Lock()
	defer sampler.Unlock()
	change()
	on := sampler.users > 0 && !sampler.programHasIt && maySample()
	switch {
	case on && !sampler.isOn:
		runtime.SetCPUProfileRate(sampleRate)
		if !sparesSIGPROF {
			// Go's threads have timers of their own. The process's would interrupt
			// C's threads too, and would outlive an exec and kill the new program.
			unix.Setitimer(unix.ItimerProf, unix.Itimerval{})
		}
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
