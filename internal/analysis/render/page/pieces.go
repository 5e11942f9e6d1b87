package page

import (
	"cmp"
	"fmt"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/verdict"
)

// A pieceKey sets apart the tags of pieces. device is nil unless the piece is a gap's.
type pieceKey struct {
	attribute.Place
	device *attribute.Device
}

// A pieceKind is what the pieces of one key have in common.
type pieceKind struct {
	tag id
	// caller is the role that the profile blames in place of a library's own goroutine, or "".
	caller string
}

func (p *processBuilder) kindOf(at attribute.Place, d *attribute.Device) *pieceKind {
	if known := p.pieceKinds[pieceKey{at, d}]; known != nil {
		return known
	}
	s := p.source.SampleAt(&at)
	t := p.describe(&at, s)
	if d != nil && d.Mix(&at) != nil {
		t.Mix, t.MixNote = p.mix(at, d), mixNote(&at, d.Mix(&at))
	} else if d != nil {
		t.Site = p.siteID(s, d)
	}
	kind := &pieceKind{tag: p.tag(t)}
	if len(s.Chain) < len(at.Via.Links()) {
		kind.caller = s.Goroutine
	}
	p.pieceKinds[pieceKey{at, d}] = kind
	return kind
}

// blameCaller ends a piece's chain where the profile does: at the goroutine that called the library.
func (p *processBuilder) blameCaller(piece *attribute.Piece, caller string) {
	for w := piece.Waiter; w != nil && caller != ""; w = w.Waiter {
		if p.source.GoroutineName(w.Goroutine) == caller {
			piece.Goroutine, piece.Waiter = w.Goroutine, w.Waiter
			return
		}
	}
}

// waitOf returns a waiter's wait, from which Before leads back to the launcher's. It is 0 for nil.
func (p *processBuilder) waitOf(waiter *attribute.Waiter) id {
	if waiter == nil {
		return 0
	}
	link := waiter.Link
	w, isKnown := p.links[link]
	if !isKnown {
		stack := p.stackAt(attribute.Place{Stack: link.Stack, Who: link.Who})
		w = wait{Says: verdict.WaitWords(p.source.StepOf(link).Means), Stack: stack, WakerStack: p.stack(link.WakerStack)}
		p.links[link] = w
	}
	w.Before, w.Who = p.waitOf(waiter.Waiter), p.goroutine(waiter.Goroutine)
	return intern(p.waitIDs, &p.Waits, w, func() wait { return w })
}

// describe says what the culprit was doing.
func (p *processBuilder) describe(at *attribute.Place, site *profile.Sample) tag {
	t := tag{
		Paint: paint(at.Cause), Text: p.name(at.Reason), Says: at.Cause.Meaning(), Subject: "An unknown goroutine",
		Stack: p.stackOf(site), Next: p.stack(at.Next), IsBetween: at.Basis == profile.Between,
		WakerStack: p.stack(at.WakerStack), IsPassedOn: len(site.Chain) > 0, Note: basisNote(at.Basis, at.Stack),
	}
	if at.Stack == model.OtherStacks {
		t.Stack = p.stack(at.Stack)
	}
	switch {
	case at.IsHeldUp:
		t.Says, t.IsPassedOn = "was slow to stop for a pause, while the other goroutines had stopped", false
	case at.Cause == profile.STW:
		t.Subject, t.Says, t.IsPassedOn = "The runtime", "paused the whole program", false
	case at.Cause == profile.Profiler && t.Text != "": // the text is a pause's reason
		t.Subject, t.Says, t.IsPassedOn = "The profiler", "paused the whole program", false
	case site.Outside != "":
		t.Says = "was waiting for " + site.Outside.Words()
	case at.Cause == profile.Blocked && t.Text != "":
		t.Says = "was blocked"
	case at.Cause == profile.Finalizer:
		t.Says = "was running a finalizer or a cleanup"
	case at.Cause == profile.Queued:
		t.Says = "had launched the work, but its stream waited"
	case at.Cause == profile.OtherProcess:
		t.Subject, t.Says = "Another process", "was using the GPU"
	}
	switch {
	case site.IsBrokenOff && at.Cause == profile.Blocked && !at.Via.IsEmpty():
		t.Note = "Another goroutine ended this wait, but the report does not show what that one did."
	case site.IsBehind(profile.ByCPU):
		holder := cmp.Or(printable(profile.ShortName(site.Goroutine)), "the goroutine")
		t.Note = fmt.Sprintf("This is the stack of %s, which had the CPU.", holder)
	}
	return t
}

// mixNote says whose samples a mix has, if they are not the culprit's own.
func mixNote(at *attribute.Place, shares []attribute.Share) string {
	switch {
	case shares[0].In != nil:
		return fmt.Sprintf("It probably waited for process %d, which was running this code.", shares[0].In.PID)
	case at.Cause == profile.Native:
		return "This is the C code that it ran or waited in."
	case at.Cause == profile.Runnable || at.Cause == profile.RunnableGC:
		return "This code had the CPUs meanwhile."
	}
	return ""
}

// mix returns the samples that divide a place's time among stacks and sites.
func (p *processBuilder) mix(at attribute.Place, d *attribute.Device) id {
	// Many places differ only in what has no bearing on the mix, which can be long.
	at.WakerStack, at.WakerWho = 0, 0
	// A chain has a bearing only if it ends in a library's goroutine, whose stacks go on into their caller's.
	if len(p.source.SampleAt(&attribute.Place{Via: at.Via}).Stack) == 0 {
		at.Via = attribute.Chain{}
	}
	if at.Basis == profile.Between {
		at.Stack, at.Next = 0, 0
	}
	return intern(p.mixIDs, &p.Mixes, pieceKey{at, d}, func() (mix []sampled) {
		shares := d.Mix(&at)
		var all int64
		for _, s := range shares {
			all += s.Samples
		}
		for _, s := range shares {
			part := p.source.SampleAt(new(at.SampledAs(s)))
			mix = append(mix, sampled{p.stackOf(part), profile.Ratio(s.Samples, all), p.siteID(part, d)})
		}
		return mix
	})
}
