package page

import (
	"fmt"
	"iter"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// A deviceBuilder goes through one device's work in order, and adds the idle time between.
type deviceBuilder struct {
	*processBuilder
	device
	of *attribute.Device
	// others is when other processes had the GPU, and unseen is when work may be missing from the report.
	others, unseen interval.Set

	nextGap func() (*attribute.TimelineGap, bool)
	gap     *attribute.TimelineGap // the first that is yet to be added, or nil
	// The end and the tag of the work that ends last so far.
	latestEnd int64
	latestTag id
}

func (p *processBuilder) addDevice(d *attribute.Device) {
	b := &deviceBuilder{processBuilder: p, of: d, others: attribute.Busy(d.Others, interval.Always), latestEnd: d.Span.Start}
	b.device = device{
		Name: p.out.Name, Label: "work", Worst: map[int]worstGap{},
		Gaps: p.newTrack("tag", "who", "before"), Idle: p.newTrack(pieceColumns...), StartUp: p.newTrack("tag"),
	}
	if p.f.Between == "" {
		b.Label = fmt.Sprint("GPU ", d.GPU)
		b.Name += ", " + b.Label
		b.unseen = interval.Union(slices.Clone(p.source.GPUUnseen))
	}
	b.addStartUp()

	nextGap, stop := iter.Pull(p.timeline.Gaps(d))
	defer stop()
	b.nextGap = nextGap
	b.gap, _ = nextGap()
	for w := range p.timeline.Work(d) {
		tag := p.workTag(w)
		p.rowFor(&b.Work, w.Span).add(w.Clip(d.Span), tag, p.goroutine(w.Launch.Goroutine()))
		p.member(w.Launch.Goroutine()).isLauncher = true
		b.addIdle(w.Start, &w.Launch, tag)
		if w.End > b.latestEnd {
			b.latestEnd, b.latestTag = w.End, tag
		}
	}
	// A sample of a running program can end in a gap.
	b.addIdle(d.Span.End, new(attribute.Launch), 0)
	p.out.Devices = append(p.out.Devices, b.device)
}

func (b *deviceBuilder) addStartUp() {
	span := b.of.StartUp
	note := "Most of this time went to work that is done only once. The verdict and the advice leave it out."
	if b.f.Verdict.IsAboutStartUp() {
		before := b.f.Of(profile.BeforeWork).Where(b.of.Has).Time()
		span = interval.Span{Start: b.of.Span.Start - before, End: b.of.Span.Start + span.Len()}
		note = "The program had no steady work yet. The verdict is about this time."
	}
	if span.Len() > 0 {
		b.StartUp.add(span, b.tag(tag{Paint: paintRange, Text: "start-up", Note: note}))
	}
}

// addIdle adds the time from the latest work up to end, when the work with that launch and tag starts.
func (b *deviceBuilder) addIdle(end int64, launch *attribute.Launch, tag id) {
	for ; b.gap != nil && b.gap.End <= end; b.gap, _ = b.nextGap() {
		b.addGap(b.gap, tag)
	}
	idle := interval.Span{Start: b.latestEnd, End: end}
	if idle.Len() == 0 || idle.Len() >= b.f.MinGap || b.unseen.Overlap(idle) > 0 {
		return
	}
	b.member(launch.Goroutine()).idle += idle.Len()
	for part, isShared := range b.others.Parts(idle) {
		if !isShared {
			b.Idle.add(part, b.namedTag(launchKey(paintShort, launch)), b.goroutine(launch.Goroutine()), 0, 0, 0, 0)
		}
	}
}

func (b *deviceBuilder) addGap(gap *attribute.TimelineGap, nextWork id) {
	for _, worst := range b.f.Worst {
		if worst.Span == gap.Span && worst.PID == b.of.PID && worst.Device == b.of.ID {
			b.Worst[b.Gaps.Count] = b.worstGap(worst)
		}
	}
	b.Gaps.add(gap.Span, nextWork, b.goroutine(gap.Launch.Goroutine()), b.latestTag)
	b.member(gap.Launch.Goroutine()).idle += gap.Len()
	for i := range gap.Pieces {
		piece := &gap.Pieces[i]
		b.blameCaller(piece, b.kindOf(piece.Place, b.of).caller)
		b.countWaker(piece)
	}
	b.addPieces(b.Idle, gap.Pieces, b.of)
}

func (p *processBuilder) workTag(w *attribute.LaunchedWork) id {
	key := launchKey(paintCopy, &w.Launch)
	key.name = w.Name
	if w.Kind == model.Kernel {
		key.paint = paintKernel
	}
	return p.namedTag(key)
}

func launchKey(paint paint, launch *attribute.Launch) namedKey {
	key := namedKey{paint: paint, stack: launch.Stack, sender: launch.Sender, basis: launch.Basis}
	if launch.IsInferred() {
		key.basis = profile.Inferred
	}
	return key
}
