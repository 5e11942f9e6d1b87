package page

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/summary"
	"github.com/gonvtx/gonvtx/internal/event"
)

func paintNames(between string) (names []paintName) {
	for c := range attribute.CauseCount {
		names = append(names, paintName{c.String(), strings.TrimPrefix(c.Meaning(), "was "), true})
	}
	kernel := "the GPU runs a kernel"
	if between != "" {
		kernel = "a range that stands for the GPU's work"
	}
	return append(names,
		paintName{"short gaps", "under --min-gap, and so given no cause", true},
		paintName{"kernel", kernel, false},
		paintName{"copy", "the GPU copies or sets memory, or runs a graph", false},
		paintName{"GC cycle", "the garbage collector marks, beside the program", false},
		paintName{"range", "a stretch that the program named", false})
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

func (b *builder) place(at summary.Location) id {
	key := [2]string{at.Function(), summary.Location{Frame: at.Caller}.Function()}
	if _, ok := b.placeIDs[key]; !ok {
		b.placeIDs[key] = id(len(b.placeIDs))
	}
	return b.placeIDs[key]
}

var otherStacks = event.Stack{{Function: "(stacks past the limit)", Origin: event.System}}

// stack gives equal stacks one id, whichever processes they are from.
func (p *processBuilder) stack(n model.StackID) id { return p.sentStack(n, 0) }

// sentStack is stack for a closure that another goroutine may have sent.
func (p *processBuilder) sentStack(n, sender model.StackID) id {
	both := [2]model.StackID{n, sender}
	if known, ok := p.stacks[both]; ok {
		return known
	}
	frames := p.source.StackOf(&attribute.Place{Stack: n, Sender: sender})
	if n == model.OtherStacks {
		frames = otherStacks
	}
	var key []byte
	at := summary.Locate(frames)
	s := stack{Site: slices.Index(frames, at.Frame), Place: p.place(at)}
	if at.Caller != nil {
		s.Caller = p.frame(at.Caller)
	}
	for _, f := range frames {
		s.Frames = append(s.Frames, p.frame(f))
		key = binary.AppendUvarint(key, uint64(p.frame(f)))
	}
	p.stacks[both] = intern(p.stackIDs, &p.Stacks, string(key), func() stack { return s })
	return p.stacks[both]
}

func (b *builder) name(n model.Name) string { return printable(b.f.Report.Names[n]) }

func basisNote(basis attribute.Basis, stack model.StackID) string {
	if basis == attribute.Inferred {
		return "A thread that C created did this. Its goroutine and stack are inferred."
	} else if basis == attribute.Sampled && stack != 0 {
		return "The stack is that of a like call."
	}
	return ""
}

// A namedKey sets apart the tags of work, ranges, pauses and short gaps.
type namedKey struct {
	paint         paint
	name          model.Name
	stack, sender model.StackID
	basis         attribute.Basis
}

func (p *processBuilder) namedTag(key namedKey) id {
	n, ok := p.namedTags[key]
	if !ok {
		t := tag{Paint: key.paint, Text: p.name(key.name), Stack: p.sentStack(key.stack, key.sender), Note: basisNote(key.basis, key.stack)}
		n = p.tag(t)
		p.namedTags[key] = n
	}
	return n
}

type pieceKey struct {
	attribute.Place
	device *attribute.Device
}

func (p *processBuilder) pieceTag(at attribute.Place, d *attribute.Device) id {
	n, ok := p.pieceTags[pieceKey{at, d}]
	if !ok {
		n = p.tag(p.describe(at, d))
		p.pieceTags[pieceKey{at, d}] = n
	}
	return n
}

func (p *processBuilder) describe(at attribute.Place, d *attribute.Device) tag {
	t := tag{
		Paint: paint(at.Cause), Text: p.name(at.Reason), Says: at.Cause.Meaning(), Subject: "The launcher",
		Stack: p.sentStack(at.Stack, at.Sender), Next: p.stack(at.Next), IsBetween: at.Basis == attribute.Between,
		WakerStack: p.stack(at.WakerStack), IsPassedOn: !at.Via.IsEmpty(), Note: basisNote(at.Basis, at.Stack),
	}
	if t.IsPassedOn {
		t.WaitStack = p.stack(at.Via.Links()[0].Stack)
	}
	switch at.Cause {
	case attribute.STW:
		t.Subject, t.Says, t.IsPassedOn = "The runtime", "stopped the world", false
	case attribute.Profiler:
		if t.Text != "" { // it is a pause's reason
			t.Subject, t.Says, t.IsPassedOn = "The profiler", "stopped the world", false
		}
	case attribute.Blocked:
		if t.Text != "" {
			t.Says = "was blocked"
		}
	case attribute.Finalizer:
		t.Says = "was running a finalizer or a cleanup"
	case attribute.Queued:
		t.Says = "had launched the work, but its stream waited"
	case attribute.OtherProcess:
		t.Subject, t.Says = "Another process", "had the GPU"
	}
	if d != nil && t.IsBetween && d.Mix(&at) != nil {
		t.Mix = intern(p.mixIDs, &p.Mixes, pieceKey{attribute.Place{Who: at.Who, IsStartUp: at.IsStartUp}, d}, func() []sampled { return p.mix(d.Mix(&at)) })
	}
	return t
}

func (p *processBuilder) mix(shares []attribute.Share) (mix []sampled) {
	var all int64
	for _, s := range shares {
		all += s.Samples
	}
	for _, s := range shares {
		mix = append(mix, sampled{p.stack(s.Stack), float64(s.Samples) / float64(all)})
	}
	return mix
}
