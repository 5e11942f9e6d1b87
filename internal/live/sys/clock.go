package sys

import (
	"math"
	"sync"
	"time"
	_ "unsafe" // for go:linkname
)

// The runtime promises to keep this symbol reachable: go.dev/issue/67401.
//
//go:linkname nanotime runtime.nanotime
func nanotime() int64

// Now returns the monotonic clock in nanoseconds.
func Now() int64 { return nanotime() }

// origin is one instant in both forms: the tightest of a few readings, since
// the thread may be descheduled in the middle of any one.
var origin = sync.OnceValues(func() (t time.Time, ns int64) {
	best := int64(math.MaxInt64)
	OutsideBubble(func() {
		for range 8 {
			before, now, after := Now(), time.Now(), Now()
			if after-before < best {
				best, t, ns = after-before, now, before+(after-before)/2
			}
		}
	})
	return t, ns
})

// Time converts a reading of Now to a time.Time with a monotonic part.
func Time(ns int64) time.Time {
	t0, ns0 := origin()
	return t0.Add(time.Duration(ns - ns0))
}

// Nanos is the inverse of Time. It is exact for a time that has a monotonic
// part, and goes by the wall clock for any other.
func Nanos(t time.Time) int64 {
	const limit = 100 * 365 * 24 * time.Hour // far from overflow, here and in callers
	t0, ns0 := origin()
	return ns0 + int64(min(max(t.Sub(t0), -limit), limit))
}
