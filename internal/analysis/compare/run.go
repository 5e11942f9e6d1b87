// Package compare sets reports side by side: two runs of a program, before and
// after a change, or the ranks of one job.
package compare

import (
	"regexp"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/summary"
)

// A Run is the little that is kept of a report, so that only one is ever in memory.
type Run struct {
	Name            string
	Source, Verdict string
	Complete        bool
	Notes, Advice   []string
	Between         string // the ranges that stand for work, if any do
	Devices         int
	Span            int64 // of all its devices together
	Totals          attribute.Split

	// These are shares of Span, but for GC, which is that of the worst device.
	Idle, ShortGaps, GC Amount
	Causes              [attribute.CauseCount]Amount
	Sites               map[siteKey]Site // nil if the report has no stacks
	Ranges              map[string]Lengths

	siteless [attribute.CauseCount]float64 // the share of each cause that has no site
	peers    peerWaits
}

// A Site is a function in which one cause kept the device idle.
type Site struct {
	Function, File string
	Line           int // that lost most
	Cause          attribute.Cause
	Share          Amount
}

// A siteKey leaves out what an edit shifts: the file, the line, and the numbers
// that the compiler gives to closures.
type siteKey struct {
	function string
	cause    attribute.Cause
}

var closureNumber = regexp.MustCompile(`(\.func|\.gowrap|\.deferwrap|-range)\d+(\.\d+)*`)

func keyOf(function string, cause attribute.Cause) siteKey {
	return siteKey{closureNumber.ReplaceAllString(function, "$1"), cause}
}

// NewRun keeps nothing that refers to f.
func NewRun(name string, f *summary.Findings) *Run {
	r := &Run{
		Name: name, Source: f.Source, Verdict: f.Verdict, Complete: f.Complete, Notes: f.Notes,
		Between: f.Options.Between, Devices: len(f.Devices), Span: f.Span(), Totals: f.Totals, Ranges: lengthsOf(f),
	}
	for _, advice := range f.Advice {
		r.Advice = append(r.Advice, advice.String())
	}
	isCollective := make([]bool, len(f.Report.Names))
	for i, name := range f.Report.Names {
		isCollective[i] = collective.MatchString(name)
	}
	var idle, short, collectives series
	var causes [attribute.CauseCount]series
	for _, d := range f.Devices {
		for gap := range idleTimes(d) {
			if idle.add(d.Span, gap, gap.Len()); gap.Len() < int64(f.Options.MinGap) {
				short.add(d.Span, gap, gap.Len())
			}
		}
		for alone := range collectiveTimes(d, isCollective) {
			collectives.add(d.Span, alone, alone.Len())
		}
		var gc series
		for gap := range d.Gaps {
			gc.add(d.Span, gap.Span, gap.GC())
			for c, ns := range gap.By {
				if ns > 0 {
					causes[c].add(d.Span, gap.Span, ns)
				}
			}
		}
		r.addGC(gc.share(d.Span.Len()), d.GCShare(), d.GCShare()+float64(d.Totals.By[attribute.Unknown])/float64(max(d.Span.Len(), 1)))
	}
	r.peers.all = collectives.share(r.Span)
	r.peers.inCollectives = r.peers.all.Value
	r.Idle, r.ShortGaps = idle.share(r.Span), short.share(r.Span)
	for c := range attribute.CauseCount {
		r.Causes[c] = causes[c].share(r.Span)
	}
	for c := range attribute.CauseCount {
		if c != attribute.Unknown {
			r.Causes[c].Hidden = r.Causes[attribute.Unknown].Value
			r.Causes[c].Known = r.Causes[c].Known && (r.Source == "trace" || r.Totals.By[c] > 0 || r.Totals.By[attribute.Unknown] == 0)
		}
	}
	return r
}

// addGC takes in a device, whose GC share lies between least and most.
func (r *Run) addGC(spread Amount, least, most float64) {
	most = max(most, r.GC.Value+r.GC.Hidden)
	if least >= r.GC.Value {
		r.GC, r.GC.Value = spread, least
	}
	r.GC.Hidden = most - r.GC.Value
	r.GC.Known = r.Source == "trace" || most == r.GC.Value || r.GC.Value > 0
}

// idleTimes yields the times when d ran nothing, however short.
func idleTimes(d *attribute.Device) func(yield func(interval.Span) bool) {
	return func(yield func(interval.Span) bool) {
		end := d.Span.Start
		for _, w := range d.Work {
			if w.Start > end && !yield(interval.Span{Start: end, End: w.Start}) {
				return
			}
			end = max(end, w.End)
		}
	}
}
