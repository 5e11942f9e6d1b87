package compare

import (
	"iter"
	"regexp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/summary"
	"github.com/gonvtx/gonvtx/internal/event"
)

var (
	// collective matches the kernels of NCCL and NVSHMEM, which spin until every rank has joined.
	collective = regexp.MustCompile(`(?i)^(void )?(nccl|nvshmem)`)
	// exchange matches the functions in which a goroutine waits for another
	// process, though the runtime sees a channel or a call of C.
	exchange = regexp.MustCompile(`^(net/rpc\.\(\*Client\)|net/http\.\(\*(persistConn|http2ClientConn)\)|google\.golang\.org/grpc)|\._Cfunc_(MPI_|nccl|nvshmem)`)
)

// peerWaits holds the shares of a run in which it waited for other processes.
type peerWaits struct {
	all           Amount
	inCollectives float64                       // the device was busy, with nothing else
	idle          [attribute.CauseCount]float64 // the part of each cause
}

func peerWaitsOf(f *summary.Findings) (w peerWaits) {
	isCollective := make([]bool, len(f.Report.Names))
	for i, name := range f.Report.Names {
		isCollective[i] = collective.MatchString(name)
	}
	var all attribute.Slices
	span := f.Span()
	for _, d := range f.Devices {
		if slices.Contains(isCollective, true) {
			for alone := range collectiveTimes(d.Span, d.EachWork, isCollective) {
				w.inCollectives += ratio(alone.Len(), span)
				for i := attribute.SliceAt(d.Span, alone.Start); i <= attribute.SliceAt(d.Span, alone.End); i++ {
					all[i] += attribute.SliceOf(d.Span, i).Clip(alone).Len()
				}
			}
		}
		for i := range d.Places {
			if t := &d.Places[i]; waitsForPeer(&t.Place, f.Report.Names[t.Reason], d.Process.StackOf(&t.Place)) {
				w.idle[t.Cause] += ratio(t.Time, span)
				all.Add(&t.Slices)
			}
		}
	}
	// Where a rank waits in collectives, its kernels show that. Otherwise unknown time may be waiting too.
	if w.all = shareOf(&all, span); w.inCollectives == 0 {
		w.all.Hidden, w.all.Known = ratio(f.Totals.By[attribute.Unknown], span), summary.KnowsGC(&f.Totals, span)
	}
	return w
}

func waitsForPeer(at *attribute.Place, reason string, stack event.Stack) bool {
	if at.Cause != attribute.Blocked && at.Cause != attribute.Native {
		return false
	}
	return at.In != nil || reason == event.ReasonNetwork || slices.ContainsFunc(stack, func(f *event.Frame) bool { return exchange.MatchString(f.Function) })
}

// collectiveTimes yields the times in span when a device ran collectives and no other work.
func collectiveTimes(span interval.Span, work iter.Seq[*model.Work], isCollective []bool) iter.Seq[interval.Span] {
	return func(yield func(interval.Span) bool) {
		at, collectivesEnd, othersEnd := span.Start, span.Start, span.Start
		advance := func(to int64) bool {
			alone := interval.Span{Start: max(at, othersEnd), End: min(to, collectivesEnd)}
			at = max(at, to)
			return alone.End <= alone.Start || yield(alone)
		}
		for w := range work {
			if !advance(w.Start) {
				return
			} else if isCollective[w.Name] {
				collectivesEnd = max(collectivesEnd, w.End)
			} else {
				othersEnd = max(othersEnd, w.End)
			}
		}
		advance(span.End)
	}
}
