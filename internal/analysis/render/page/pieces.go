package page

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// A pieceKey sets apart the tags of pieces. device is nil unless the piece is a gap's.
type pieceKey struct {
	attribute.Place
	device *attribute.Device
}

func (p *processBuilder) pieceTag(at attribute.Place, d *attribute.Device) id {
	n, ok := p.pieceTags[pieceKey{at, d}]
	if ok {
		return n
	}
	t := p.describe(&at)
	if d != nil && d.Mix(&at) != nil {
		t.Mix, t.MixNote = p.mix(at, d), mixNote(&at, d.Mix(&at))
	} else if d != nil {
		t.Site = p.siteID(&at, d)
	}
	n = p.tag(t)
	p.pieceTags[pieceKey{at, d}] = n
	return n
}

// describe says what the culprit was doing.
func (p *processBuilder) describe(at *attribute.Place) tag {
	t := tag{
		Paint: paint(at.Cause), Text: p.name(at.Reason), Says: at.Cause.Meaning(), Subject: "An unknown goroutine",
		Stack: p.stackAt(at), Next: p.stack(at.Next), IsBetween: at.Basis == profile.Between,
		WakerStack: p.stack(at.WakerStack), IsPassedOn: !at.Via.IsEmpty(), Note: basisNote(at.Basis, at.Stack),
	}
	site := p.source.SampleAt(at)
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

// mixNote says whose samples a mix has.
func mixNote(at *attribute.Place, shares []attribute.Share) string {
	var first string
	switch {
	case shares[0].In != nil:
		first = fmt.Sprintf("It probably waited for process %d, which was running this code.", shares[0].In.PID)
	case at.Cause == profile.Runnable || at.Cause == profile.RunnableGC:
		first = "This code had the CPUs meanwhile."
	}
	return strings.TrimSpace(first + " These shares come from the CPU samples of all such gaps together.")
}

// mix returns the samples that divide a place's time among stacks and sites.
func (p *processBuilder) mix(at attribute.Place, d *attribute.Device) id {
	// Many places differ only in what has no bearing on the mix, which can be long.
	at.Via, at.WakerStack, at.WakerWho = attribute.Chain{}, 0, 0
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
			part := at.SampledAs(s)
			mix = append(mix, sampled{p.stackAt(&part), float64(s.Samples) / float64(all), p.siteID(&part, d)})
		}
		return mix
	})
}
