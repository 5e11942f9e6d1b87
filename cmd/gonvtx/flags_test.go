package main

import "testing"

func TestParseShare(t *testing.T) {
	for text, want := range map[string]float64{"5%": 0.05, " 0.5 % ": 0.005, "0": 0, "100%": 1, "5": -1, "0.05": -1, "-1%": -1, "101%": -1, "NaN%": -1, "%": -1} {
		if got, err := parseShare(text); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}
