// Package totals holds what reports come to, by name: the time for which each device was
// observed, and its idle time by cause and function. Totals of any reports add up, and
// encoding/json saves them.
package totals

import (
	"cmp"
	"strconv"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// Idle time that package attribute gives no cause has one of these in its place.
const (
	// ShortGaps is the gaps under the analysis's least length.
	ShortGaps = "short_gaps"
	// NoWork is a whole report in which a device ran nothing.
	NoWork = "no_work"
)

// NoFunction stands for the function of idle time that has no stack.
const NoFunction = "(unknown)"

// Totals holds each device's totals, by its number. Use make or Of to get one.
type Totals map[string]*Device

// A Device is the totals of one GPU, or of the ranges that stand for one.
type Device struct {
	Observed time.Duration `json:"observed_ns"`
	// Idle is all of the idle time, by cause and then by the culprit's function.
	Idle map[string]map[string]time.Duration `json:"idle_ns"`
	// GC is the part of Idle that was the garbage collector's doing.
	GC time.Duration `json:"gc_ns"`
	// NoDemand is the part of Idle in which a server waited for its next request.
	NoDemand time.Duration `json:"no_demand_ns"`
}

// Of returns the totals of one report, start-up included.
func Of(f *analysis.Findings) Totals {
	t := Totals{}
	for _, d := range f.Devices {
		sum, idle := t.Device(strconv.FormatUint(uint64(d.GPU), 10)), f.Idle().Where(d.Has)
		sum.Observed += time.Duration(d.Length)
		for _, s := range idle {
			if s.Kind == profile.ShortGap {
				sum.AddIdle(ShortGaps, NoFunction, time.Duration(s.Time))
				continue
			}
			sum.AddIdle(s.Cause.String(), cmp.Or(s.Function(), NoFunction), time.Duration(s.Time))
			if s.IsGC {
				sum.GC += time.Duration(s.Time)
			}
			if s.AwaitsDemand() {
				sum.NoDemand += time.Duration(s.Time)
			}
		}
	}
	return t
}

// Device returns a device's totals, which it adds if they are missing.
func (t Totals) Device(name string) *Device {
	if t[name] == nil {
		t[name] = new(Device)
	}
	return t[name]
}

// Add adds other to t. They share nothing afterwards.
func (t Totals) Add(other Totals) {
	for name, d := range other {
		t.Device(name).Add(d)
	}
}

// Add adds other to d.
func (d *Device) Add(other *Device) {
	d.Observed += other.Observed
	d.GC += other.GC
	d.NoDemand += other.NoDemand
	for cause, functions := range other.Idle {
		for function, idle := range functions {
			d.AddIdle(cause, function, idle)
		}
	}
}

// AddIdle adds idle time. It does not change Observed.
func (d *Device) AddIdle(cause, function string, idle time.Duration) {
	if idle <= 0 {
		return
	}
	if d.Idle == nil {
		d.Idle = map[string]map[string]time.Duration{}
	}
	if d.Idle[cause] == nil {
		d.Idle[cause] = map[string]time.Duration{}
	}
	d.Idle[cause][function] += idle
}

// IdleFor returns the idle time of one cause.
func (d *Device) IdleFor(cause string) (sum time.Duration) {
	for _, idle := range d.Idle[cause] {
		sum += idle
	}
	return sum
}

// AllIdle returns the idle time of all causes.
func (d *Device) AllIdle() (sum time.Duration) {
	for cause := range d.Idle {
		sum += d.IdleFor(cause)
	}
	return sum
}

// Share returns a time as a part of Observed.
func (d *Device) Share(part time.Duration) float64 {
	return float64(part) / float64(max(d.Observed, 1))
}
