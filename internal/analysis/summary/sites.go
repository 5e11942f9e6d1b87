package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A Site is the time that one cause took at one line of the culprit's.
type Site struct {
	SiteKey
	Via    []Step // the waits from the launcher to the culprit
	Time   int64
	Slices attribute.Slices // of its device's time
	attribute.Waits
	// Stacks is the time of each of the culprit's whole stacks, which show what the runtime did under the line.
	Stacks []StackTime

	call event.Stack // see StackTime
}

// A StackTime is the time of one stack of one process.
type StackTime struct {
	Process *attribute.Process
	ID      model.StackID
	Time    int64

	// call is set if the stack is of a standard package's own goroutine. It is the call for which that one worked.
	call event.Stack
}

// A SiteKey is what sets a Site apart.
type SiteKey struct {
	Location
	Callee    string // the function under the line that tells what went on there; see calleeFinder
	Cause     attribute.Cause
	IsGC      bool
	Basis     attribute.Basis
	Reason    string          // of a wait or a pause, or a CUDA call's name
	Class     model.CallClass // of that call
	Outside   Outside
	Goroutine string // the function that the culprit was started with
	// Waker is the same for the goroutine that ended the launcher's wait, at WakerAt.
	Waker   string
	WakerAt Location
	Until   Location // where the culprit was seen next, if Basis is Between
	WaitAt  Location // where the launcher waited, if it is not the culprit
	// InPID is the culprit's process, if that is not the launcher's.
	InPID uint32

	IsBrokenOff bool // a goroutine ended the culprit's wait, but the report does not show what that one did
	IsHeldUp    bool // a pause waited for the culprit to stop
	IsPageable  bool // the CUDA call copied to or from memory that is not pinned

	calleeAt *event.Frame // one for each Callee
	via      string       // stands for Site.Via
}

// CalleeFrame returns the frame of Callee, or nil.
func (s *SiteKey) CalleeFrame() *event.Frame { return s.calleeAt }

// Where says in words where the time went, or nothing if that is unknown.
func (s *SiteKey) Where() string {
	switch {
	case s.Basis != attribute.Between:
		return s.String()
	case s.Frame == nil:
		return s.Until.after("before ")
	case s.Until.Frame == nil || s.Until == s.Location:
		return "after " + s.String()
	}
	return "between " + s.String() + " and " + s.Until.String()
}

// Detail says what else is known: the callee, the call, what a wait was for.
func (s *Site) Detail() string {
	var parts []string
	if s.Callee != "" && s.Outside != OnTimer {
		parts = append(parts, "in "+ShortName(s.Callee))
	}
	switch {
	case s.InPID != 0:
		parts = append(parts, fmt.Sprintf("in process %d (inferred)", s.InPID))
	case s.Outside != "":
		parts = append(parts, "waiting for "+s.Outside.Words()+s.waitsText())
	case s.IsHeldUp:
		parts = append(parts, "a pause waited for it to stop")
	case s.Reason == "" || s.Reason == event.ReasonMixed || s.Cause == attribute.Finalizer:
	case s.Cause == attribute.Queued && s.Class == model.HostFunctionCall:
		parts = append(parts, "behind host functions ("+s.Reason+")")
	case s.Cause == attribute.Queued && s.Class == model.GraphLaunchCall:
		parts = append(parts, "inside a graph ("+s.Reason+")")
	case s.Cause == attribute.Queued:
		parts = append(parts, "behind "+s.Reason)
	default:
		parts = append(parts, s.Reason)
	}
	if waker := s.wakerText(); s.IsBrokenOff && len(s.Via) == 0 && waker != "" {
		parts = append(parts, "woken by "+waker)
	}
	if s.IsBehind(ByLock) {
		parts = append(parts, "holding a lock")
	} else if s.IsBehind(ByCPU) {
		parts = append(parts, "holding a CPU")
	}
	return strings.Join(parts, ", ")
}

func (s *Site) waitsText() string {
	if s.WaitCount == 0 {
		return ""
	}
	return fmt.Sprintf(", %s of %s", words.Count(int(s.WaitCount), "wait"), words.Duration(s.WaitTime/s.WaitCount))
}

func (s *SiteKey) wakerText() string {
	switch at := s.WakerAt; {
	case at.Frame == nil:
		return ShortName(s.Waker)
	case s.Waker != "" && at.Function() != s.Waker && functionOf(at.Caller) != s.Waker:
		return ShortName(s.Waker) + " in " + at.Frame.String()
	}
	return s.WakerAt.String()
}

// Describe returns Where and Detail together.
func (s *Site) Describe() string {
	where, detail := s.Where(), s.Detail()
	if where == "" || detail == "" {
		return where + detail
	}
	return where + ": " + detail
}

func (s *Site) add(other *Site) {
	s.Time += other.Time
	s.Slices.Add(&other.Slices)
	s.Waits.Add(other.Waits)
	s.Stacks = append(s.Stacks, other.Stacks...)
}

// siteSums turns the places of any processes into sites.
type siteSums struct {
	ranking[SiteKey, Site]
	f *Findings
}

func (f *Findings) newSiteSums() *siteSums { return &siteSums{f: f} }

