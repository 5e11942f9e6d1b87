package main

import (
	"flag"
	"testing"
)

func TestParseShare(t *testing.T) {
	for text, want := range map[string]float64{"5%": 0.05, " 0.5 % ": 0.005, "0": 0, "100%": 1, "5": -1, "0.05": -1, "-1%": -1, "101%": -1, "NaN%": -1, "%": -1} {
		if got, err := parseShare(text); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}

func TestARateIsKnownByItsUnit(t *testing.T) {
	for _, c := range []struct {
		flags  []string
		isRate bool
	}{
		{[]string{`--metric=([\d.]+) requests/s`}, true},
		{[]string{`--metric=(\d+) tokens per second`}, true},
		{[]string{`--metric=QPS: (\d+)`}, true},
		{[]string{`--metric=([\d.]+) ms/step`}, false},
		{[]string{`--metric=trained in (\S+)`}, false},
		{[]string{`--metric=score: (\d+)`, "--higher-is-better"}, true},
		{[]string{`--metric=(\d+) errors/s`, "--higher-is-better=false"}, false},
	} {
		flags := flag.NewFlagSet("tune", flag.ContinueOnError)
		got, err := parseTrial(flags, "", append(c.flags, "./app"), nil)
		if err != nil || got.metric.HigherIsBetter != c.isRate {
			t.Errorf("%q: got higher is better: %v, %v; want %v", c.flags, got.metric.HigherIsBetter, err, c.isRate)
		}
	}
}
