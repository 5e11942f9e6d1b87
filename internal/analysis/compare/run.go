// Package compare sets reports side by side: two runs of a program, before and
// after a change, or the ranks of one job. It also holds them against a budget.
package compare

import (
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/summary"
)

// A Run is the little that is kept of a report, so that only one is ever in memory.
type Run struct {
	Name            string
	Source, Verdict string
	Complete        bool
	CutShort        string // why the end of the run is missing; empty if it is not
	Pace            summary.Pace
	Notes, Advice   []string
	Between         string // the ranges that stand for work, if any do
	// Request is the range that the findings are about more than gaps, as a server's are.
	Request string
	Devices int
	Span    int64 // of all its devices together
	Totals  attribute.Split

	// These are shares of Span, but for GC, which is that of the worst device.
	Idle, ShortGaps, GC Amount
	Causes              [attribute.CauseCount]Amount
	Ranges              map[string]Lengths

	sites     *siteTable // nil if the report has no stacks
	peers     peerWaits
	gateRange bool    // the budget holds inside the ranges named Between too
	pieces    int     // of work
	crowding  float64 // the part of the time that it had work for a CPU and was kept off it
	// bystander means that it is whole and never asked a GPU for anything, like a process that only starts the others.
	bystander bool
}

// NewRun keeps nothing that refers to f.
func NewRun(name string, f *summary.Findings) *Run {
	r := &Run{
		Name: name, Source: f.Source, Verdict: f.Verdict, Complete: f.Complete, Notes: f.Notes, Between: f.Options.Between,
		Devices: len(f.Devices), Span: f.Span(), Totals: f.Totals, Ranges: lengthsOf(f), sites: sitesOf(f), peers: peerWaitsOf(f),
	}
	r.CutShort, r.Pace = f.CutShort(), f.Pace
	for _, advice := range f.Advice {
		r.Advice = append(r.Advice, advice.String())
	}
	if f.AboutRequest() && (r.Devices == 0 || f.Request.Name == r.Between) {
		r.Request = f.Request.Name
	}
	r.gateRange = f.Request != nil && f.Request.Name == r.Between && r.Devices > 0
	r.bystander = r.Devices == 0 && r.Complete && !slices.ContainsFunc(f.Report.Processes, func(p *model.Process) bool { return p.Calls.Len()+p.Work.Len() > 0 })

	seen := f.Totals
	for _, t := range f.Ranges {
		seen.Add(&t.Causes)
	}
	if throttled := seen.By[attribute.Throttled]; ratio(throttled, seen.Total()) > leastShare {
		r.crowding = ratio(throttled, throttled+seen.By[attribute.Running]+seen.By[attribute.Native])
	}

	var short attribute.Slices
	var causes [attribute.CauseCount]attribute.Slices
	var worst *attribute.Device
	for _, d := range f.Devices {
		short.Add(&d.ShortSlices)
		r.pieces += d.WorkCount
		for i := range d.Slices {
			for c, ns := range &d.Slices[i].By {
				causes[c][i] += ns
			}
		}
		if worst == nil || d.GCShare() > worst.GCShare() {
			worst = d
		}
	}
	idle, known := short, summary.KnowsGC(&f.Totals, r.Span)
	for c := range attribute.CauseCount {
		if c.IsIdle() {
			idle.Add(&causes[c])
		}
		if r.Causes[c] = shareOf(&causes[c], r.Span); c != attribute.Unknown {
			r.Causes[c].Hidden = ratio(f.Totals.By[attribute.Unknown], r.Span)
			r.Causes[c].Known = known || f.Totals.By[c] > 0
		}
	}
	r.Idle, r.ShortGaps = shareOf(&idle, r.Span), shareOf(&short, r.Span)
	idleTime, span, _ := f.Idle() // in which a GPU that processes share counts once
	r.Idle.Value = ratio(idleTime, span)
	if worst != nil {
		var gc attribute.Slices
		for i := range worst.Slices {
			gc[i] = worst.Slices[i].GC()
		}
		least, most := f.GCShareBounds()
		r.GC = shareOf(&gc, worst.Length())
		r.GC.Value, r.GC.Hidden, r.GC.Known = least, most-least, known && summary.KnowsGC(&worst.Totals, worst.Length())
	}
	return r
}

func ratio(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

// length returns the time of its average device.
func (r *Run) length() int64 { return r.Span / int64(max(r.Devices, 1)) }

// pieceLength returns the device's busy time for each piece of work, in nanoseconds.
func (r *Run) pieceLength() float64 { return (1 - r.Idle.Value) * ratio(r.Span, int64(r.pieces)) }

// workers leaves out the bystanders, unless there is nobody else.
func workers(runs []*Run) []*Run {
	if rest := slices.DeleteFunc(slices.Clone(runs), func(r *Run) bool { return r.bystander }); len(rest) > 0 {
		return rest
	}
	return runs
}
