package summary

import (
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
)

// leastRequests is the fewest ranges of one name that look like a server's requests.
const leastRequests = 10

// handlers lists the functions with which servers start the goroutines that handle requests.
var handlers = []string{
	"net/http.(*conn).serve",
	"net/http.(*http2serverConn).runHandler",
	"golang.org/x/net/http2.(*serverConn).runHandler",
	"net/rpc.(*service).call",
	"google.golang.org/grpc.(*Server).",
	"github.com/valyala/fasthttp.(*workerPool).",
}

// isServed reports whether a server's handlers start the ranges.
func isServed(r *attribute.RangeTotal) bool {
	return r.Count >= leastRequests && slices.ContainsFunc(r.Slowest, func(one attribute.Instance) bool {
		return isHandler(one.Process.GoroutineName(one.Goroutine))
	})
}

func isHandler(goroutine string) bool {
	return slices.ContainsFunc(handlers, func(prefix string) bool { return strings.HasPrefix(goroutine, prefix) })
}

// isAsked reports whether the user named the ranges that stand for work.
func (f *Findings) isAsked() bool {
	return f.Options.Between != "" && f.Options.Between != DefaultBetween
}

// chooseRequest returns the ranges whose inside is worth a verdict of its own, or nil.
func (f *Findings) chooseRequest() (chosen *attribute.RangeTotal) {
	for _, r := range f.Ranges { // longest first
		gc := r.Causes.GC()
		switch {
		case !KnowsGC(&r.Causes, r.CPU):
		case f.isAsked():
			if r.Name == f.Options.Between {
				return r
			}
		case r.Name == f.Options.Between && f.isDelayedInside(r), r.Name != f.Options.Between && isServed(r):
			return r
		// Gaps do not show what the collector costs inside a range.
		case len(f.Devices) > 0 && (r.Count < leastRequests || 20*gc < r.CPU || gc < 2*f.Totals.GC()):
		case chosen == nil || r.Count >= leastRequests && (chosen.Count < leastRequests || gc > chosen.Causes.GC()):
			chosen = r
		}
	}
	return chosen
}

// isDelayedInside reports whether ranges that stand for a GPU's work lose much time within.
// A goroutine that waits for a CPU after its call has ended would have left a real GPU idle.
func (f *Findings) isDelayedInside(r *attribute.RangeTotal) bool {
	lost := delayIn(&r.Causes)
	return len(f.Devices) > 0 && ratio(lost, r.CPU) >= worthNaming && ratio(lost, f.Steady.IdleTime()) >= 0.5
}

func (f *Findings) findRequest() {
	f.Request = f.chooseRequest()
	if f.Request == nil {
		return
	}
	sites := f.newSiteSums()
	for _, p := range f.Processes {
		sites.add(p, p.PlacesIn(f.Request.Name))
	}
	f.RequestSites = sites.sorted()
}

// AboutRequest reports whether the findings are about the time inside Request
// more than about gaps: there is no GPU, or the gaps are only those between requests.
func (f *Findings) AboutRequest() bool {
	switch {
	case f.Request == nil:
		return false
	case len(f.Devices) == 0 || f.isAsked() && isServed(f.Request):
		return true
	case f.isWorkRange():
		return delayIn(&f.Request.Causes) > f.Steady.IdleTime()
	}
	// Between the requests of a server of any other kind, the program mostly waits. Between the steps of a loop, it works.
	gc, betweenRanges := f.Request.Causes.GC(), f.Totals.Idle()-f.Totals.By[attribute.Blocked]
	return f.Options.Between != "" && gc > betweenRanges && ratio(gc, f.Request.CPU) >= worthFixing
}

// findGPU analyses the report once more, if ranges have taken the place of work that it has.
func (f *Findings) findGPU() {
	if !f.isAsked() {
		return
	}
	options := f.Options
	options.Between = ""
	if !hasWork(f.Report) {
		options.Between = DefaultBetween
		if !slices.ContainsFunc(f.Ranges, func(r *attribute.RangeTotal) bool { return r.Name == DefaultBetween }) {
			return
		}
	}
	if gpu := analyze(f.Report, options); len(gpu.Devices) > 0 {
		f.GPU = gpu
	}
}
