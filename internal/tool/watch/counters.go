package watch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/totals"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

const (
	// maxDevices is twice the GPUs of the largest usual machine. Further ones are summed as others.
	maxDevices = 16
	// maxCulprits is the most series that name a function.
	maxCulprits = 100
	// others is the label of what is summed to keep within those bounds.
	others = "(other)"
	// maxNameLength is in characters. Only the names of generic functions come near it.
	maxNameLength = 200

	// A culprit's weight is a moving average of its share of a window, over about the last ten.
	newestWindowsPart = 0.1
	// leastShare is the part of a window from which a function gets a series that is free.
	leastShare = 0.001
	// To take the lightest culprit's series, it needs displacingShare, which is more than a stray CPU
	// sample stands for, and displacingFactor times that one's weight. Without these margins small
	// ones would take turns, and each turn is a new series for Prometheus to store.
	displacingShare  = 0.01
	displacingFactor = 2
)

// counters is the sum of all windows, within bounds. No number in it ever falls.
type counters struct {
	windows      map[outcome]int
	lastObserved time.Time // the end of the last window that counted
	// sums has only the function "others", with the idle time of all functions.
	sums totals.Totals
	// named and unnamed split the same idle time between them.
	named   map[culprit]*tally
	unnamed map[culprit]time.Duration
}

type culprit struct{ device, cause, function string }

func (c culprit) compare(other culprit) int {
	return cmp.Or(cmp.Compare(c.device, other.device), cmp.Compare(c.cause, other.cause),
		cmp.Compare(c.function, other.function))
}

type tally struct {
	idle   time.Duration // since it got its series
	weight float64
}

func newCounters() *counters {
	return &counters{
		windows: map[outcome]int{}, sums: totals.Totals{},
		named: map[culprit]*tally{}, unnamed: map[culprit]time.Duration{},
	}
}

// idleCauses returns every value of the label "cause".
func idleCauses() (causes []string) {
	for cause := range profile.CauseCount {
		if cause.IsIdle() {
			causes = append(causes, cause.String())
		}
	}
	return append(causes, totals.ShortGaps, totals.NoWork)
}

func (c *counters) add(w *window) {
	c.windows[w.Outcome]++
	if !w.Counts() {
		return
	}
	c.lastObserved = w.End
	for _, t := range c.named {
		t.weight *= 1 - newestWindowsPart
	}
	for _, device := range slices.Sorted(maps.Keys(w.totals)) {
		d := w.totals[device]
		if c.sums[device] == nil && len(c.sums) >= maxDevices {
			device = others
		}
		sum := c.sums.Device(device)
		sum.Add(&totals.Device{Observed: d.Observed, GC: d.GC, NoDemand: d.NoDemand})
		for _, row := range largestFirst(device, d) {
			sum.AddIdle(row.cause, others, row.idle)
			c.charge(row.culprit, row.idle, d.Share(row.idle))
		}
	}
}

type culpritTime struct {
	culprit
	idle time.Duration
}

// largestFirst returns a device's idle time, with the functions' names fit for a label.
func largestFirst(device string, d *totals.Device) (rows []culpritTime) {
	for cause, functions := range d.Idle {
		for function, idle := range functions {
			name := fmt.Sprintf("%.*s", maxNameLength, words.Printable(function))
			rows = append(rows, culpritTime{culprit{device, cause, name}, idle})
		}
	}
	slices.SortFunc(rows, func(a, b culpritTime) int {
		return cmp.Or(cmp.Compare(b.idle, a.idle), a.compare(b.culprit))
	})
	return rows
}

func (c *counters) charge(key culprit, idle time.Duration, share float64) {
	switch t := c.named[key]; {
	case t != nil:
		t.idle += idle
		t.weight += newestWindowsPart * share
	case c.makeRoom(share):
		c.named[key] = &tally{idle: idle, weight: share}
	default:
		key.function = others
		c.unnamed[key] += idle
	}
}

// makeRoom reports whether a culprit with that share can have a series. The series that it displaces
// just ends. To move that one's past to "others" would show as a stall that is happening now.
func (c *counters) makeRoom(share float64) bool {
	if len(c.named) < maxCulprits {
		return share >= leastShare
	}
	if share < displacingShare {
		return false
	}
	lightest := slices.MinFunc(slices.Collect(maps.Keys(c.named)), func(a, b culprit) int {
		return cmp.Compare(c.named[a].weight, c.named[b].weight)
	})
	if share < displacingFactor*c.named[lightest].weight {
		return false
	}
	delete(c.named, lightest)
	return true
}
