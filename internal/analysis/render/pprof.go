package render

import (
	"io"

	"github.com/google/pprof/profile"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/summary"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

// Pprof writes Profile(f) as go tool pprof reads it.
func Pprof(w io.Writer, f *summary.Findings) error { return Profile(f).Write(w) }

// Profile returns the gaps by stack as sample type "idle", with the cause as the
// leaf frame, and the work by the stack that launched it as "gpu", with its name
// as the leaf frame. Nothing in it differs from run to run but the values, so
// that two can be subtracted.
func Profile(f *summary.Findings) *profile.Profile {
	// The mapping tells pprof that there is no binary to look for.
	mapping := &profile.Mapping{ID: 1, HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true}
	b := &profileBuilder{locations: map[event.Frame]*profile.Location{}, functions: map[event.Frame]*profile.Function{}}
	b.Profile = &profile.Profile{
		SampleType:        []*profile.ValueType{{Type: "idle", Unit: "nanoseconds"}, {Type: "gpu", Unit: "nanoseconds"}},
		DefaultSampleType: "idle",
		PeriodType:        &profile.ValueType{Type: "idle", Unit: "nanoseconds"},
		Period:            1,
		Mapping:           []*profile.Mapping{mapping},
		DurationNanos:     f.Span(),
	}
	for _, text := range append([]string{f.Verdict}, f.Notes...) {
		b.Comments = append(b.Comments, words.Printable(text))
	}
	for _, d := range f.Devices {
		p := d.Process
		for i := range d.Places {
			t := &d.Places[i]
			s, site := b.add(p, t.Cause.String(), &t.Place, t.Time, 0), f.SiteOf(p, &t.Place)
			label(s, "cause", t.Cause.String())
			label(s, "reason", f.Report.Names[t.Reason])
			label(s, "waker", site.Waker)
			label(s, "wait_site", site.WaitAt.String())
			label(s, "blocked_on", string(site.Outside))
			if t.IsStartUp && f.StartsUp(d) {
				label(s, "phase", "start-up")
			}
		}
		for _, t := range d.Work {
			b.add(p, f.Report.Names[t.Name], t.Place(), 0, t.Time)
		}
	}
	b.addGCCost(f)
	return b.Profile
}

type profileBuilder struct {
	*profile.Profile
	locations map[event.Frame]*profile.Location
	functions map[event.Frame]*profile.Function // by frames with no line
}

func label(s *profile.Sample, key, value string) {
	if value != "" {
		s.Label[key] = []string{words.Printable(value)}
	}
}

func (b *profileBuilder) add(p *attribute.Process, leaf string, at *attribute.Place, idle, gpu int64) *profile.Sample {
	s := &profile.Sample{
		Value: []int64{idle, gpu}, Label: map[string][]string{},
		Location: []*profile.Location{b.location(event.Frame{Function: leaf})},
	}
	for _, frame := range p.StackOf(at) {
		s.Location = append(s.Location, b.location(*frame))
	}
	if len(s.Location) == 1 {
		s.Location = append(s.Location, b.location(event.Frame{Function: noStack}))
	} else if at.Basis != attribute.Seen {
		label(s, "basis", at.Basis.String())
	}
	label(s, "goroutine", p.Owner(at).RoleName(at.Who))
	b.Sample = append(b.Sample, s)
	return s
}

func (b *profileBuilder) location(frame event.Frame) *profile.Location {
	l := b.locations[frame]
	if l == nil {
		key := event.Frame{Function: frame.Function, File: frame.File}
		function := b.functions[key]
		if function == nil {
			function = &profile.Function{
				ID: uint64(len(b.Function) + 1), Name: words.Printable(frame.Function),
				Filename: words.Printable(frame.File),
			}
			b.functions[key], b.Function = function, append(b.Function, function)
		}
		l = &profile.Location{
			ID: uint64(len(b.Location) + 1), Mapping: b.Mapping[0],
			Line: []profile.Line{{Function: function, Line: int64(frame.Line)}},
		}
		b.locations[frame], b.Location = l, append(b.Location, l)
	}
	return l
}
