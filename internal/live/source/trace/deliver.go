package trace

import "github.com/gonvtx/gonvtx/internal/event"

// These methods account for all time: each nanosecond of a capture ends up in
// a Decoded or in a Dropped, and so does each cycle that the runtime counts.

// interrupt delivers what the decoder has, since the trace breaks off there.
func (s *Source) interrupt(why string) {
	// After a break with no reading since, its cycles' numbers cannot be known.
	if d := s.decoder; d != nil && s.lost == "" && d.now > s.delivered {
		s.cycles += uint64(d.cycles.endedBy(d.now))
		s.complete(d.now, s.totals.Last.Goal, true)
		s.markDecoded(d.now, s.totals.Last.MaxProcs)
	}
	s.account(0)
	s.dropDecoder()
	s.lost = why
}

// finish delivers everything up to a cut.
func (s *Source) finish(c cut, flush, last bool) {
	if c.At < s.delivered {
		return
	}
	d, seen, resumed := s.decoder, uint64(0), c.At
	if d != nil {
		seen, resumed = uint64(d.cycles.endedBy(c.At)), min(max(d.began, s.delivered), c.At)
	}
	missing := c.Cycles - min(s.cycles+seen, c.Cycles)
	if s.lost == "" && missing > 0 {
		s.lost, resumed = event.DroppedCycles, c.At
	}
	// Instants go out in order of time, and those of the decoder follow its start.
	dropped := event.Event{Kind: event.Dropped, Start: resumed, End: resumed, Span: uint64(resumed - s.delivered), Reason: s.lost, Cycles: missing}
	dropped.Events = max(1, uint64(s.rate*float64(dropped.Span)))
	if s.lost != "" && s.lost != event.DroppedCycles {
		s.out.Emit(dropped)
	}
	if s.cycles = c.Cycles; d != nil {
		s.complete(c.At, c.Goal, last)
		if s.out.Wants(event.Throttled) {
			s.throttle.emit(d, c.threads, c.At)
		}
	}
	if s.lost == event.DroppedCycles {
		s.out.Emit(dropped)
	}
	if s.lost != "" {
		s.delivered = resumed
	}
	s.totals.Emit(c.Reading, true, flush)
	if d != nil && d.began <= c.At {
		s.lost = ""
		s.markDecoded(c.At, c.MaxProcs)
	}
}

func (s *Source) complete(at int64, goal uint64, last bool) {
	s.decoder.cycles.deliver(s.out, at, s.cycles, goal)
	s.decoder.finish(at, last)
}

func (s *Source) markDecoded(at int64, maxProcs uint64) {
	s.decoder.emitDecoded(s.delivered, at, maxProcs)
	s.delivered = at
}

func (d *decoder) emitDecoded(from, to int64, maxProcs uint64) {
	d.out.Emit(event.Event{
		Kind: event.Decoded, Start: to, End: to, Span: uint64(to - from),
		MaxProcs: maxProcs, Marking: uint64(d.cycles.ageAt(to)), Topics: d.out.Topics,
		HasGC: event.Bit(d.out.Wants(event.Cycle)), HasSched: event.Bit(d.out.Wants(event.Blocked)),
	})
}
