package attribute

import (
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A peer is another process that one may have waited for.
type peer struct {
	*Process
	ahead int64 // what to add to a time to have it on the peer's clock
}

// introduce tells each process of the others that have CPU samples.
func introduce(processes []*Process, beside []*model.Report) {
	if len(processes) == 0 {
		return
	}
	var all []peer
	for _, p := range processes {
		all = append(all, peer{Process: p})
	}
	origin := processes[0].report.Origin
	for _, r := range beside {
		for _, raw := range r.Processes {
			if !origin.IsZero() && !r.Origin.IsZero() && raw.Samples.Len() > 0 {
				all = append(all, peer{newProcess(r, raw, Options{Window: interval.Always}), int64(origin.Sub(r.Origin))})
			}
		}
	}
	for _, p := range processes {
		for _, other := range all {
			if other.Process != p && other.hasSamples {
				p.peers = append(p.peers, other)
			}
		}
	}
}

func (p *Process) mayBeForPeer(wait *model.Loss) bool {
	reason := p.report.Names[wait.Reason]
	return reason == event.ReasonNetwork || reason == event.ReasonSyscall
}
