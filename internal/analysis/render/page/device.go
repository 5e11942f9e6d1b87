package page

import (
	"fmt"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

func (p *processBuilder) addDevice(d *attribute.Device) {
	out := device{
		Name: fmt.Sprintf("%s, GPU %d", p.out.Name, d.GPU), Label: fmt.Sprintf("GPU %d", d.GPU),
		Gaps: p.newTrack("tag", "who", "before"), Idle: p.newTrack(pieceColumns...),
	}
	if p.f.Options.Between != "" {
		out.Name, out.Label = p.out.Name, "work"
	}
	tags := make([]id, len(d.Work))
	for i := range d.Work {
		w := &d.Work[i]
		launch, _ := d.LaunchOf(i)
		key := namedKey{paintCopy, w.Name, launch.Stack, basisOf(&launch)}
		if w.IsKernel || p.f.Options.Between != "" {
			key.paint = paintKernel
		}
		tags[i] = p.namedTag(key)
		p.rowFor(&out.Work, w.Span).add(w.Span, tags[i], p.goroutine(launch.Goroutine))
		p.member(launch.Goroutine).isLauncher = true
	}
	short := shortGaps{processBuilder: p, d: d, idle: out.Idle, others: attribute.Busy(d.Others), next: 1, end: d.Work[0].End}
	for gap := range d.Gaps {
		short.addUpTo(gap.AfterIndex)
		out.Gaps.add(gap.Span, tags[gap.AfterIndex], p.goroutine(gap.Goroutine), tags[gap.BeforeIndex])
		pieces := gap.Pieces()
		p.addPieces(out.Idle, pieces, d)
		p.member(gap.Goroutine).idle += gap.Len()
		for i := range pieces {
			p.countWaker(&pieces[i])
		}
	}
	short.addUpTo(len(d.Work))
	p.out.Devices = append(p.out.Devices, out)
}

func basisOf(launch *attribute.Launch) attribute.Basis {
	if launch.ByC && launch.Goroutine != 0 {
		return attribute.Inferred
	}
	return launch.Basis
}

// shortGaps adds the idle times that lie between a device's gaps.
type shortGaps struct {
	*processBuilder
	d      *attribute.Device
	idle   *track
	others interval.Set // when other processes had the GPU
	next   int          // the work that it has come to
	end    int64        // of all the work before that
}

func (s *shortGaps) addUpTo(work int) {
	for ; s.next < work; s.next++ {
		w := &s.d.Work[s.next]
		if gap := (interval.Span{Start: s.end, End: w.Start}); gap.Len() > 0 && gap.Len() < int64(s.f.Options.MinGap) {
			launch, _ := s.d.LaunchOf(s.next)
			tag, who := s.namedTag(namedKey{paint: paintShort, stack: launch.Stack, basis: basisOf(&launch)}), s.goroutine(launch.Goroutine)
			s.member(launch.Goroutine).idle += gap.Len()
			parts := interval.Set{gap}
			if busy := s.others.Touching(gap); len(busy) > 0 {
				parts = parts.Without(busy)
			}
			for _, part := range parts {
				s.idle.add(part, tag, who, 0, 0, 0)
			}
		}
		s.end = max(s.end, w.End)
	}
}
