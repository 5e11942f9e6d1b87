package page

import (
	"encoding/binary"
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
		names = append(names, paintName{c.String(), strings.TrimPrefix(c.Meaning(), "was "), true})
	}
	kernel := "the GPU runs a kernel"
	if between != "" {
		kernel = "a range that stands for the GPU's work"
	}
	return append(names,
		paintName{"short gaps", "shorter than --min-gap, so not explained", true},
		paintName{"kernel", kernel, false},
		paintName{"copy", "the GPU copies or sets memory, or runs a graph", false},
		paintName{"GC cycle", "the GC looks for garbage while the program runs", false},
		paintName{"range", "a part of the run that your program named", false})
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
	return intern(b.frameIDs, &b.Frames, *f, func() frame {
		isRuntime := f.Origin == event.System && (strings.HasPrefix(f.Function, "runtime.") || strings.HasPrefix(f.Function, "internal/"))
		return frame{printable(f.Function), printable(f.ShortFunction()), printable(f.File), f.Line, f.Origin == event.MainModule, isRuntime}
	})
}

var otherStacks = event.Stack{{Function: "(stacks past the limit)", Origin: event.System}}

func (p *processBuilder) stack(n model.StackID) id { return p.stackAt(&attribute.Place{Stack: n}) }

// A stackKey is all of a place that decides its stack.
type stackKey struct {
	in            *attribute.Process
	stack, sender model.StackID
	who           attribute.Role
}

// stackAt gives equal stacks one id, whichever processes they are from.
func (p *processBuilder) stackAt(place *attribute.Place) id {
	which := stackKey{place.In, place.Stack, place.Sender, place.Who}
	if known, ok := p.stacks[which]; ok {
		return known
	}
	frames := p.source.StackOf(place)
	if place.Stack == model.OtherStacks {
		frames = otherStacks
	}
	var key []byte
	at := profile.Locate(frames)
	s := stack{Site: slices.Index(frames, at.Frame)}
	if at.Caller != nil {
		s.Caller = p.frame(at.Caller)
	}
	for _, f := range frames {
		s.Frames = append(s.Frames, p.frame(f))
		key = binary.AppendUvarint(key, uint64(p.frame(f)))
	}
	p.stacks[which] = intern(p.stackIDs, &p.Stacks, string(key), func() stack { return s })
	return p.stacks[which]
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
		stack := p.stackAt(&attribute.Place{Stack: key.stack, Sender: key.sender})
		t := tag{Paint: key.paint, Text: p.name(key.name), Stack: stack, Note: basisNote(key.basis, key.stack)}
		n = p.tag(t)
		p.namedTags[key] = n
	}
	return n
}
