package summary

import (
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

const (
	// worthFixing is the share of a device's time under which a cause gets no advice.
	worthFixing = 0.01
	// worthNaming is the share of the lost time under which it gets none either.
	worthNaming = 0.1
)

// A focus is the time that advice is about: the gaps of the most stalled
// device, or the inside of a server's requests.
type focus struct {
	*attribute.Split
	findings              *Findings
	span, lost, shortGaps int64
	during                interval.Span
	sites                 []Site
	process               *attribute.Process
	device                *attribute.Device // nil for requests
	heap                  Heap              // over that time alone, which leaves set-up out
	weight                float64           // of its advice, beside that of another focus
}

// focus returns the one that the findings are most about, or nil if there is nothing to advise on.
func (f *Findings) focus() *focus {
	all := f.focuses()
	if len(all) == 0 {
		return nil
	}
	return all[0]
}

// focuses returns all the time that gets advice, the most important first.
func (f *Findings) focuses() []*focus {
	if f.focused != nil {
		return f.focused
	}
	if f.AboutRequest() {
		f.focused = append(f.focused, f.requestFocus(1))
	}
	if len(f.Devices) > 0 && (!f.AboutRequest() || f.isWorkRange()) {
		f.focused = append(f.focused, f.gapFocus())
	}
	if f.GPU != nil {
		f.focused = append(f.focused, f.GPU.gapFocus())
	}
	// Ranges that the user named to stand for work get advice on their gaps alone.
	if f.Request != nil && !f.AboutRequest() && !f.isAsked() {
		// Requests overlap, so time that one saves is not all time that the server gains.
		f.focused = append(f.focused, f.requestFocus(little))
	}
	return f.focused
}

func (f *Findings) gapFocus() *focus {
	if f.finer != nil {
		return f.finer.gapFocus()
	}
	_, steady := f.phasesOf([]*attribute.Device{f.Stalled})
	p := f.Stalled.Process
	return &focus{
		Split: &steady.Split, findings: f, span: steady.Length, lost: steady.IdleTime(), shortGaps: steady.ShortGaps,
		during: steady.During, sites: steady.Sites, process: p, device: f.Stalled,
		heap: sumHeap(p.Process, steady.During), weight: 1,
	}
}

func (f *Findings) requestFocus(weight float64) *focus {
	s := &focus{
		Split: &f.Request.Causes, findings: f, span: f.Request.CPU, lost: f.Request.CPU, during: interval.Never,
		process: f.Subject(), weight: weight,
	}
	for span := range s.process.RangesNamed(f.Request.Name) {
		s.during = s.during.Hull(span)
	}
	s.heap = sumHeap(s.process.Process, s.during)
	if f.isWorkRange() {
		s.sites = delaysOf(f.RequestSites)
		return s
	}
	// A request is meant to wait for its work on the GPU.
	s.sites = slices.DeleteFunc(slices.Clone(f.RequestSites), func(site Site) bool {
		return site.Cause == attribute.CUDAAPI && !site.IsPageable || site.Cause == attribute.Native && f.launches(&site)
	})
	return s
}

// delays is the causes, beside the collector's, by which the runtime holds up a goroutine that could run.
var delays = []attribute.Cause{attribute.Runnable, attribute.STW}

// isWorkRange reports whether Request is ranges that stand for work. Those are meant to run, so only delays count.
func (f *Findings) isWorkRange() bool {
	return len(f.Devices) > 0 && f.Request.Name == DefaultBetween && f.Options.Between == DefaultBetween
}

func delaysOf(sites []Site) []Site {
	return slices.DeleteFunc(slices.Clone(sites), func(s Site) bool { return !s.IsGC && !slices.Contains(delays, s.Cause) })
}

// delayIn returns the time for which the runtime held goroutines up.
func delayIn(s *attribute.Split) int64 {
	total := s.GC() - s.GCPauses
	for _, c := range delays {
		total += s.By[c]
	}
	return total
}

// launches reports whether a site is the code that launches work, and not code between launches.
func (f *Findings) launches(s *Site) bool {
	if f.GPU != nil {
		return f.GPU.launches(s)
	}
	isLaunchLine := slices.ContainsFunc(f.GPUSites, func(g GPUSite) bool { return g.Frame == s.Frame })
	return s.Frame != nil && isLaunchLine && (s.Callee == "" || f.callees.launching[s.Callee])
}

func (s *focus) matters(ns int64) bool {
	return ratio(ns, s.span) >= worthFixing && ratio(ns, s.lost) >= worthNaming
}

// busy returns the time in which the device worked.
func (s *focus) busy() int64 { return s.span - s.lost }

// isGPU reports whether the focus is a real GPU's gaps.
func (s *focus) isGPU() bool { return s.device != nil && s.findings.Options.Between == "" }

// all returns the sites that match as one culprit, which is named after the largest function among them.
func (s *focus) all(match func(*Site) bool) *culprit { return together(culpritsOf(s.sites, match)) }

// each returns a finding for each function whose matching sites matter. If they
// only matter together, it returns one finding for them all.
func (s *focus) each(match func(*Site) bool, factsOf func(*culprit) facts) (found []finding) {
	culprits := culpritsOf(s.sites, match)
	if len(culprits) > 0 && !s.matters(culprits[0].time) {
		culprits = []*culprit{together(culprits)}
	}
	for _, c := range culprits {
		if s.matters(c.time) {
			found = append(found, finding{at: c, stake: c.time, facts: factsOf(c)})
		}
	}
	return found
}

// only returns the findings whose culprits keep accepts.
func only(keep func(*culprit) bool, found []finding) []finding {
	return slices.DeleteFunc(found, func(f finding) bool { return !keep(f.at) })
}

func noFacts(*culprit) facts { return nil }

func hasCause(causes ...attribute.Cause) func(*Site) bool {
	return func(s *Site) bool { return slices.Contains(causes, s.Cause) }
}
