package attribute

import "github.com/gonvtx/gonvtx/internal/analysis/profile"

// Gaps do not show what happens inside a range. This file chooses the ranges whose inside is worth a verdict.

const (
	// The runtime must take delayedShare of the ranges that stand for a GPU's work, for that to be told.
	delayedShare = 0.1
	// The collector must take slowedShare of any other ranges, and more than leastShare for the verdict to be about them.
	slowedShare, leastShare = 0.05, 0.01
	// Ranges that add up to less than leastFocus have no CPU sample, and one interrupt could be all that they show.
	leastFocus = 1_000_000
)

func chooseFocus(p *profile.Profile) {
	idle := p.Idle()
	gaps, steadyIdle := idle.Split(), idle.Where(profile.During(profile.Steady)).Time()
	r := focusOf(p, gaps.GC(), steadyIdle)
	if r == nil {
		return
	}
	p.Focus = r.Name
	switch gc := r.Causes.GC(); {
	case len(p.Devices) == 0 || p.IsAsked() && r.IsServed:
		p.IsAboutFocus = true
	case p.FocusIsWork():
		p.IsAboutFocus = r.Causes.Delay() > steadyIdle
	default:
		// Between the requests of a server of any other kind, the program mostly waits. Between the steps of a loop, it works.
		p.IsAboutFocus = p.Between != "" && gc > gaps.Total()-gaps.By[profile.Blocked] && profile.Ratio(gc, r.CPU) >= leastShare
	}
}

func focusOf(p *profile.Profile, gcInGaps, steadyIdle int64) (chosen *profile.Range) {
	for _, r := range p.Ranges { // longest first
		gc, areMany := r.Causes.GC(), r.Count >= profile.LeastRequests
		// A goroutine that waits for a CPU after its call has ended would have left a real GPU idle.
		isDelayed := len(p.Devices) > 0 && profile.Ratio(r.Causes.Delay(), r.CPU) >= delayedShare && 2*r.Causes.Delay() >= steadyIdle
		switch {
		case !r.Causes.KnowsGC(r.CPU), r.Name == "": // an empty Focus means none
		case p.IsAsked():
			if r.Name == p.Between {
				return r
			}
		case r.CPU < leastFocus:
		case r.Name == p.Between && isDelayed, r.Name != p.Between && r.IsServed:
			return r
		case len(p.Devices) > 0 && (!areMany || profile.Ratio(gc, r.CPU) < slowedShare || gc < 2*gcInGaps):
		case chosen == nil || areMany && (chosen.Count < profile.LeastRequests || gc > chosen.Causes.GC()):
			chosen = r
		}
	}
	return chosen
}
