package summary

import (
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/event"
)

// reasonUnborn is the reason of a wait for a goroutine that did not exist yet.
const reasonUnborn = "not started yet"

// A Site is the time that one cause took at one line.
type Site struct {
	SiteKey
	Time   int64
	Slices attribute.Slices // of its device's time
}

// A SiteKey is what sets a Site apart.
type SiteKey struct {
	Location
	Cause     attribute.Cause
	IsGC      bool
	Basis     attribute.Basis
	Reason    string // of a wait or a pause, or a CUDA call's name
	Goroutine string // the function that it was started with
	Waker     string // likewise
	WakerAt   Location
	Until     Location // where the goroutine was seen next, if Basis is Between
	WaitAt    Location // where the launcher waited, if this is a waker's time
}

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

// Detail says what else is known: the reason, the call, who ended a wait.
func (s *SiteKey) Detail() string {
	var parts []string
	switch {
	case s.Reason == "" || s.Reason == event.ReasonMixed || s.Cause == attribute.Finalizer:
	case s.Cause == attribute.Queued && attribute.IsHostFunction(s.Reason):
		parts = append(parts, "behind host functions ("+s.Reason+")")
	case s.Cause == attribute.Queued:
		parts = append(parts, "behind "+s.Reason)
	default:
		parts = append(parts, s.Reason)
	}
	waker := ShortName(s.Waker)
	if s.WakerAt.Frame != nil && s.Waker != "" && s.WakerAt.Function() != s.Waker && functionOf(s.WakerAt.Caller) != s.Waker {
		waker += " in " + s.WakerAt.Frame.String()
	} else if s.WakerAt.Frame != nil {
		waker = s.WakerAt.String()
	}
	if waker != "" && s.Reason == reasonUnborn {
		parts = append(parts, "until "+waker+" did")
	} else if waker != "" {
		parts = append(parts, "woken by "+waker)
	}
	if s.WaitAt.Frame != nil {
		parts = append(parts, "awaited by "+s.WaitAt.Frame.String())
	}
	return strings.Join(parts, ", ")
}

// Describe returns Where and Detail together.
func (s *SiteKey) Describe() string {
	where, detail := s.Where(), s.Detail()
	if where == "" || detail == "" {
		return where + detail
	}
	return where + ": " + detail
}

// phrase is a shorter Describe, for the end of a sentence.
func (s SiteKey) phrase() string {
	s.WaitAt = Location{}
	switch text := s.Describe(); {
	case text == "":
		return ""
	case s.Where() == "":
		return " (" + text + ")"
	case s.Basis == attribute.Between:
		return ", " + text
	default:
		return ", in " + text
	}
}

type siteSums struct {
	ranking[SiteKey, Site]
	names []string
}

func (sums *siteSums) add(p *attribute.Process, places []attribute.PlaceTotal) *siteSums {
	at := func(id model.StackID) Location { return Locate(p.Stacks[id]) }
	for i := range places {
		t := &places[i]
		key := SiteKey{
			Location: Locate(p.StackOf(t.Stack, t.Who)), Cause: t.Cause, IsGC: t.IsGC(), Basis: t.Basis, Reason: sums.names[t.Reason], Goroutine: p.RoleName(t.Who),
			Waker: p.RoleName(t.WakerWho), WakerAt: at(t.WakerStack), Until: at(t.Next), WaitAt: at(t.WaitStack),
		}
		if t.IsUnborn {
			key.Reason = reasonUnborn
		}
		site := sums.at(key, Site{SiteKey: key})
		site.Time += t.Time
		site.Slices.Add(&t.Slices)
	}
	return sums
}

func (sums *siteSums) sorted() []Site { return sums.largestFirst(func(s Site) int64 { return s.Time }) }

func (f *Findings) newSiteSums() *siteSums { return &siteSums{names: f.Report.Names} }

// ByFunction sums the sites of each function, caller and cause, under the
// details of the largest. CUDA calls of different names stay apart.
func ByFunction(sites []Site) []Site {
	type key struct {
		function, caller, call string
		cause                  attribute.Cause
		isGC                   bool
	}
	var sums ranking[key, Site]
	for _, s := range sites {
		k := key{s.Function(), functionOf(s.Caller), "", s.Cause, s.IsGC}
		if s.Cause == attribute.CUDAAPI {
			k.call = s.Reason
		}
		sum := sums.at(k, Site{SiteKey: s.SiteKey})
		sum.Time += s.Time
		sum.Slices.Add(&s.Slices)
	}
	return sums.largestFirst(func(s Site) int64 { return s.Time })
}

// topSite returns the largest function of a cause that anything is known of, or the zero Site.
func topSite(sites []Site, cause attribute.Cause, isGC bool) *Site {
	merged := ByFunction(sites)
	if i := slices.IndexFunc(merged, func(s Site) bool { return s.Cause == cause && s.IsGC == isGC && s.Describe() != "" }); i >= 0 {
		return &merged[i]
	}
	return new(Site)
}

// A GPUSite is the work that one line launched.
type GPUSite struct {
	Location
	Name  string // of the work that took longest
	Count int
	Time  int64
	// Sampled is how many of the launches have the stack of a like one, and
	// Inferred how many were made by a thread of C's.
	Sampled, Inferred int
}

func (f *Findings) findSites() {
	sites, launchers := f.newSiteSums(), ranking[Location, GPUSite]{}
	for _, d := range f.Devices {
		if sites.add(d.Process, d.Places); !f.HasStacks {
			continue
		}
		for _, t := range d.WorkByStack() {
			at := Locate(d.Process.Stacks[t.Stack])
			s := launchers.at(at, GPUSite{Location: at, Name: f.Report.Names[t.Name]})
			if s.Count, s.Time = s.Count+t.Count, s.Time+t.Time; t.Basis == attribute.Sampled {
				s.Sampled += t.Count
			} else if t.Basis == attribute.Inferred {
				s.Inferred += t.Count
			}
		}
	}
	f.Sites, f.GPUSites = sites.sorted(), launchers.largestFirst(func(s GPUSite) int64 { return s.Time })
}
