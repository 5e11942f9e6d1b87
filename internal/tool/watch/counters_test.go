package watch

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

// stalledBy returns a window of a second in which each function keeps the device idle for that long.
func stalledBy(device uint32, idle time.Duration, functions ...string) *window {
	w := &window{End: time.Now(), Outcome: ok}
	w.figures.addObserved(device, time.Second)
	for _, function := range functions {
		s := &profile.Sample{Device: device}
		s.Frame, s.Cause, s.Time = &event.Frame{Function: function}, profile.Assist, int64(idle)
		w.figures.profile.Samples = append(w.figures.profile.Samples, s)
	}
	return w
}

// page returns the metrics as a new scraper gets them.
func (c *counters) page() string {
	var text strings.Builder
	c.metrics().write(&text, c.metrics())
	return text.String()
}

func series(t *testing.T, metrics string) map[string]float64 {
	values := map[string]float64{}
	for line := range strings.Lines(metrics) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		cut := strings.LastIndex(line, " ")
		value, err := strconv.ParseFloat(strings.TrimSpace(line[cut:]), 64)
		check(t, err)
		values[line[:cut]] = value
	}
	return values
}

func TestSeriesAreBoundedAndNeverFall(t *testing.T) {
	c := newCounters()
	var before map[string]float64
	for i := range 200 {
		c.add(stalledBy(uint32(i%40), 10*time.Millisecond, fmt.Sprint("main.a", i), fmt.Sprint("main.b", i)))
		now := series(t, c.page())
		for name, value := range now {
			if value < before[name] {
				t.Fatalf("%s fell from %v to %v", name, before[name], value)
			}
		}
		before = now
	}
	equal(t, "series that name a function", len(c.named), maxCulprits)
	equal(t, "devices", len(c.devices), maxDevices+1)
	equal(t, "time of the other devices", before[`gonvtx_observed_seconds_total{device="(other)"}`], 120)
}

func TestNewCulpritShowsAtOnce(t *testing.T) {
	var usual []string
	for i := range 2 * maxCulprits {
		usual = append(usual, fmt.Sprint("main.usual", i))
	}
	c := newCounters()
	for range 100 {
		c.add(stalledBy(0, 2*time.Millisecond, usual...))
	}
	c.add(stalledBy(0, 15*time.Millisecond, "main.fresh"))
	values := series(t, c.page())
	const name = `gonvtx_function_idle_seconds_total{device="0",cause="assist",function="%s"}`
	equal(t, "the new culprit", values[fmt.Sprintf(name, "main.fresh")], 0.015)
	equal(t, "the functions without a series", values[fmt.Sprintf(name, others)], 20)
}

func TestPromtoolTakesAnyFunctionName(t *testing.T) {
	testenv.Program(t, "prometheus")
	long := strings.Repeat("é", 10_000)
	c := newCounters()
	names := []string{`main.f[struct { A int "json:\"a\"" }]`, "a\"} 1\nup{", "\xff\\", long, long + "x"}
	c.add(stalledBy(0, 10*time.Millisecond, names...))
	promtool := exec.Command("promtool", "check", "metrics")
	promtool.Stdin = strings.NewReader(c.page())
	if out, err := promtool.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
	equal(t, "series that name a function", strings.Count(c.page(), "function="), 4)
}
