package render

import (
	"cmp"

	pprof "github.com/google/pprof/profile"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/verdict"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

// sampleTypes names the kinds of time that pprof gets. It always has all of them, so that any two profiles can be subtracted.
var sampleTypes = []struct {
	kind profile.Kind
	name string
}{
	{profile.Gap, "idle"}, {profile.Work, "gpu"}, {profile.GCCost, "gc"},
	{profile.InRange, "range"}, {profile.ShortGap, "short_gaps"}, {profile.BeforeWork, "before_work"},
}

// AsPprof returns each kind of time by stack. The leaf frame is the cause, or the name of the GPU's work.
// The default type is the time that the verdict is about.
func AsPprof(p *profile.Profile, v *verdict.Verdict) *pprof.Profile {
	// The mapping tells pprof that there is no binary to look for.
	mapping := &pprof.Mapping{ID: 1, HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true}
	b := &profileBuilder{locations: map[event.Frame]*pprof.Location{}, functions: map[event.Frame]*pprof.Function{}}
	b.Profile = &pprof.Profile{
		PeriodType: &pprof.ValueType{Type: "idle", Unit: "nanoseconds"}, Period: 1,
		Mapping: []*pprof.Mapping{mapping}, DurationNanos: cmp.Or(p.Length(), p.Span.Len()),
	}
	for _, text := range append([]string{v.String()}, v.Notes...) {
		b.Comments = append(b.Comments, words.Printable(text))
	}
	main := v.Kind()
	for i, t := range sampleTypes {
		b.SampleType = append(b.SampleType, &pprof.ValueType{Type: t.name, Unit: "nanoseconds"})
		if t.kind == main {
			b.DefaultSampleType = t.name
		}
		for _, s := range p.Of(t.kind) {
			b.add(s).Value[i] = s.Time
		}
	}
	return b.Profile
}

type profileBuilder struct {
	*pprof.Profile
	locations map[event.Frame]*pprof.Location
	functions map[event.Frame]*pprof.Function // by frames with no line
}

func label(s *pprof.Sample, key, value string) {
	if value != "" {
		s.Label[key] = []string{words.Printable(value)}
	}
}

func (b *profileBuilder) add(s *profile.Sample) *pprof.Sample {
	out := &pprof.Sample{Value: make([]int64, len(sampleTypes)), Label: map[string][]string{}}
	leaf := s.Reason
	if s.Kind != profile.Work {
		leaf = s.Cause.String()
		label(out, "cause", leaf)
		label(out, "reason", s.Reason)
	}
	out.Location = []*pprof.Location{b.location(event.Frame{Function: leaf})}
	for _, frame := range s.WholeStack() {
		out.Location = append(out.Location, b.location(*frame))
	}
	if len(s.Stack) == 0 {
		out.Location = append(out.Location, b.location(event.Frame{Function: noStack}))
	} else if s.Basis != profile.Seen {
		label(out, "basis", s.Basis.String())
	}
	label(out, "goroutine", s.Goroutine)
	label(out, "waker", s.Waker)
	label(out, "wait_site", s.WaitAt.String())
	label(out, "blocked_on", string(s.Outside))
	if s.InC.IsKnown {
		label(out, "in_c", cmp.Or(s.InC.WaitsIn, "running"))
	}
	if s.Phase == profile.StartUp {
		label(out, "phase", "start-up")
	}
	b.Sample = append(b.Sample, out)
	return out
}

func (b *profileBuilder) location(frame event.Frame) *pprof.Location {
	l := b.locations[frame]
	if l == nil {
		key := event.Frame{Function: frame.Function, File: frame.File}
		function := b.functions[key]
		if function == nil {
			function = &pprof.Function{
				ID: uint64(len(b.Function) + 1), Name: words.Printable(frame.Function),
				Filename: words.Printable(frame.File),
			}
			b.functions[key], b.Function = function, append(b.Function, function)
		}
		l = &pprof.Location{
			ID: uint64(len(b.Location) + 1), Mapping: b.Mapping[0],
			Line: []pprof.Line{{Function: function, Line: int64(frame.Line)}},
		}
		b.locations[frame], b.Location = l, append(b.Location, l)
	}
	return l
}