func (sums *siteSums) add(p *attribute.Process, places []attribute.PlaceTotal) *siteSums {
	for i := range places {
		t := &places[i]
		site := sums.f.SiteOf(p, &t.Place)
		sum := sums.at(site.SiteKey, site)
		stacks := []StackTime{{p.Owner(&t.Place), t.Stack, t.Time, site.call}}
		sum.add(&Site{Time: t.Time, Slices: t.Slices, Waits: t.Waits, Stacks: stacks})
	}
	return sums
}

func (sums *siteSums) sorted() []Site { return sums.largestFirst(func(s Site) int64 { return s.Time }) }

// SiteOf returns the site, with no time yet, of one of a process's places.
func (f *Findings) SiteOf(p *attribute.Process, at *attribute.Place) Site {
	owner, stack, reason := p.Owner(at), p.StackOf(at), f.Report.Names[at.Reason]
	s := Site{Via: f.stepsOf(p, at.Via), SiteKey: SiteKey{
		Location: Locate(stack), Cause: at.Cause, IsGC: at.IsGC(), Basis: at.Basis, Reason: reason, Class: at.Class,
		Outside: outsideOf(p, at, reason, stack), Goroutine: owner.RoleName(at.Who), Until: Locate(p.Stacks[at.Next]),
		Waker: p.RoleName(at.WakerWho), WakerAt: Locate(p.Stacks[at.WakerStack]),
		IsBrokenOff: at.Ending == attribute.BrokenOff, IsHeldUp: at.IsHeldUp, IsPageable: at.IsPageable,
	}}
	if caller, i := lastCaller(p, at); i >= 0 && stack.Site() < 0 && s.Outside != OnRequest && !s.IsGC {
		// A standard package's own goroutine, such as an HTTP client's reader, works for the code that waits for it.
		stack, s.Location, s.Goroutine, s.Via = caller, s.Via[i].At, s.Via[i].Goroutine, s.Via[:i]
		s.call = caller
	}
	if at.In != nil {
		s.InPID = at.In.PID
	}
	// A CUDA call has a name of its own, and of time between two stacks neither says what went on.
	if at.Basis != attribute.Between && at.Cause != attribute.CUDAAPI && at.Cause != attribute.Queued {
		s.setCallee(f, f.callees.find(stack))
	}
	if len(s.Via) > 0 {
		s.WaitAt = s.Via[0].At
		s.Waker, s.WakerAt = s.Goroutine, s.Via[0].WokenAt
		if len(s.Via) > 1 {
			s.Waker = s.Via[1].Goroutine
		}
		for _, step := range s.Via {
			s.via += fmt.Sprintln(step.Goroutine, step.name(), step.Means)
		}
	}
	return s
}

// lastCaller returns the stack and index of the last wait on a place's chain that is
// in the program or a dependency, if that was inside a call to a standard package. Else the index is -1.
func lastCaller(p *attribute.Process, at *attribute.Place) (event.Stack, int) {
	for i, link := range slices.Backward(at.Via.Links()) {
		stack := p.Stacks[link.Stack]
		if site := stack.Site(); site >= 0 {
			if link.Kind == attribute.WakeLink && at.In == nil && slices.ContainsFunc(stack[:site], isTelling) {
				return stack, i
			}
			break
		}
	}
	return nil, -1
}

func (s *Site) setCallee(f *Findings, callee *event.Frame) {
	if callee == nil {
		return
	}
	if f.calleeFrames[callee.Function] == nil {
		f.calleeFrames[callee.Function] = callee
	}
	s.Callee, s.calleeAt = callee.Function, f.calleeFrames[callee.Function]
}

// A LineKey is what sets apart the rows of a table of sites.
type LineKey struct {
	frame, until           *event.Frame
	function, caller, what string
	cause                  attribute.Cause
	outside                Outside
	isGC, isHeldUp         bool
}

// LineKey is the same for the sites that ByLine sums.
func (s *Site) LineKey() LineKey {
	key := LineKey{
		s.Frame, s.Until.Frame, s.Function(), functionOf(s.Caller), s.Callee, s.Cause, s.Outside, s.IsGC,
		s.IsHeldUp,
	}
	if s.Cause == attribute.CUDAAPI {
		key.what = s.Reason
	}
	return key
}

// merge sums sites, which are largest first, under the details of the largest of each key.
func merge(sites []Site, keyOf func(*Site) LineKey) []Site {
	var sums ranking[LineKey, Site]
	for i := range sites {
		s := &sites[i]
		sums.at(keyOf(s), Site{SiteKey: s.SiteKey, Via: s.Via}).add(s)
	}
	return sums.largestFirst(func(s Site) int64 { return s.Time })
}

// ByLine sums the sites of each line, caller, callee and cause, whichever chains led there.
func ByLine(sites []Site) []Site { return merge(sites, (*Site).LineKey) }

// ByFunction is ByLine with each function's lines and callees together. The line
// and the callee are those with the most time, so its time is not all theirs.
func ByFunction(sites []Site) []Site {
	return merge(ByLine(sites), func(s *Site) LineKey {
		key := s.LineKey()
		key.frame, key.until = nil, nil
		if s.Cause != attribute.CUDAAPI {
			key.what = ""
		}
		return key
	})
}

// PIDs are the processes that a total comes from.
type PIDs []uint32

func (p *PIDs) add(pid uint32) {
	if !slices.Contains(*p, pid) {
		*p = append(*p, pid)
	}
}

func (f *Findings) findSites() {
	sites := f.newSiteSums()
	for _, d := range f.Devices {
		sites.add(d.Process, d.Places)
	}
	f.Sites = sites.sorted()
}
