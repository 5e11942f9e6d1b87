package summary

import (
	"fmt"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A culprit is the time of one function, whatever its lines and causes.
type culprit struct {
	*Site        // the largest of its lines and causes
	sites []Site // largest first
	time  int64
}

// culpritsOf sums by function the sites that match, largest first.
func culpritsOf(sites []Site, match func(*Site) bool) []*culprit {
	type key struct {
		function string
		cause    attribute.Cause // keeps apart the sites that have no function
	}
	var sums ranking[key, *culprit]
	for i := range sites {
		s := &sites[i]
		if !match(s) {
			continue
		}
		k := key{function: s.Function()}
		if s.Frame == nil {
			k.cause = s.Cause
		}
		c := *sums.at(k, new(culprit))
		c.sites = append(c.sites, *s)
		c.time += s.Time
	}
	for _, c := range sums.list {
		c.Site = &ByFunction(c.sites)[0]
	}
	return sums.largestFirst(func(c *culprit) int64 { return c.time })
}

// together returns culprits, which are largest first, as one. With none, its time is 0.
func together(culprits []*culprit) *culprit {
	all := &culprit{Site: new(Site)}
	for i, c := range culprits {
		if i == 0 {
			all.Site = c.Site
		}
		all.sites = append(all.sites, c.sites...)
		all.time += c.time
	}
	return all
}

// culpritAt returns a culprit that is only a place, with no time.
func culpritAt(at Location) *culprit { return &culprit{Site: &Site{SiteKey: SiteKey{Location: at}}} }

func (c *culprit) timeOf(match func(*Site) bool) (total int64) {
	for i := range c.sites {
		if match(&c.sites[i]) {
			total += c.sites[i].Time
		}
	}
	return total
}

func (c *culprit) timeInside(function string) (total int64) {
	for i := range c.sites {
		total += c.sites[i].timeInside(function)
	}
	return total
}

// nearlyAll is the part of a figure that a line or a function must have to be named for all of it.
const nearlyAll = 0.9

// name gives the function and its line, and says so if the culprit's time is not all there.
func (c *culprit) name() string {
	if c == nil || c.Frame == nil {
		return "your code"
	}
	if c.Basis == attribute.Between {
		return "the code " + c.Where()
	}
	if c.Frame.IsGenerated() {
		return c.Frame.String()
	}
	atLine := c.timeOf(func(s *Site) bool { return s.Frame == c.Frame })
	inFunction := c.timeOf(func(s *Site) bool { return s.Function() == c.Function() })
	position := c.Frame.Position()
	if float64(atLine) < nearlyAll*float64(inFunction) {
		position = "most at " + position
	}
	if c.Caller != nil {
		position += ", called by " + c.Caller.ShortFunction()
	}
	return fmt.Sprintf("%s (%s)", c.Frame.ShortFunction(), position)
}

// waits says how often and how long the culprit waited for the world outside.
func (c *culprit) waits() attribute.Waits {
	var all attribute.Waits
	for i := range c.sites {
		all.Add(c.sites[i].Waits)
	}
	return all
}

func meanWait(w attribute.Waits) int64 { return w.WaitTime / max(w.WaitCount, 1) }

// howOften completes "it waited".
func howOften(w attribute.Waits) string {
	switch w.WaitCount {
	case 0:
		return "again and again"
	case 1:
		return "once, for " + words.Duration(w.WaitTime)
	}
	return fmt.Sprintf("%s times, for %s each", words.Number(w.WaitCount), words.Duration(meanWait(w)))
}

// doing says what the site's code did, as a predicate such as "was running Go code in gzip.Write".
func (s *Site) doing() string { return s.doingIn(" in ") }

// doingIn is doing with other words before the callee.
func (s *Site) doingIn(in string) string {
	var callee, reason string
	if s.Callee != "" {
		callee = in + ShortName(s.Callee)
	}
	if s.Reason != "" && s.Reason != event.ReasonMixed {
		reason = " (" + s.Reason + ")"
	}
	switch {
	case s.InPID != 0:
		return fmt.Sprintf("was running%s in process %d, for which this one waited (inferred)", callee, s.InPID)
	case s.IsHeldUp && s.Cause == attribute.STW:
		return "kept a stop-the-world pause waiting"
	case s.IsHeldUp:
		return "kept the garbage collector waiting"
	case s.IsBehind(ByCPU) && s.Cause == attribute.RunnableGC:
		return "kept the CPUs busy that the GC had left"
	case s.IsBehind(ByCPU):
		return "kept the CPUs busy, so that other goroutines waited for one"
	case s.Outside == OnTimer:
		return "waited for a timer " + howOften(s.Waits)
	case s.Outside != "":
		return "waited for " + s.Outside.Words() + callee + " " + howOften(s.Waits)
	case s.IsBrokenOff && s.wakerText() != "" && len(s.Via) == 0:
		return "waited for " + s.wakerText() + reason
	case s.Cause == attribute.Blocked:
		return "was blocked" + reason
	case s.Cause == attribute.STW && s.Frame != nil:
		return "stopped the world" + reason
	case s.Cause == attribute.Finalizer && s.Frame != nil:
		return "ran in a finalizer or cleanup, for which the program waited"
	case s.Cause == attribute.CUDAAPI && s.Reason != "":
		return "was in the CUDA call " + s.Reason
	case s.Cause == attribute.Queued && s.Class == model.HostFunctionCall:
		return "launched work that waited behind host functions"
	case s.Cause == attribute.Queued:
		return "launched work that waited in its stream" + reason
	}
	return s.Cause.Meaning() + callee
}

// chain says how the launcher came to wait for the culprit, or nothing if no one on the chain has a name.
func (c *culprit) chain() string {
	if c.Frame == nil && c.Goroutine == "" {
		return ""
	}
	return c.ChainText()
}

// story says what the culprit did, as a clause. It names a second cause if that is large too.
func (c *culprit) story() string {
	who := c.name()
	switch {
	case c.Frame != nil:
	case c.Goroutine != "":
		who = "the goroutine " + ShortName(c.Goroutine)
	case len(c.Via) > 0:
		who = "a goroutine that feeds the launcher"
	default:
		who = "the goroutine that launches"
	}
	if c.IsBehind(ByLock) {
		who += " held a lock while it"
	}
	main, in := *c.Site, " in "
	// A callee with only a part of the time would be taken for all of it.
	switch inCallee := ratio(c.timeOf(func(s *Site) bool { return s.Callee == c.Callee }), c.time); {
	case inCallee < 0.5:
		main.Callee = ""
	case inCallee < nearlyAll && c.Outside == "":
		in = ", mostly in "
	}
	text := who + " " + main.doingIn(in)
	for _, other := range ByFunction(c.sites) {
		if other.Cause != c.Cause && ratio(other.Time, c.time) >= noticeable {
			other.Callee = ""
			return text + ", and also " + other.doing()
		}
	}
	return text
}
