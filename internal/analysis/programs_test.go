package analysis

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/verdict"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

// shareAt returns the part of a cause's time whose site is described with that text.
func shareAt(sites profile.Samples, cause profile.Cause, text string) float64 {
	var there, all float64
	for _, site := range sites.Where(profile.Because(cause)).BySite() {
		all += float64(site.Time())
		if strings.Contains(verdict.Describe(site), text) {
			there += float64(site.Time())
		}
	}
	return there / all
}

// TestShapesOfPrograms reads runs on a GPU of small programs, each with a shape that real ones have.
func TestShapesOfPrograms(t *testing.T) {
	type sites = map[profile.Cause]string
	for name, c := range map[string]struct {
		cause profile.Cause
		least float64 // its share of the gaps' time
		sites sites   // each has 85% of its cause
		says  []string
	}{
		"lines": {profile.Assist, 0.45, sites{
			profile.Assist: "main.decode", profile.Running: "← main.augment", profile.GCWait: "main.checkpoint", profile.Blocked: "main.read (main.go:21): waiting for a timer",
		}, []string{"with GOGC=5"}},
		"finalizer":     {profile.Finalizer, 0.9, sites{profile.Finalizer: "main.release"}, []string{"garbage collector caused 2.23 s", "[Free with a Close method"}},
		"device-memory": {profile.CUDAAPI, 0.9, sites{profile.CUDAAPI: "cuMemAlloc"}, []string{"Finalizers do 100.0% of the freeing", "The peak was 6.50 GiB, and up to 6.46 GiB was waiting"}},
		"c-worker":      {profile.GCWait, 0.9, sites{profile.GCWait: "main.main"}, []string{"is inferred"}},
		// Its launcher, which is locked to a thread, also waits for a CPU and assists.
		"purego":          {profile.Assist, 0.8, sites{profile.Assist: "main.main.func1"}, nil},
		"producer-stacks": {profile.Assist, 0.75, sites{profile.Assist: "plants.go:41"}, nil},
		"queued":          {profile.Queued, 0.9, sites{profile.Queued: "behind host functions"}, []string{"[Shorten the host functions"}},
		"two-processes":   {profile.OtherProcess, 0.05, nil, []string{"The one GPU, which 2 processes share"}},
		"memory-limit":    {profile.Assist, 0.3, sites{profile.Assist: "main.main"}, []string{"[Raise GOMEMLIMIT to 351MiB"}},
		// The rest is sleep: Go rounds one of 50 µs up to a millisecond.
		"late-waker":   {profile.STW, 0.5, sites{profile.STW: "main.dumpStacks"}, nil},
		"inside-range": {profile.Assist, 0.9, sites{profile.Assist: "main.main"}, nil},
		// A training loop on gomlx and XLA, whose own threads launch.
		"gomlx": {profile.Assist, 0.3, sites{profile.Assist: "main.makeBatch", profile.Running: "main.makeBatch", profile.Native: "main.main"}, []string{"is inferred"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := analyzeFile(t, testenv.Export(t, name), DefaultMinGap)
			all := float64(f.Of(profile.Gap).Split().Total())
			if got := float64(f.Of(profile.Gap).Split().By[c.cause]) / all; got < c.least {
				t.Errorf("%s has %.3f of the gaps' time, want at least %.2f", c.cause, got, c.least)
			}
			if got := float64(f.Of(profile.Gap).Split().By[profile.Unknown]) / all; got > 0.01 {
				t.Errorf("%.3f of the gaps' time is unknown, want at most 0.01", got)
			}
			for cause, text := range c.sites {
				if got := shareAt(f.Of(profile.Gap), cause, text); !(got >= 0.85) {
					t.Errorf("%q has %.3f of %s, want at least 0.85", text, got, cause)
				}
			}
			for _, want := range c.says {
				if got := fmt.Sprint(f.Verdict, f.Verdict.Notes, f.Verdict.Remedies); !strings.Contains(got, want) {
					t.Errorf("got %s\nwant %q in it", got, want)
				}
			}
		})
	}
}

func TestManyLaunches(t *testing.T) {
	f := analyzeFile(t, testenv.Export(t, "launch-heavy"), DefaultMinGap)
	const want = "Most of that is the cost of launching: about 6.89 µs for each of 3,000 launches, from device.Launch"
	if !strings.Contains(strings.Join(f.Verdict.Lead, " "), want) {
		t.Errorf("got %q, want %q in it", strings.Join(f.Verdict.Lead, " "), want)
	}
	if len(f.Verdict.Remedies) != 1 || f.Verdict.Remedies[0].Kind != "launches" || f.Verdict.Remedies[0].Saves < f.Of(profile.ShortGap).Time()*99/100 {
		t.Errorf("got %v, want only fewer launches, with the short gaps at stake", f.Verdict.Remedies)
	}
}

func TestGCInsideRequests(t *testing.T) {
	r, err := load.File(t.Context(), testenv.Export(t, "inside-range"), load.Options{})
	if err != nil {
		t.Fatal(err)
	}
	f := Analyze(r, Options{MinGap: DefaultMinGap, Between: "request"})
	slow, _ := f.Range("request").Excess()
	if !f.IsAboutFocus || f.Range("request").Causes.Top() != profile.Assist || slow != profile.Assist || !strings.HasPrefix(f.Verdict.String(), "The GPU was idle for 70.9%") || !strings.Contains(f.Verdict.String(), `The 400 ranges named "request"`) {
		t.Errorf("got %q, want a verdict on the requests' assists", f.Verdict)
	}
}
