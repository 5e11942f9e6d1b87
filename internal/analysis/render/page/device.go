package page

import (
	"fmt"
	"iter"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

func (p *processBuilder) addDevice(d *attribute.Device) {
	out := device{
		Name: fmt.Sprintf("%s, GPU %d", p.out.Name, d.GPU), Label: fmt.Sprintf("GPU %d", d.GPU),
		Gaps: p.newTrack("tag", "who", "before"), Idle: p.newTrack(pieceColumns...), StartUp: p.newTrack("tag"),
	}
	if p.f.Between != "" {
		out.Name, out.Label = p.out.Name, "work"
	}
	if d.StartUp.Len() > 0 {
		const note = "Most of this time went to work that is done only once. The verdict and the advice leave it out."
		out.StartUp.add(d.StartUp, p.tag(tag{Paint: paintRange, Text: "start-up", Note: note}))
	}
	nextGap, stop := iter.Pull(p.timeline.Gaps(d))
	defer stop()
	gap, _ := nextGap()
	others := attribute.Busy(d.Others, interval.Always)
	var latestTag id // of the work that ends last so far
	latestEnd := interval.Always.Start
	for w := range p.timeline.Work(d) {
		tag, who := p.workTag(w), p.goroutine(w.Launch.Goroutine())
		p.rowFor(&out.Work, w.Span).add(w.Span, tag, who)
		p.member(w.Launch.Goroutine()).isLauncher = true
		if idle := (interval.Span{Start: latestEnd, End: w.Start}); gap != nil && gap.Span == idle {
			out.Gaps.add(gap.Span, tag, p.goroutine(gap.Launch.Goroutine()), latestTag)
			p.addGap(out.Idle, gap, d)
			gap, _ = nextGap()
		} else if idle.Len() > 0 && idle.Len() < p.f.MinGap {
			p.addShortGap(out.Idle, idle, &w.Launch, others)
		}
		if w.End > latestEnd {
			latestEnd, latestTag = w.End, tag
		}
	}
	p.out.Devices = append(p.out.Devices, out)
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

func (p *processBuilder) addGap(idle *track, gap *attribute.TimelineGap, d *attribute.Device) {
	p.addPieces(idle, gap.Pieces, d)
	p.member(gap.Launch.Goroutine()).idle += gap.Len()
	for i := range gap.Pieces {
		p.countWaker(&gap.Pieces[i])
	}
}

// addShortGap leaves out the time in which other processes had the GPU.
func (p *processBuilder) addShortGap(idle *track, gap interval.Span, launch *attribute.Launch, others interval.Set) {
	tag, who := p.namedTag(launchKey(paintShort, launch)), p.goroutine(launch.Goroutine())
	p.member(launch.Goroutine()).idle += gap.Len()
	for part, isShared := range others.Parts(gap) {
		if !isShared {
			idle.add(part, tag, who, 0, 0, 0, 0)
		}
	}
}
