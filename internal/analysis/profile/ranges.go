package profile

import "github.com/gonvtx/gonvtx/internal/analysis/model/interval"

// LeastRequests is the fewest ranges of one name that look like a server's requests.
const LeastRequests = 10

// A Range sums the program's ranges of one name.
type Range struct {
	Name     string
	Count    int
	CPU      int64 // from their starts to their ends
	GPU      int64 // the durations of the work launched inside them
	Launches int
	// Causes splits CPU by what held up the goroutine that started each.
	Causes   Split
	P50, P99 int64
	// Tail is Causes for the TailCount instances that took P99 or longer.
	Tail      Split
	TailCount int
	Slowest   []Instance // longest first
	IsServed  bool       // a server's handlers start them
}

// An Instance is one range.
type Instance struct {
	interval.Span
	PID       uint32
	Goroutine uint64
}

// Excess returns what made the slowest instances slow: the cause of which each
// had the most beyond what the others had, and how much more that was.
func (r *Range) Excess() (top Cause, most int64) {
	for c := range CauseCount {
		usual := (r.Causes.By[c] - r.Tail.By[c]) / int64(max(r.Count-r.TailCount, 1))
		if more := r.Tail.By[c]/int64(max(r.TailCount, 1)) - usual; more > most {
			top, most = c, more
		}
	}
	return top, most
}

// Range returns the ranges of one name, or nil.
func (p *Profile) Range(name string) *Range {
	for _, r := range p.Ranges {
		if r.Name == name && name != "" {
			return r
		}
	}
	return nil
}

// IsAsked reports whether the user named the ranges that stand for work.
func (p *Profile) IsAsked() bool { return p.Between != "" && p.Between != DefaultBetween }

// MayBeWork reports whether a sample is a sleep that could stand for a GPU's work. With no GPU, that is the
// usual stand-in, and only the name of its range tells. A server's handlers need none.
func (p *Profile) MayBeWork(s *Sample) bool {
	if s.Outside != OnTimer || len(p.Devices) > 0 {
		return false
	}
	r := p.Range(p.Focus)
	return r != nil && !r.IsServed
}

// FocusIsWork reports whether Focus names the ranges that stand for a GPU's work.
// Those are meant to run, so only their delays are lost time.
func (p *Profile) FocusIsWork() bool {
	return len(p.Devices) > 0 && p.Focus == DefaultBetween && p.Between == DefaultBetween
}

// IsDelay reports whether the runtime held up a goroutine that could run.
func (s *Sample) IsDelay() bool { return s.IsGC || s.Cause == Runnable || s.Cause == STW }

// Delay returns the time of the causes that Sample.IsDelay accepts.
func (s *Split) Delay() int64 { return s.GC() - s.GCPauses + s.By[Runnable] + s.By[STW] }
