package watch

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// metricsType is that of Prometheus's text format.
const metricsType = "text/plain; version=0.0.4; charset=utf-8"

// An exposition is a page of metrics that is being written.
type exposition struct {
	bytes.Buffer
	name string // of the family in hand
}

func (e *exposition) family(name, kind, help string) {
	e.name = name
	fmt.Fprintf(e, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, kind)
}

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func label(name, value string) string { return name + `="` + labelEscaper.Replace(value) + `"` }

func (e *exposition) sample(value float64, labels ...string) {
	e.WriteString(e.name)
	if len(labels) > 0 {
		e.WriteString("{" + strings.Join(labels, ",") + "}")
	}
	e.WriteString(" " + strconv.FormatFloat(value, 'f', -1, 64) + "\n")
}

// metrics returns the counters as Prometheus reads them. Every outcome and cause is there
// from the start, since rate() cannot see the first rise of a series that begins above 0.
func (c *counters) metrics() []byte {
	e := new(exposition)
	devices := slices.Sorted(maps.Keys(c.sums))

	e.family("gonvtx_windows_total", "counter", "Windows that were tried, by outcome.")
	for _, o := range outcomes {
		e.sample(float64(c.windows[o]), label("outcome", string(o)))
	}

	e.family("gonvtx_last_observed_timestamp_seconds", "gauge", "When a window last counted, or 0 if none has.")
	e.sample(float64(max(c.lastObserved.Unix(), 0)))

	e.family("gonvtx_observed_seconds_total", "counter", "Time for which the device was observed.")
	for _, device := range devices {
		e.sample(c.sums[device].Observed.Seconds(), label("device", device))
	}

	e.family("gonvtx_idle_seconds_total", "counter", "Observed time in which the device ran nothing, by cause.")
	for _, device := range devices {
		for _, cause := range idleCauses() {
			e.sample(c.sums[device].IdleFor(cause).Seconds(), label("device", device), label("cause", cause))
		}
	}

	e.family("gonvtx_gc_idle_seconds_total", "counter", "Idle time that was the garbage collector's doing.")
	for _, device := range devices {
		e.sample(c.sums[device].GC.Seconds(), label("device", device))
	}

	e.family("gonvtx_no_demand_idle_seconds_total", "counter", "Idle time in which a server waited for a request.")
	for _, device := range devices {
		e.sample(c.sums[device].NoDemand.Seconds(), label("device", device))
	}

	e.family("gonvtx_function_idle_seconds_total", "counter", "Idle time by cause and by the function that caused it.")
	idle := maps.Clone(c.unnamed)
	for key, t := range c.named {
		idle[key] += t.idle
	}
	for _, key := range slices.SortedFunc(maps.Keys(idle), culprit.compare) {
		e.sample(idle[key].Seconds(),
			label("device", key.device), label("cause", key.cause), label("function", key.function))
	}
	return e.Bytes()
}
