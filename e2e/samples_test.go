//go:build linux && cgo

package e2e

import (
	"slices"
	"testing"

	vocabulary "github.com/gonvtx/gonvtx/internal/event"
)

func TestSamplesLeaveSIGPROFAlone(t *testing.T) {
	t.Parallel()
	samplesOf := func(t *testing.T, program string) []string {
		env := append([]string{"GODEBUG=asyncpreemptoff=1"}, allCallbacks...)
		o := tool{}.profile(t, job{args: []string{program}, env: env})
		equal(t, "ticks that the program got", o.fact("ticks"), 0)
		return sitesOf(t, tool{}.runtimeEvents(t, o.report), vocabulary.Sample)
	}
	t.Run("go build", func(t *testing.T) {
		equal(t, "samples", len(samplesOf(t, built(t, "signals-plain", "go", "build", "./testdata/signals"))), 0)
	})
	t.Run("gonvtx build", func(t *testing.T) {
		sites := samplesOf(t, built(t, "signals", command(t), "build", "./testdata/signals"))
		all := len(sites)
		inParse := len(slices.DeleteFunc(sites, func(site string) bool { return site != "main.parse" }))
		atLeast(t, "samples", all, 10)
		atLeast(t, "deep samples that have the program's frame", inParse, all*3/4)
	})
}

func TestSamplesLeaveNoTimers(t *testing.T) {
	t.Parallel()
	for name, builder := range map[string]string{"go": "go", "gonvtx": command(t)} {
		program := built(t, "churn-by-"+name, builder, "build", "./testdata/churn")
		// Each living thread has one, so none at all would mean that no samples are taken.
		timers := tool{}.profile(t, job{args: []string{program}, env: allCallbacks}).fact("timers")
		if timers == 0 || timers > 100 {
			t.Errorf("after %s build, got %d timers, want one for each living thread", name, timers)
		}
	}
}
