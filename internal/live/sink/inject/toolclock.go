//go:build cgo && linux && (amd64 || arm64)

package inject

import (
	"sort"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxReach is how far past the last reading a time is extrapolated. NTP
	// can slew the monotonic clock by 500 ppm, which is 5 µs over this.
	maxReach = int64(10 * time.Millisecond)
	// maxInstants bounds the history; older readings are thinned out.
	maxInstants = 1024
)

// An instant is one moment on both clocks.
type instant struct{ ns, ticks int64 }

// A toolClock converts monotonic nanoseconds to the tool's ticks. The two
// drift apart, so it keeps reading both and interpolates between readings.
type toolClock struct {
	read     func() instant // zero once the tool is closed
	mu       sync.Mutex     // held to add a reading
	instants atomic.Pointer[[]instant]
}

func (c *toolClock) start(read func() instant) {
	c.read = read
	c.instants.Store(&[]instant{read()})
}

func (c *toolClock) ticks(ns int64) int64 {
	known := *c.instants.Load()
	if !reaches(known, ns) {
		known = c.extend(ns)
	}
	first, last := known[0], known[len(known)-1]
	i := sort.Search(len(known), func(i int) bool { return known[i].ns > ns })
	switch {
	case len(known) == 1:
		return first.ticks
	case i == 0 || i == len(known):
		return interpolate(last, first, ns)
	}
	return interpolate(known[i-1], known[i], ns)
}

// reaches reports whether known is good for ns. A short history gives a poor
// slope, so it is trusted no farther than its own length.
func reaches(known []instant, ns int64) bool {
	first, last := known[0].ns, known[len(known)-1].ns
	return last > first && ns-last <= min(maxReach, last-first) && first-ns <= last-first
}

func (c *toolClock) extend(ns int64) []instant {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := *c.instants.Load()
	if reaches(known, ns) {
		return known
	}
	now := c.read()
	if now.ns <= known[len(known)-1].ns {
		return known
	}
	if len(known) == maxInstants {
		thinned := make([]instant, 0, maxInstants)
		for i, at := range known {
			if i%2 == 0 || i >= maxInstants/2 {
				thinned = append(thinned, at)
			}
		}
		known = thinned
	}
	// Readers never look past their own length, so appending in place is safe.
	grown := append(known, now)
	c.instants.Store(&grown)
	return grown
}

func interpolate(a, b instant, ns int64) int64 {
	return a.ticks + int64(float64(ns-a.ns)*float64(b.ticks-a.ticks)/float64(b.ns-a.ns))
}
