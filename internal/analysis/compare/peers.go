package compare

import (
	"regexp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/event"
)

var (
	// exchange matches the functions in which a goroutine waits for another
	// process, though the runtime sees a channel or a call of C.
	exchange = regexp.MustCompile(`^(net/rpc\.\(\*Client\)|net/http\.\(\*(persistConn|http2ClientConn)\)|google\.golang\.org/grpc)|\._Cfunc_(MPI_|nccl|nvshmem)`)
)

// peerWaits holds the shares of a run in which it waited for other processes.
type peerWaits struct {
	all           Amount
	inCollectives float64                     // the device was busy, with nothing else
	idle          [profile.CauseCount]float64 // the part of each cause
}

func peerWaitsOf(f *analysis.Findings) (w peerWaits) {
	var all profile.Slices
	span, gaps := f.Length(), f.Of(profile.Gap)
	for _, d := range f.Devices {
		w.inCollectives += ratio(d.Collectives.Total(), span)
		all.Add(&d.Collectives)
	}
	for _, s := range gaps.Where(waitsForPeer) {
		w.idle[s.Cause] += ratio(s.Time, span)
		all.Add(&s.Slices)
	}
	// Where a rank waits in collectives, its kernels show that. Otherwise unknown time may be waiting too.
	if w.all = shareOf(&all, span); w.inCollectives == 0 {
		w.all.Hidden, w.all.Known = ratio(gaps.Split().By[profile.Unknown], span), gaps.Split().KnowsGC(span)
	}
	return w
}

func waitsForPeer(at *profile.Sample) bool {
	if at.Cause != profile.Blocked && at.Cause != profile.Native {
		return false
	}
	return at.InPID != 0 || at.Reason == event.ReasonNetwork || slices.ContainsFunc(at.Stack, func(f *event.Frame) bool { return exchange.MatchString(f.Function) })
}
