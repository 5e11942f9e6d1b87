// Package verdict says in sentences what a profile shows: how idle the GPU was, why and where, what
// to do, and what the reader should doubt. Every view prints these sentences, and none makes its own.
//
// [On] asks package bottleneck for a model of each subject: start-up, the GPU's gaps, or a server's requests. It asks
// package advice for their remedies. Each subject then gets a paragraph, and the first one leads the [Verdict].
// gaps.go writes the one on the gaps. story.go and native.go say what went on at a place, in Go and in C. notes.go
// adds to the profile's own notes what is unknown, inferred or distorted.
package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/advice"
	"github.com/gonvtx/gonvtx/internal/analysis/bottleneck"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// A Verdict is what a profile comes to.
type Verdict struct {
	// Lead is a line on how idle the GPU was, and mostly one on why. Details has a paragraph on each further subject.
	Lead, Details []string
	Notes         []string // what is missing or distorted
	Distorts      bool     // a note says that profiling cost enough to change the verdict
	Remedies      []*advice.Remedy
	// Place is the function that Lead names. Its frame is nil if Lead names none.
	Place profile.Place
	// Model is that of the subject which Lead is about, or nil if there is none.
	Model *bottleneck.Model
	// Stages are those of the GPU's steady state, and Limit is the one that bounds it, or nil.
	Stages []*bottleneck.Stage
	Limit  *bottleneck.Stage

	profile *profile.Profile
}

// String returns all but the notes and the advice.
func (v *Verdict) String() string { return strings.Join(slices.Concat(v.Lead, v.Details), " ") }

// Advice returns each remedy in words.
func (v *Verdict) Advice() []string {
	texts := []string{}
	for _, r := range v.Remedies {
		texts = append(texts, r.String())
	}
	return texts
}

// A part is what a verdict says of one subject.
type part struct {
	lead, details []string
	place         profile.Place
}

func (p *part) add(format string, args ...any) {
	p.details = append(p.details, fmt.Sprintf(format, args...))
}

// On returns the verdict on a profile.
func On(p *profile.Profile) *Verdict {
	models := bottleneck.Of(p)
	v := &Verdict{Notes: slices.Clone(p.Lacks), Remedies: advice.For(models), profile: p}
	var parts []part
	for _, m := range models {
		switch m.Subject {
		case bottleneck.StartUp:
			parts = append(parts, onStartUp(m))
		case bottleneck.Gaps:
			parts = append(parts, v.onGaps(m))
			v.Stages = m.Stages
			if !m.LacksDemand() {
				v.Limit = m.Limit.Stage
			}
		case bottleneck.Requests:
			parts = append(parts, onRanges(p, m.Lost))
		}
	}
	if len(models) > 0 {
		v.Model = models[0]
	}
	parts = v.addOtherParts(parts)

	v.Lead, v.Place = parts[0].lead, parts[0].place
	parts[0].lead = nil
	if pace := p.Pace(); pace.Differs() {
		parts[0].add("But %s; gonvtx build avoids that.", pace)
	}
	for _, part := range parts {
		if text := strings.Join(slices.Concat(part.lead, part.details), " "); text != "" {
			v.Details = append(v.Details, text)
		}
	}
	v.noteDevices()
	v.noteOverhead()
	return v
}

// addOtherParts adds those that have no model of their own.
func (v *Verdict) addOtherParts(parts []part) []part {
	switch p := v.profile; {
	case len(parts) == 0:
		return []part{{lead: withoutDevice(p)}}
	case p.FocusIsWork() && p.IsAboutFocus:
		return slices.Insert(parts, 0, onRanges(p, p.Of(profile.InRange).Where((*profile.Sample).IsDelay)))
	case p.FocusIsWork():
		return append(parts, onRanges(p, p.Of(profile.InRange).Where((*profile.Sample).IsDelay)))
	case len(p.Devices) == 0:
		parts[0].add("%s.", noWork(p))
	case p.IsAboutFocus && p.GPU == nil:
		parts[0].add("%s.", headline(p))
	case !p.IsAboutFocus && p.IsAsked():
		if p.Focus != "" {
			parts = append(parts, onRanges(p, p.Of(profile.InRange)))
		}
		if p.GPU != nil {
			parts = append(parts, part{lead: On(p.GPU).Lead})
		}
	}
	return parts
}

// Kind returns the kind of time that the verdict is mostly about.
func (v *Verdict) Kind() profile.Kind {
	switch p := v.profile; {
	case p.IsAboutFocus:
		return profile.InRange
	case len(p.Devices) == 0:
		return profile.GCCost
	case v.IsAboutStartUp() && v.Model.Lost.Mostly(func(s *profile.Sample) bool { return s.Kind == profile.BeforeWork }):
		return profile.BeforeWork
	case len(v.Remedies) > 0 && p.Of(profile.ShortGap).Time() > p.Of(profile.Gap).Time():
		return profile.ShortGap
	}
	return profile.Gap
}

