package nvtx

import "github.com/gonvtx/gonvtx/internal/live/capture"

// A Counter is a value that is drawn as a graph over time. The zero Counter
// records nothing.
type Counter struct{ c *capture.Counter }

// NewCounter returns the domain's counter of that name. It may initialise a
// package-level variable.
func (d *Domain) NewCounter(name string) Counter {
	return Counter{d.orDefault().core.NewCounter(name)}
}

// Set records the counter's value as of now. It does nothing if the tool has
// no counters; nsys has them from 2025.1.
func (c Counter) Set(value float64) {
	if capture.Active.Load() && c.c != nil {
		c.c.Sample(value)
	}
}
