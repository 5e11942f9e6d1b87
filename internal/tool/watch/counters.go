package watch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	// maxDevices is twice the GPUs of the largest usual machine. Further ones are summed as others.
	maxDevices = 16
	// maxCulprits is the most series that name a function.
	maxCulprits = 100
	// others is the label of what is summed to keep within those bounds.
	others = "(other)"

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
	devices      map[string]usage
	byCause      map[culprit]time.Duration // with no function
	// named and unnamed split the same idle time between them.
	named   map[culprit]*tally
	unnamed map[culprit]time.Duration
}

type tally struct {
	idle   time.Duration // since it got its series
	weight float64
}

func newCounters() *counters {
	return &counters{
		windows: map[outcome]int{}, devices: map[string]usage{}, byCause: map[culprit]time.Duration{},
		named: map[culprit]*tally{}, unnamed: map[culprit]time.Duration{},
	}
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
	devices := w.figures.devices()
	for _, number := range slices.Sorted(maps.Keys(devices)) {
		device, u := fmt.Sprint(number), devices[number]
		if _, isKnown := c.devices[device]; !isKnown && len(c.devices) >= maxDevices {
			device = others
		}
		sum := c.devices[device]
		c.devices[device] = usage{
			sum.observed + u.observed, sum.idle + u.idle, sum.gc + u.gc,
			sum.noDemand + u.noDemand, sum.collectives + u.collectives,
		}
		for _, row := range w.figures.culprits(number) {
			row.device = device
			c.byCause[culprit{device: device, cause: row.cause}] += row.idle
			c.charge(row.culprit, row.idle, u.share(row.idle))
		}
	}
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
