package trial

import (
	"math"
	"regexp"
	"testing"
)

func TestMetric(t *testing.T) {
	const refused = 0
	for _, c := range []struct {
		pattern, output string
		want            float64
	}{
		{`([\d.]+) req/s`, "10 req/s\n12.5 req/s\n", 12.5},
		{`\S+ req/s`, "14,628 req/s", 14628},
		{`rate: (.*)`, "rate: 1.5e3\r\n", 1500},
		{`took (\S+)`, "took 850ms", 0.85},
		{`took (\S+)`, "took 1m1.5s", 61.5},
		{`done: .*`, "done: 7steps", 7},
		{`p99=\d+`, "p99=12", refused},
		{`loss (\S+)`, "loss -3", refused},
		{`loss (\S+)`, "loss 0", refused},
		{`loss (\S+)`, "loss NaN", refused},
		{`loss (\S+)`, "nothing", refused},
	} {
		got, err := Metric{Pattern: regexp.MustCompile(c.pattern)}.find(c.output)
		if got != c.want || (err != nil) != (c.want == refused) {
			t.Errorf("%s in %q: got %v and %v, want %v", c.pattern, c.output, got, err, c.want)
		}
	}
	const output = "BenchmarkA-2 \t 100\t 2.000 ns/op\nBenchmarkB-2 \t 9\t 800 ns/op\t 5 B/op\n"
	got, err := Metric{Pattern: benchmarkTime}.find(output)
	if err != nil || math.Abs(got-40) > 1e-9 {
		t.Errorf("two benchmarks: got %v and %v, want their geometric mean, 40", got, err)
	}
}
