package summary

import (
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/event"
)

// This file finds the evidence for the remedies of sleeps and timers.

func sleeps(c *culprit) bool { return c.Reason == "sleep" || c.shows("time.Sleep") }

// roundedSleep is the longest that a sleep of under a millisecond usually lasts on Linux.
const roundedSleep = 1_400_000

func sleepsBriefly(c *culprit) bool { return sleeps(c) && meanWait(c.waits()) <= roundedSleep }

// ownTimers returns the findings of the waits for a timer that the user can remove, and that keep accepts.
func (a *adviser) ownTimers(keep func(*culprit) bool) []finding {
	return a.waits(func(c *culprit) bool { return libraryCaller(c.Site) == nil && keep(c) }, OnTimer)
}

func onShortSleeps(a *adviser, _ *remedy) []finding { return a.ownTimers(sleepsBriefly) }

func onSleeps(a *adviser, _ *remedy) []finding {
	return a.ownTimers(func(c *culprit) bool { return sleeps(c) && !sleepsBriefly(c) })
}

func onTimers(a *adviser, _ *remedy) []finding {
	return a.ownTimers(func(c *culprit) bool { return !sleeps(c) && !isRateLimited(c) })
}

func isRateLimited(c *culprit) bool { return strings.HasPrefix(c.Callee, "golang.org/x/time/rate.") }

func onRateLimits(a *adviser, _ *remedy) []finding { return a.waits(isRateLimited, OnTimer) }

// libraryCaller returns where the program waited for a site that is on a library's own goroutine, or nil.
// The user can change that line, and not the library's.
func libraryCaller(s *Site) *Location {
	if s.Frame == nil || s.Frame.Origin != event.Dependency {
		return nil
	}
	for _, step := range slices.Backward(s.Via) {
		if step.At.Frame != nil && step.At.Frame.Origin == event.MainModule {
			return &step.At
		}
	}
	return nil
}

func onLibraryTimers(a *adviser, _ *remedy) []finding {
	found := a.waits(func(c *culprit) bool { return libraryCaller(c.Site) != nil && !isRateLimited(c) }, OnTimer)
	for _, f := range found {
		f.facts["caller"] = culpritAt(*libraryCaller(f.at.Site)).name()
		f.facts["library"] = packageOf(f.at.Frame)
	}
	return found
}
