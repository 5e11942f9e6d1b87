package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/event"
)

func paintNames(between string) (names []paintName) {
	for c := range profile.CauseCount {
		names = append(names, paintName{c.String(), strings.TrimPrefix(c.Meaning(), "was "), true, c.IsIdle()})
	}
	kernel := "the GPU runs a kernel"
	if between != "" {
		kernel = "a range that stands for the device's work"
	}
	return append(names,
		paintName{"short gaps", "shorter than --min-gap, so their causes are only estimated", true, true},
		paintName{Name: "kernel", Meaning: kernel},
		paintName{Name: "copy", Meaning: "the GPU copies or sets memory, or runs a graph"},
		paintName{Name: "GC cycle", Meaning: "the GC looks for garbage while the program runs"},
		paintName{Name: "range", Meaning: "a part of the run that your program named"})
}

// printable makes a name fit to show. C++ templates can make one of many kilobytes.
var printable = render.Limits{Name: 500}.Shorten

// intern returns the id that key has, or appends its value to list.
func intern[K comparable, V any](ids map[K]id, list *[]V, key K, value func() V) id {
	n, ok := ids[key]
	if !ok {
		v := value()
		n = id(len(*list))
		ids[key], *list = n, append(*list, v)
	}
	return n
}

func (b *builder) tag(t tag) id { return intern(b.tagIDs, &b.Tags, t, func() tag { return t }) }

func (b *builder) frame(f *event.Frame) id {
	if f == nil {
		return 0
	}
	return intern(b.frameIDs, &b.Frames, *f, func() frame {
		isRuntime := f.Origin == event.System && (strings.HasPrefix(f.Function, "runtime.") || strings.HasPrefix(f.Function, "internal/"))
		return frame{printable(f.Function), printable(f.ShortFunction()), printable(f.File), printable(f.Position()), f.Origin == event.MainModule, isRuntime}
	})
}

// stackOf returns a sample's stack, with the line that the profile names for it.
// Equal stacks get one id, whichever processes they are from.
func (b *builder) stackOf(sample *profile.Sample) id {
	frames := sample.WholeStack()
	if len(frames) == 0 {
		return 0
	}
	s := stack{Site: slices.Index(frames, sample.Frame), Caller: b.frame(sample.Caller), InC: b.frame(sample.InC.Site())}
	for _, f := range frames {
		s.Frames = append(s.Frames, b.frame(f))
	}
	return intern(b.stackIDs, &b.Stacks, fmt.Sprint(s), func() stack { return s })
}

var otherStacks = event.Stack{{Function: "(stacks past the limit)", Origin: event.System}}

func (p *processBuilder) stack(n model.StackID) id { return p.stackAt(attribute.Place{Stack: n}) }

// stackAt is for a stack that is no culprit's, such as that of a launch or a wait.
func (p *processBuilder) stackAt(at attribute.Place) id {
	n, ok := p.stacks[at]
	if !ok {
		frames := p.source.StackOf(&at)
		if at.Stack == model.OtherStacks {
			frames = otherStacks
		}
		n = p.stackOf(&profile.Sample{Stack: frames, Site: profile.Site{Location: profile.Locate(frames)}})
		p.stacks[at] = n
	}
	return n
}

func (b *builder) name(n model.Name) string { return printable(b.f.Report.Names[n]) }

func basisNote(basis profile.Basis, stack model.StackID) string {
	if basis == profile.Inferred {
		return "A C library's own thread did this, so the goroutine and the stack are a guess."
	} else if basis == profile.Sampled && stack != 0 {
		return "gonvtx did not record this call, so the stack is that of a similar one."
	}
	return ""
}

// A namedKey sets apart the tags of work, ranges, pauses and short gaps.
type namedKey struct {
	paint         paint
	name          model.Name
	stack, sender model.StackID
	basis         profile.Basis
}

func (p *processBuilder) namedTag(key namedKey) id {
	n, ok := p.namedTags[key]
	if !ok {
		stack := p.stackAt(attribute.Place{Stack: key.stack, Sender: key.sender})
		t := tag{Paint: key.paint, Text: p.name(key.name), Stack: stack, Note: basisNote(key.basis, key.stack)}
		n = p.tag(t)
		p.namedTags[key] = n
	}
	return n
}
