package render

import (
	"io"

	"github.com/google/pprof/profile"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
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
	b := &profileBuilder{locations: map[event.Frame]*profile.Location{}, functions: map[event.Frame]*profile.Function{}, Profile: &profile.Profile{
		SampleType:        []*profile.ValueType{{Type: "idle", Unit: "nanoseconds"}, {Type: "gpu", Unit: "nanoseconds"}},
		DefaultSampleType: "idle",
		PeriodType:        &profile.ValueType{Type: "idle", Unit: "nanoseconds"},
		Period:            1,
		Mapping:           []*profile.Mapping{mapping},
		DurationNanos:     f.Span(),
	}}
	for _, text := range append([]string{f.Verdict}, f.Notes...) {
		b.Comments = append(b.Comments, words.Printable(text))
	}
	for _, d := range f.Devices {
		p := d.Process
		for i := range d.Places {
			t := &d.Places[i]
			s := b.add(p, t.Cause.String(), t.Stack, t.Who, t.Basis, t.Time, 0)
			label(s, "cause", t.Cause.String())
			label(s, "reason", f.Report.Names[t.Reason])
			label(s, "waker", p.RoleName(t.WakerWho))
		}
		for _, t := range d.WorkByStack() {
			b.add(p, f.Report.Names[t.Name], t.Stack, t.Who, t.Basis, 0, t.Time)
		}
	}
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

func (b *profileBuilder) add(p *attribute.Process, leaf string, stack model.StackID, who attribute.Role, basis attribute.Basis, idle, gpu int64) *profile.Sample {
	s := &profile.Sample{Value: []int64{idle, gpu}, Label: map[string][]string{}, Location: []*profile.Location{b.location(event.Frame{Function: leaf})}}
	for _, frame := range p.StackOf(stack, who) {
		s.Location = append(s.Location, b.location(*frame))
	}
	if len(s.Location) == 1 {
		s.Location = append(s.Location, b.location(event.Frame{Function: noStack}))
	} else if basis != attribute.Seen {
		label(s, "basis", basis.String())
	}
	label(s, "goroutine", p.RoleName(who))
	b.Sample = append(b.Sample, s)
	return s
}

func (b *profileBuilder) location(frame event.Frame) *profile.Location {
	l := b.locations[frame]
	if l == nil {
		key := event.Frame{Function: frame.Function, File: frame.File}
		function := b.functions[key]
		if function == nil {
			function = &profile.Function{ID: uint64(len(b.Function) + 1), Name: words.Printable(frame.Function), Filename: words.Printable(frame.File)}
			b.functions[key], b.Function = function, append(b.Function, function)
		}
		l = &profile.Location{ID: uint64(len(b.Location) + 1), Mapping: b.Mapping[0], Line: []profile.Line{{Function: function, Line: int64(frame.Line)}}}
		b.locations[frame], b.Location = l, append(b.Location, l)
	}
	return l
}
