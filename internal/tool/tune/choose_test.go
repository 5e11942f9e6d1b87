package tune

import (
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/advice"
)

func TestChoose(t *testing.T) {
	const mib = 1 << 20
	for name, c := range map[string]struct {
		seen            observation
		peak, maxMemory uint64
		want            string
	}{
		"no cycles": {
			observation{gcPercent: 100, maxProcs: 16, cpus: 16}, 10, 1000,
			"GOMAXPROCS=8, GOMAXPROCS=2",
		},
		"a small heap": {
			observation{gcPercent: 100, maxProcs: 1, cpus: 1, collects: true, live: mib}, 10, 1000,
			"GOGC=400, GOGC=1600, GOGC=200, GOGC=800, GOGC=6400",
		},
		"no step beyond all that is allocated": {
			observation{gcPercent: 100, maxProcs: 1, cpus: 1, collects: true, live: mib, allocated: 12 * mib}, 10, 1000,
			"GOGC=400, GOGC=200",
		},
		"the last step is capped, and C's 100 MiB count": {
			observation{gcPercent: 100, maxProcs: 1, cpus: 1, collects: true, live: 100 * mib}, 300, 1000,
			"GOGC=400, GOGC=200, GOGC=800 GOMEMLIMIT=810MiB",
		},
		"a limit that binds": {
			observation{gcPercent: 100, memoryLimit: 110 * mib, maxProcs: 1, cpus: 1, collects: true, live: 100 * mib},
			110, 400,
			"GOGC=400 GOMEMLIMIT=360MiB, GOMEMLIMIT=250MiB, GOGC=200 GOMEMLIMIT=360MiB",
		},
		"only a limit": {
			observation{gcPercent: -1, memoryLimit: 100 * mib, maxProcs: 1, cpus: 1, collects: true}, 100, 400,
			"GOMEMLIMIT=360MiB, GOMEMLIMIT=200MiB",
		},
		"no memory to trade, and CPUs to spare": {
			observation{gcPercent: 100, maxProcs: 2, cpus: 8, collects: true, live: 100 * mib}, 210, 220,
			"GOMAXPROCS=8, GOMAXPROCS=1",
		},
		"waits for a P, and the report's advice": {
			observation{
				gcPercent: 100, maxProcs: 2, cpus: 2, waitsForCPU: true,
				advised: []*advice.Remedy{{Env: gcPercent(300)}, {Env: maxProcs(3)}},
			},
			10, 1000, "GOGC=300, GOMAXPROCS=4, GOMAXPROCS=1, GOMAXPROCS=3",
		},
	} {
		var names []string
		p := choose(&c.seen, c.peak*mib, c.maxMemory*mib)
		if p.advised != nil {
			names = append(names, p.advised.String())
		}
		for _, s := range append(p.heap, p.procs...) {
			names = append(names, s.String())
		}
		if got := strings.Join(names, ", "); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}
