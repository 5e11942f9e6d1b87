package compare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// A rank is one process of a job whose processes meet at every step. The one
// that arrives last waits least, and the time that it lost shows in all the
// others as waiting. The ranks' clocks need not agree, so that is all there is to go by.
const (
	// leastLead is how much longer every other rank must wait, as a share of its time.
	leastLead = 0.05
	// inStep is how much the lengths of the reports may differ, if they are of one job.
	inStep = 0.2
)

// A Job sums up several reports.
type Job struct {
	Runs      []*Run
	Span      int64
	Totals    profile.Split
	Idle      Amount // over all devices
	WaitedFor *Run   // nil unless the reports show that the others wait for it
	Verdict   string
}

// NewJob takes at least two runs.
func NewJob(runs []*Run) *Job {
	j := &Job{Runs: runs}
	var idle float64
	for _, r := range runs {
		j.Span += r.Span
		idle += r.Idle.Value * float64(r.Span)
		j.Totals.Add(&r.Totals)
	}
	j.Idle = Amount{Value: idle / float64(max(j.Span, 1)), Known: j.Span > 0}
	if !j.Idle.Known {
		j.Verdict = fmt.Sprintf("None of the %d reports holds GPU work.", len(runs))
		return j
	}
	idlest := slices.MaxFunc(workers(runs), func(a, b *Run) int { return cmp.Compare(a.Idle.Value, b.Idle.Value) })
	j.Verdict = fmt.Sprintf("Over %d reports, the %s idle for %s of the time, and for %s in %s. %s",
		len(runs), idler(idlest, "s were"), percent(j.Idle), percent(idlest.Idle), idlest.Name, j.findLast())
	return j
}

// findLast looks for the rank that the others wait for, and says what it found.
func (j *Job) findLast() string {
	const none = "The reports do not show one that the others wait for"
	runs := slices.SortedStableFunc(slices.Values(workers(j.Runs)), func(a, b *Run) int { return cmp.Compare(a.peers.all.Value, b.peers.all.Value) })
	if len(runs) == 1 {
		return "The others hold no GPU work."
	}
	last, next, most := runs[0], runs[1], runs[len(runs)-1]
	for _, r := range runs {
		if r.Devices == 0 {
			return fmt.Sprintf("%s: %s holds no GPU work, and may have lost it.", none, r.Name)
		} else if !r.peers.all.Known {
			return fmt.Sprintf("%s: most of the idle time in %s has no known cause.", none, r.Name)
		}
	}
	if most.peers.all.Value < leastLead {
		return none + ": none spends long in collectives or on the network."
	}
	for _, r := range runs {
		if ratio(min(r.length(), last.length()), max(r.length(), last.length())) < 1-inStep {
			return fmt.Sprintf("%s: %s covers %s and %s covers %s, so they did not run in step.", none, r.Name, words.Duration(r.length()), last.Name, words.Duration(last.length()))
		} else if r.peers.inCollectives > 0 && last.peers.inCollectives == 0 {
			return fmt.Sprintf("%s: %s runs collectives, and %s none.", none, r.Name, last.Name)
		}
	}
	for _, r := range runs[1:] {
		if lead := newDelta(last.peers.all, r.peers.all, func(float64) float64 { return leastLead }); lead.Change != Worse {
			return fmt.Sprintf("%s: %s and %s may wait equally long, in collectives or on the network.", none, last.Name, r.Name)
		}
	}
	j.WaitedFor = last
	return fmt.Sprintf("The others wait for %s: they spend at least %s of their time in collectives or on the network, against its %s. %s",
		last.Name, percent(next.peers.all), percent(last.peers.all), whyLate(last, next))
}

// whyLate names what last spends more time on than other does.
func whyLate(last, other *Run) string {
	busy := func(r *Run) float64 { return 1 - r.Idle.Value - r.peers.inCollectives }
	own := func(r *Run, c profile.Cause) float64 { return r.Causes[c].Value - r.peers.idle[c] }
	why, most := "It has more work on its device, or a slower device.", busy(last)-busy(other)
	if extra := last.ShortGaps.Value - other.ShortGaps.Value; extra > most {
		why, most = fmt.Sprintf("It is idle in short gaps for %s of its time.", percent(last.ShortGaps)), extra
	}
	// The collector's time is spread over several causes, which are weighed together.
	if extra := last.GC.Value - other.GC.Value; extra > most {
		why, most = fmt.Sprintf("The garbage collector costs it %s of its time.", percent(last.GC)), extra
	}
	for c := range profile.CauseCount {
		if extra := own(last, c) - own(other, c); extra > most+leastShare/10 {
			why, most = fmt.Sprintf("It is idle for %s of its time with the cause %s.", percentOf(own(last, c)), c), extra
		}
	}
	return why
}

// Notes returns the runs' notes, each once, with the names of those that have it.
func (j *Job) Notes() (notes []string) {
	var order []string
	having := map[string][]string{}
	for _, r := range j.Runs {
		for _, note := range r.Notes {
			if having[note] == nil {
				order = append(order, note)
			}
			having[note] = append(having[note], r.Name)
		}
	}
	for _, note := range order {
		switch names := having[note]; {
		case len(names) >= len(j.Runs):
			notes = append(notes, "All reports: "+note)
		case len(names) > 1:
			notes = append(notes, fmt.Sprintf("%s and %d more: %s", names[0], len(names)-1, note))
		default:
			notes = append(notes, names[0]+": "+note)
		}
	}
	return notes
}

// Focus returns the run to look at first.
func (j *Job) Focus() *Run {
	return cmp.Or(j.WaitedFor, slices.MaxFunc(workers(j.Runs), func(a, b *Run) int { return cmp.Compare(a.ownIdle(), b.ownIdle()) }))
}

func (r *Run) ownIdle() float64 { return r.Idle.Value - (r.peers.all.Value - r.peers.inCollectives) }