// Samples returns what the tables of causes and sites are about.
func (v *Verdict) Samples() profile.Samples {
	switch p := v.profile; {
	case p.IsAboutFocus:
		return p.Of(profile.InRange)
	case v.IsAboutStartUp():
		return v.Model.Lost
	default:
		return p.Of(profile.Gap).Where(profile.During(profile.Steady))
	}
}

// IsAboutStartUp reports whether most of the run came before the GPU's steady work.
func (v *Verdict) IsAboutStartUp() bool {
	return v.Model != nil && v.Model.Subject == bottleneck.StartUp
}

func onStartUp(m *bottleneck.Model) part {
	p := m.Profile
	why, place := explain(p, m.Lost, m.Length)
	_, steady := p.Stretches()
	return part{place: place, lead: []string{
		fmt.Sprintf("Start-up took %s of the run's %s, before the %s had steady work.",
			words.Percent(steady.Start-p.Span.Start, p.Span.Len()), words.Duration(p.Span.Len()), p.DeviceWord()),
		why,
	}}
}

func onRanges(p *profile.Profile, samples profile.Samples) (out part) {
	r := p.Range(p.Focus)
	opening := fmt.Sprintf("The %s named %q took %s", words.Count(r.Count, "range"), r.Name, words.Duration(r.CPU))
	if r.Count >= profile.LeastRequests {
		opening = fmt.Sprintf("The %s named %q took %s at the median and %s at p99",
			words.Count(r.Count, "range"), r.Name, words.Duration(r.P50), words.Duration(r.P99))
	}
	whole := r.CPU
	if p.FocusIsWork() {
		whole = r.Causes.Delay()
		opening += fmt.Sprintf(", and lost %s of their time to the Go runtime", words.Percent(whole, r.CPU))
	}
	out.lead = []string{opening + "."}
	if why, place := explain(p, samples, whole); profile.Ratio(place.Samples.Time(), whole) >= worthANote || p.IsAboutFocus && len(place.Samples) > 0 {
		out.lead, out.place = append(out.lead, why), place
		if p.IsAboutFocus && p.GPU == nil {
			out.addChain()
		}
	}
	if gc := r.Causes.GC(); gc > 0 {
		out.add("The garbage collector cost them %s (%s of their time).", words.Duration(gc), words.Percent(gc, r.CPU))
	}
	if slow, by := r.Excess(); by > 0 && r.Count >= profile.LeastRequests {
		out.add("The slowest 1%% differ most in the cause %q, which is %s of their time.", slow, words.Percent(r.Tail.By[slow], r.Tail.Total()))
	}
	return out
}

func (p *part) addChain() {
	if chain := ChainText(p.place.Samples.Main()); chain != "" {
		p.add("The chain of waits: %s", chain)
	}
}

// noWork opens a verdict that has no device to speak of.
func noWork(p *profile.Profile) string {
	switch {
	case !p.HasWork:
		return "The report holds no GPU work"
	case p.Between != "":
		return fmt.Sprintf("The part that was analysed holds no range named %q", p.Between)
	}
	return "The part that was analysed holds no GPU work"
}

func withoutDevice(p *profile.Profile) []string {
	if p.Source == "none" {
		return []string{noWork(p) + " and no runtime events."}
	}
	heap := p.Subject().Heap
	text := fmt.Sprintf("The garbage collector ran %s", words.Count(heap.Cycles, "cycle"))
	roles := p.StalledRoles()
	if i := slices.IndexFunc(roles, func(r *profile.Role) bool { return r.Function != "" || r.Goroutine != 0 }); i >= 0 {
		name := cmp.Or(profile.ShortName(roles[i].Function), fmt.Sprint("goroutine ", roles[i].Goroutine))
		text += fmt.Sprintf(", the world was stopped for %s, and %s lost the most to the runtime: %s",
			words.Duration(heap.Paused), name, words.Duration(roles[i].Stalled()))
	}
	costs := p.Of(profile.GCCost)
	if top := p.PlaceOf(costs.Where(func(s *profile.Sample) bool { return s.Frame != nil })); top.Frame != nil {
		text += fmt.Sprintf(". The collector cost the goroutines %s in all, %s of that in %s, which %s",
			words.Duration(costs.Time()), words.Percent(top.Samples.Time(), costs.Time()), top, top.Samples.Split().Top().Meaning())
	}
	return []string{noWork(p) + ".", text + "."}
}
