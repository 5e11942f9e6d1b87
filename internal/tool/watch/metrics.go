package watch

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// metricsType is that of Prometheus's text format.
const metricsType = "text/plain; version=0.0.4; charset=utf-8"

// An exposition is a page of metrics.
type exposition struct {
	lines  []metricLine
	series map[string]bool
	name   string // of the family that is being added
}

// A metricLine is a series with its value, or a comment, which has none.
type metricLine struct{ text, value string }

func (e *exposition) family(name, kind, help string) {
	e.name = name
	e.lines = append(e.lines, metricLine{text: fmt.Sprintf("# HELP %s %s\n# TYPE %s %s", name, help, name, kind)})
}

// write gives a scraper a series at 0 if its previous page lacked it. The true value
// follows on the next page. rate() cannot see the first rise of a series that begins above 0.
func (e *exposition) write(w io.Writer, previous *exposition) {
	var page bytes.Buffer
	for _, line := range e.lines {
		if line.value != "" && !previous.series[line.text] {
			line.value = " 0"
		}
		page.WriteString(line.text + line.value + "\n")
	}
	w.Write(page.Bytes())
}

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func label(name, value string) string { return name + `="` + labelEscaper.Replace(value) + `"` }

func (e *exposition) sample(value float64, labels ...string) {
	series := e.name
	if len(labels) > 0 {
		series += "{" + strings.Join(labels, ",") + "}"
	}
	e.series[series] = true
	e.lines = append(e.lines, metricLine{series, " " + strconv.FormatFloat(value, 'f', -1, 64)})
}

// metrics returns the counters as Prometheus reads them.
func (c *counters) metrics() *exposition {
	e := &exposition{series: map[string]bool{}}
	devices := slices.Sorted(maps.Keys(c.devices))

	e.family("gonvtx_windows_total", "counter", "Windows that were tried, by outcome.")
	for _, o := range outcomes {
		e.sample(float64(c.windows[o]), label("outcome", string(o)))
	}

	e.family("gonvtx_last_observed_timestamp_seconds", "gauge", "When a window last counted, or 0 if none has.")
	e.sample(float64(max(c.lastObserved.Unix(), 0)))

	perDevice := func(name, help string, part func(usage) time.Duration) {
		e.family(name, "counter", help)
		for _, device := range devices {
			e.sample(part(c.devices[device]).Seconds(), label("device", device))
		}
	}
	perDevice("gonvtx_observed_seconds_total", "Time for which the device was observed.",
		func(u usage) time.Duration { return u.observed })
	perDevice("gonvtx_gc_idle_seconds_total", "Idle time that was the garbage collector's doing.",
		func(u usage) time.Duration { return u.gc })
	perDevice("gonvtx_no_demand_idle_seconds_total", "Idle time in which a server waited for a request.",
		func(u usage) time.Duration { return u.noDemand })
	perDevice("gonvtx_collective_seconds_total", "Time in which the device ran only kernels that wait for other ranks.",
		func(u usage) time.Duration { return u.collectives })

	e.family("gonvtx_idle_seconds_total", "counter", "Observed time in which the device ran nothing, by cause.")
	for _, device := range devices {
		for _, cause := range idleCauses() {
			idle := c.byCause[culprit{device: device, cause: cause}]
			e.sample(idle.Seconds(), label("device", device), label("cause", cause))
		}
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
	return e
}
