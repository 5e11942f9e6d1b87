// Package ranks answers one question about the reports of one job: which of them do the others wait for?
//
// A rank is one process of a job whose processes meet at every step. The one that arrives last
// waits least, and the time that it lost shows in all the others as waiting. The ranks' clocks
// need not agree, so that is all there is to go by.
//
// A rank is waiting while its GPU runs only collectives, or is idle in a wait for another process. [Of] names the
// rank that waits least only if every other waits clearly more, and the reports are about equally long. Otherwise
// its verdict says which test failed. output.go formats the [Job].
package ranks

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/runs"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

const (
	// leastLead is how much longer every other rank must wait, as a share of its time. Equal ranks differ by a few points.
	leastLead = 0.05
	// inStep is how much the lengths of the reports may differ, if they are of one job. Each has its own start and end.
	inStep = 0.2
	// sameShare is too little to prefer one cause to the collector's causes together.
	sameShare = 0.001
)

// A Job sums up several reports.
type Job struct {
	Reports   runs.Run
	WaitedFor *runs.Report // nil unless the reports show that the others wait for it
	Verdict   string
}

// Of takes at least one report.
func Of(reports runs.Run) *Job {
	j := &Job{Reports: reports}
	idle, ok := j.idleShare()
	if !ok {
		j.Verdict = fmt.Sprintf("None of the %d reports holds GPU work.", len(reports))
		return j
	}
	idlest := slices.MaxFunc(reports.Workers(), by((*runs.Report).IdleShare))
	j.Verdict = fmt.Sprintf("Over %d reports, the %ss were idle for %s of the time, and for %s in %s. %s",
		len(reports), idlest.Idler(), runs.Percent(idle), runs.Percent(idlest.IdleShare()), idlest.Name, j.findLast())
	return j
}

func by(figure func(*runs.Report) float64) func(a, b *runs.Report) int {
	return func(a, b *runs.Report) int { return cmp.Compare(figure(a), figure(b)) }
}

func (j *Job) idleShare() (share float64, ok bool) {
	var idle, length float64
	for _, r := range j.Reports {
		idle += r.IdleShare() * float64(r.Length())
		length += float64(r.Length())
	}
	return idle / max(length, 1), length > 0
}

// exchange matches the functions in which a goroutine waits for another
// process, though the runtime sees a channel or a call of C.
var exchange = regexp.MustCompile(`^(net/rpc\.\(\*Client\)|net/http\.\(\*(persistConn|http2ClientConn)\)|google\.golang\.org/grpc)|\._Cfunc_(MPI_|nccl|nvshmem)`)

func isForPeer(s *profile.Sample) bool {
	isExchange := func(f *event.Frame) bool { return exchange.MatchString(f.Function) }
	isWait := s.Cause == profile.Blocked || s.Cause == profile.Native
	return isWait && (s.InPID != 0 || s.Reason == event.ReasonNetwork || slices.ContainsFunc(s.Stack, isExchange))
}

// The functions below return shares of a report's time.

func shareOf(r *runs.Report, samples profile.Samples) float64 {
	return profile.Ratio(samples.Time(), r.Length())
}

func inCollectives(r *runs.Report) float64 {
	var ns int64
	for _, d := range r.Devices {
		ns += d.Collectives.Total()
	}
	return profile.Ratio(ns, r.Length())
}

func waiting(r *runs.Report) float64 {
	return inCollectives(r) + shareOf(r, r.Of(profile.Gap).Where(isForPeer))
}

func ownIdle(r *runs.Report) float64 {
	return r.IdleShare() - shareOf(r, r.Of(profile.Gap).Where(isForPeer))
}

// mayBeWaiting is the time of unknown cause. Where a rank waits in collectives, its kernels show all of that.
func mayBeWaiting(r *runs.Report) float64 {
	if inCollectives(r) > 0 {
		return 0
	}
	return shareOf(r, r.Of(profile.Gap).Where(profile.Because(profile.Unknown)))
}

func knowsWaiting(r *runs.Report) bool {
	return inCollectives(r) > 0 || r.Of(profile.Gap).Split().KnowsGC(r.Length())
}

// usualWaiting leaves out the longest wait, such as that for the other ranks to start.
func usualWaiting(r *runs.Report) float64 {
	var longest int64
	for _, gap := range r.Worst {
		longest = max(longest, gap.Samples.Where(isForPeer).Time())
	}
	return waiting(r) - profile.Ratio(longest, r.Length())
}

// findLast looks for the rank that the others wait for, and says what it found.
func (j *Job) findLast() string {
	const none = "The reports do not show one that the others wait for"
	all := slices.SortedStableFunc(slices.Values(j.Reports.Workers()), by(waiting))
	if len(all) == 1 {
		return "The others hold no GPU work."
	}
	last, next, most := all[0], all[1], all[len(all)-1]
	for _, r := range all {
		if !r.HasDevice() {
			return fmt.Sprintf("%s: %s holds no GPU work, and may have lost it.", none, r.Name)
		} else if !knowsWaiting(r) {
			return fmt.Sprintf("%s: most of the idle time in %s has no known cause.", none, r.Name)
		}
	}
	if waiting(most) < leastLead {
		return none + ": none spends long in collectives or on the network."
	}
	for _, r := range all {
		if a, b := r.DeviceLength(), last.DeviceLength(); profile.Ratio(min(a, b), max(a, b)) < 1-inStep {
			return fmt.Sprintf("%s: %s covers %s and %s covers %s, so they did not run in step.",
				none, r.Name, words.Duration(a), last.Name, words.Duration(b))
		} else if inCollectives(r) > 0 && inCollectives(last) == 0 {
			return fmt.Sprintf("%s: %s runs collectives, and %s none.", none, r.Name, last.Name)
		}
	}
	for _, r := range all[1:] {
		if usualWaiting(r)-waiting(last)-mayBeWaiting(last) <= leastLead {
			return fmt.Sprintf("%s: %s and %s may wait equally long, in collectives or on the network.", none, last.Name, r.Name)
		}
	}
	j.WaitedFor = last
	return fmt.Sprintf("The others wait for %s: they spend at least %s of their time in collectives or on the network, against its %s. %s",
		last.Name, runs.Percent(waiting(next)), runs.Percent(waiting(last)), whyLate(last, next))
}

// whyLate names what last spends more time on than other does.
func whyLate(last, other *runs.Report) string {
	busy := func(r *runs.Report) float64 { return 1 - r.IdleShare() - inCollectives(r) }
	why, most := "It has more work on its device, or a slower device.", busy(last)-busy(other)
	consider := func(kind profile.Kind, match func(*profile.Sample) bool, sentence string) {
		share := func(r *runs.Report) float64 { return shareOf(r, r.Of(kind).Without(isForPeer).Where(match)) }
		if extra := share(last) - share(other); extra > most+sameShare {
			why, most = fmt.Sprintf(sentence, runs.Percent(share(last))), extra
		}
	}
	consider(profile.ShortGap, (*profile.Sample).IsIdle, "It is idle in short gaps for %s of its time.")
	// The collector's time is spread over several causes, which are weighed together.
	consider(profile.Gap, func(s *profile.Sample) bool { return s.IsGC }, "The garbage collector costs it %s of its time.")
	for c := range profile.CauseCount {
		consider(profile.Gap, profile.Because(c), "It is idle for %s of its time with the cause "+c.String()+".")
	}
	return why
}
