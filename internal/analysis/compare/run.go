// Package compare sets reports side by side: two runs of a program, before and
// after a change, or the ranks of one job. It also holds them against a budget.
package compare

import (
	"fmt"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// A Run is the little that is kept of a report, so that only one is ever in memory.
type Run struct {
	Name            string
	Source, Verdict string
	Complete        bool
	CutShort        string // why the end of the run is missing; empty if it is not
	Pace            profile.Pace
	Notes, Advice   []string
	Between         string // the ranges that stand for work, if any do
	// Request is the range that the findings are about more than gaps, as a server's are.
	Request string
	Devices int
	Span    int64 // of all its devices together
	Totals  profile.Split

	// These are shares of Span, but for GC, which is that of the worst device.
	Idle, ShortGaps, GC Amount
	Causes              [profile.CauseCount]Amount
	Ranges              map[string]Lengths

	sites     *siteTable // nil if the report has no stacks
	peers     peerWaits
	clock     clock
	repeats   []*Run  // that it pools, or nil for a single run
	gateRange bool    // the budget holds inside the ranges named Between too
	pieces    int     // of work
	crowding  float64 // the part of the time that it had work for a CPU and was kept off it
	// bystander means that it is whole and never asked a GPU for anything, like a process that only starts the others.
	bystander bool
	processes []process
	shares    []deviceGC // of each device, in all reports of the run
	// beside is the other reports of the run, and gated the run under the default --min-gap if it was given another.
	beside []*Run
	gated  *Run
}

// NewRun keeps nothing that refers to f.
func NewRun(name string, f *analysis.Findings) *Run {
	gaps := f.Of(profile.Gap)
	r := &Run{
		Name: name, Source: f.Source, Verdict: f.Verdict.String(), Complete: f.Complete, Notes: f.Verdict.Notes, Between: f.Between,
		Devices: len(f.Devices), Span: f.Length(), Totals: *gaps.Split(), Ranges: lengthsOf(f), sites: sitesOf(f), peers: peerWaitsOf(f),
	}
	if f.MinGap != profile.BriefGap {
		options := analysis.Options{MinGap: analysis.DefaultMinGap, Between: f.Between, From: f.From, To: f.To}
		r.gated = NewRun(name, analysis.Analyze(f.Report, options))
	}
	r.processes = processesOf(f)
	r.CutShort, r.Pace = f.CutShort, f.Pace()
	r.Advice = f.Verdict.Advice()
	r.setFocus(f.Focus, f.IsAboutFocus)
	r.clock = newClock(f.Span, f.WorkSpan())
	r.bystander = r.Devices == 0 && r.Complete && !slices.ContainsFunc(f.Report.Processes, func(p *model.Process) bool { return p.Calls.Len()+p.Work.Len() > 0 })

	seen := r.Totals
	for _, t := range f.Ranges {
		seen.Add(&t.Causes)
	}
	r.crowding = crowdingOf(&seen)

	short := f.Of(profile.ShortGap).Sum().Slices
	var causes [profile.CauseCount]profile.Slices
	for _, s := range gaps {
		causes[s.Cause].Add(&s.Slices)
	}
	for _, d := range f.Devices {
		r.pieces += d.WorkCount
		r.shares = append(r.shares, deviceGCOf(name, d, gaps.Where(d.Has)))
		if share := r.shares[len(r.shares)-1].share; len(r.shares) == 1 || share.Value > r.GC.Value {
			r.GC = share
		}
	}
	idle := short
	for c := range profile.CauseCount {
		if c.IsIdle() {
			idle.Add(&causes[c])
		}
		r.setCause(c, shareOf(&causes[c], r.Span))
	}
	r.Idle, r.ShortGaps = shareOf(&idle, r.Span), shareOf(&short, r.Span)
	usage, _ := f.Usage() // in which a GPU that processes share counts once
	r.Idle.Value = ratio(usage.Idle, usage.Length)
	least, most, isKnown := f.GCShare(gaps)
	r.GC.Value, r.GC.Hidden, r.GC.Known = least, most-least, isKnown
	return r
}

// A deviceGC is the collector's share of one device's time.
type deviceGC struct {
	name   string
	pieces int
	share  Amount
}

func deviceName(report string, pid, device uint32) string {
	return fmt.Sprintf("device %d of process %d in %s", device, pid, report)
}

func deviceGCOf(report string, d *profile.Device, gaps profile.Samples) deviceGC {
	gc := gaps.Where(func(s *profile.Sample) bool { return s.IsGC }).Sum()
	share := shareOf(&gc.Slices, d.Length)
	share.Hidden = max(ratio(gc.Time+gaps.Split().By[profile.Unknown]+d.Unseen, d.Span.Len())-share.Value, 0)
	return deviceGC{deviceName(report, d.PID, d.ID), d.WorkCount, share}
}

// setFocus takes the name of the range that the findings explain from within, and whether their verdict is about it.
func (r *Run) setFocus(name string, isSubject bool) {
	if isSubject && (r.Devices == 0 || name == r.Between) {
		r.Request = name
	}
	r.gateRange = name != "" && name == r.Between && r.Devices > 0
}

// setCause allows for the time of unknown cause, which could be this one's.
func (r *Run) setCause(c profile.Cause, share Amount) {
	if c != profile.Unknown {
		share.Hidden = ratio(r.Totals.By[profile.Unknown], r.Span)
		share.Known = r.Totals.KnowsGC(r.Span) || r.Totals.By[c] > 0
	}
	r.Causes[c] = share
}

// crowdingOf takes all the time whose cause is known, in gaps and in ranges.
func crowdingOf(seen *profile.Split) float64 {
	throttled := seen.By[profile.Throttled]
	if ratio(throttled, seen.Total()) <= leastShare {
		return 0
	}
	return ratio(throttled, throttled+seen.By[profile.Running]+seen.By[profile.Native])
}

func ratio(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

// length returns the time of its average device.
func (r *Run) length() int64 { return r.Span / int64(max(r.Devices, 1)) }
