package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/samples"
)

// Pool joins several runs of one program into one side of a comparison. Each
// of its amounts is the median of the runs', and remembers their values.
func Pool(name string, runs []*Run) (*Run, error) {
	if len(runs) == 1 {
		return runs[0], nil
	}
	for _, r := range runs {
		if r.Between != runs[0].Between || (r.Devices == 0) != (runs[0].Devices == 0) {
			return nil, fmt.Errorf("%s: %s and %s do not hold the same kind of work, "+
				"so they are not runs of one program",
				name, runs[0].Name, r.Name)
		}
	}
	// The verdict, the advice and the totals are those of the run of middle length.
	byLength := slices.SortedFunc(slices.Values(runs), func(a, b *Run) int {
		return cmp.Or(cmp.Compare(a.clock.whole, b.clock.whole), cmp.Compare(a.Span, b.Span))
	})
	pool := new(*byLength[len(runs)/2])
	pool.Name, pool.repeats = name, runs
	pool.Notes = (&Job{Runs: runs}).Notes()
	if slices.ContainsFunc(runs, func(r *Run) bool { return r.gated != nil }) {
		pool.gated, _ = Pool(name, list(runs, (*Run).forGate))
	}
	for _, r := range runs {
		pool.Complete = pool.Complete && r.Complete
		pool.CutShort = cmp.Or(pool.CutShort, r.CutShort)
		pool.gateRange = pool.gateRange || r.gateRange
		if r.Pace.HidesGC() {
			pool.Pace = r.Pace
		}
	}
	pool.pieces = int(pool.median(func(r *Run) float64 { return float64(r.pieces) }))
	pool.crowding = pool.median(func(r *Run) float64 { return r.crowding })
	pool.Idle = pool.each(func(r *Run) Amount { return r.Idle })
	pool.ShortGaps = pool.each(func(r *Run) Amount { return r.ShortGaps })
	pool.GC = pool.each(func(r *Run) Amount { return r.GC })
	for c := range profile.CauseCount {
		pool.Causes[c] = pool.each(func(r *Run) Amount { return r.Causes[c] })
	}
	pool.Ranges, pool.sites = poolRanges(pool), poolSites(runs)
	return pool, nil
}

// runs returns the runs that r stands for.
func (r *Run) runs() []*Run {
	if r.repeats == nil {
		return []*Run{r}
	}
	return r.repeats
}

func (r *Run) median(of func(*Run) float64) float64 { return samples.Median(list(r.runs(), of)) }

// each returns an amount of r, or the median of its runs' amounts.
func (r *Run) each(of func(*Run) Amount) Amount {
	if r.repeats == nil {
		return of(r)
	}
	amounts := list(r.repeats, of)
	slices.SortFunc(amounts, func(a, b Amount) int { return cmp.Compare(a.Value, b.Value) })
	// The middle run lends its parts, for a comparison with a side that has only one run.
	pooled := amounts[len(amounts)/2]
	pooled.runs = list(amounts, func(a Amount) float64 { return a.Value })
	pooled.Value = samples.Median(pooled.runs)
	pooled.Hidden = samples.Median(list(amounts, func(a Amount) float64 { return a.Hidden }))
	pooled.Known = !slices.ContainsFunc(amounts, func(a Amount) bool { return !a.Known })
	return pooled
}

// poolRanges keeps the names that every run has.
func poolRanges(pool *Run) map[string]Lengths {
	pooled := map[string]Lengths{}
	for name := range pool.repeats[0].Ranges {
		if slices.ContainsFunc(pool.repeats, func(r *Run) bool { return r.Ranges[name].Count == 0 }) {
			continue
		}
		pooled[name] = Lengths{
			Count:     int(pool.median(func(r *Run) float64 { return float64(r.Ranges[name].Count) })),
			P50:       int64(pool.median(func(r *Run) float64 { return float64(r.Ranges[name].P50) })),
			P99:       int64(pool.median(func(r *Run) float64 { return float64(r.Ranges[name].P99) })),
			Mean:      pool.each(func(r *Run) Amount { return r.Ranges[name].Mean }),
			GC:        pool.each(func(r *Run) Amount { return r.Ranges[name].GC }),
			throttled: pool.median(func(r *Run) float64 { return r.Ranges[name].throttled }),
		}
	}
	return pooled
}

// poolSites names the sites of any run. Their amounts come from each run's own table.
func poolSites(runs []*Run) *siteTable {
	pooled := &siteTable{byKey: map[siteKey]Site{}}
	for _, r := range runs {
		if r.sites == nil {
			return nil
		}
		maps.Copy(pooled.byKey, r.sites.byKey)
	}
	return pooled
}

// Principal returns the report that stands for a run of several processes: the one with the most work.
// The first report is that of the process which started the others, so the run lasts as long as it does.
func Principal(processes []*Run) *Run {
	principal := new(*slices.MaxFunc(processes, func(a, b *Run) int { return cmp.Compare(a.pieces, b.pieces) }))
	if whole := processes[0].clock.whole; whole > principal.clock.whole {
		// The reports' clocks differ, so it is unknown how much of the run came before the work.
		principal.clock = clock{whole: whole, working: principal.clock.working}
	}
	principal.beside, principal.shares = processes, nil
	for _, p := range processes {
		principal.shares = append(principal.shares, p.shares...)
	}
	if principal.gated != nil {
		principal.gated = Principal(list(processes, (*Run).forGate))
	}
	return principal
}
