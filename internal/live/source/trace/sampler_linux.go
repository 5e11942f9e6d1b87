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

// CPU samples enter the trace while the runtime's CPU profiler is on. That has one
// owner, and ticks with SIGPROF, which C code may handle or reset at any moment.
// "gonvtx build" patches the runtime to tick with a harmless signal whenever the
// program takes no profile. Without the patch, gonvtx turns the profiler on only
// if the program has no pprof.StartCPUProfile linked in, and no such C code.
//
// The patch's signal is SIGURG, which Go already sends to its threads, and which is ignored by default. C code that
// resets it ends the samples. C code that handles it gets them, as it gets Go's own.

// sampleRate is just under the most that common kernels' clock ticks allow. The patch has the same.
const sampleRate = 249

// The patch defines this. It returns the rate in force, which may be the program's.
//
//go:linkname wantSamples gonvtx.wantSamples
var wantSamples func(wanted bool) (hz int)

// The runtime promises to keep this symbol reachable: go.dev/issue/67401.
//
//go:linkname readProfile runtime/pprof.readProfile
func readProfile() (data []uint64, tags []unsafe.Pointer, eof bool)

var sampler struct {
	sync.Mutex
	users  int
	isOn   bool
	timers sys.TimerReaper
}

var maySample = sync.OnceValue(func() bool {
	// In a library, the signal belongs to the program around it.
	if info, ok := debug.ReadBuildInfo(); !ok || !slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-buildmode" && (s.Value == "exe" || s.Value == "pie")
	}) {
		return false
	}
	return wantSamples != nil || !linked().mayProfile
})

// SamplesAreSafe reports whether no C code of the program can be harmed by CPU samples.
func SamplesAreSafe() bool { return wantSamples != nil || !linked().mayRunC }

// MayRunC reports whether the program has C code, other than the standard library's, gonvtx's and nsys's.
func MayRunC() bool { return linked().mayRunC }

// deleteLeftTimers makes up for a runtime that is not patched, which leaves a
// timer behind for each thread that ends while the profiler is on.
func deleteLeftTimers() {
	// The runtime still owns the timer of a C thread that has called Go, and crashes if that is gone.
	if wantSamples != nil || linked().mayRunC {
		return
	}
	sampler.Lock()
	defer sampler.Unlock()
	if sampler.isOn {
		sampler.timers.Reap()
	}
}

// useSampler counts one more or one less user.
func useSampler(joins bool) {
	sampler.Lock()
	defer sampler.Unlock()
	if joins {
		sampler.users++
	} else {
		sampler.users--
	}
	on := sampler.users > 0 && maySample()
	switch {
	case on == sampler.isOn:
	case wantSamples != nil:
		wantSamples(on)
	case on:
		runtime.SetCPUProfileRate(sampleRate)
		// Go's threads have timers of their own. The process's would interrupt
		// C's threads too, and would outlive an exec and kill the new program.
		unix.Setitimer(unix.ItimerProf, unix.Itimerval{})
	default:
		runtime.SetCPUProfileRate(0)
		// The profiler is free once its buffer has been read to the end.
		for data, _, eof := readProfile(); len(data) > 0 || !eof; data, _, eof = readProfile() {
		}
	}
	sampler.isOn = on
}

// samplePeriod returns the CPU time between samples, or 0 if gonvtx has asked for none.
func samplePeriod() time.Duration {
	sampler.Lock()
	defer sampler.Unlock()
	switch {
	case !sampler.isOn:
		return 0
	case wantSamples != nil:
		return time.Second / time.Duration(max(wantSamples(true), 1))
	}
	return time.Second / sampleRate
}
