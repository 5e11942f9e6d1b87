package attribute

import (
	"math"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// barriers remembers the calls that made streams wait.
type barriers struct {
	hasStreams bool
	byStream   map[uint32]call
	// byThread has those whose stream the report does not give, as for a host function.
	byThread   map[actor]call
	lastLaunch map[uint32]int64 // on each stream
}

func newBarriers(hasStreams bool) barriers {
	return barriers{hasStreams, map[uint32]call{}, map[actor]call{}, map[uint32]int64{}}
}

// threadOf returns one thread for all calls if there is one stream, since any barrier is then on it.
func (b *barriers) threadOf(c *call) actor {
	if !b.hasStreams {
		return 0
	}
	return c.thread
}

func (b *barriers) add(c *call, stream uint32) {
	if stream != 0 {
		b.byStream[stream] = *c
		return
	}
	b.byThread[b.threadOf(c)] = *c
}

// before returns the barrier that a launch's work is queued behind, or the zero callSite.
func (b *barriers) before(launch *call, stream uint32) (site callSite) {
	if len(b.byStream)+len(b.byThread) == 0 { // and any that comes will be later than this launch
		return site
	}
	since, hasLaunched := b.lastLaunch[stream]
	b.lastLaunch[stream] = launch.Start
	if !hasLaunched {
		since = math.MinInt64
	}
	if c, ok := b.byStream[stream]; ok && c.Start >= since {
		return c.callSite
	}
	if c, ok := b.byThread[b.threadOf(launch)]; ok && c.Start >= since {
		site = c.callSite
		if b.hasStreams {
			site.basis = profile.Inferred
		}
	}
	return site
}
