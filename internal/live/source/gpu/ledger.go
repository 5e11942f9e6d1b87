package gpu

import "github.com/gonvtx/gonvtx/internal/event"

// A ledger keeps account of the time for which all work has been recorded.
// Missing work would look like an idle GPU, so any doubt counts as a loss.
type ledger struct {
	out    Output
	record event.GPURecord // the one being written, which would otherwise be allocated
	seenTo int64           // the end of the last GPUSeen

	dropped, unfinished loss
	// streams holds the end of the latest work on recently used streams.
	streams [streamSlots]streamEnd
}

// streamSlots is more than the streams that programs keep busy at once. If two
// share a slot, a loss only begins earlier than it had to.
const streamSlots = 64

type streamEnd struct {
	device, stream uint64
	end            int64
}

// A loss is missing work whose span has not been written yet.
type loss struct {
	isOpen bool
	from   int64 // none of the work began before this
	until  int64 // all of it had been launched by this time
	count  uint64
}

func (l *loss) add(from, until int64, count uint64) {
	if !l.isOpen {
		*l = loss{isOpen: true, from: from}
	}
	l.from, l.until = min(l.from, from), max(l.until, until)
	l.count += count
}

// work notes work that was recorded, and was launched no earlier than the given time.
func (l *ledger) work(r *event.GPURecord, launchedAfter int64) {
	slot := &l.streams[r.Stream%streamSlots]
	if slot.device != r.Device || slot.stream != r.Stream || slot.end < r.End {
		*slot = streamEnd{r.Device, r.Stream, r.End}
	}
	// Dropped work may wait in its stream for long after its launch. Work that
	// was launched later is the best evidence that it has had its turn.
	if l.dropped.isOpen && launchedAfter > l.dropped.until {
		l.close(&l.dropped, event.GPULostDropped, r.Start)
	}
}

// leftUnfinished notes work that had not ended when the capture did. A stream
// runs its work in order, so this began after all of the stream's that has ended.
func (l *ledger) leftUnfinished(r *event.GPURecord, launchedAfter int64) {
	from := max(r.Start, launchedAfter)
	if slot := l.streams[r.Stream%streamSlots]; slot.device == r.Device && slot.stream == r.Stream {
		from = max(from, slot.end)
	}
	l.unfinished.add(from, from, 1)
}

func (l *ledger) close(open *loss, reason string, at int64) {
	l.record = event.GPURecord{
		Kind: event.GPULost, Start: open.from, End: max(at, open.from), Name: reason, Count: open.count,
	}
	l.out.Write(&l.record)
	*open = loss{}
}

// advance says that every record from before that time has been written or counted.
func (l *ledger) advance(to int64) {
	if l.dropped.isOpen {
		to = min(to, l.dropped.from)
	}
	if to > l.seenTo {
		l.record = event.GPURecord{Kind: event.GPUSeen, Start: l.seenTo, End: to}
		l.out.Write(&l.record)
		l.seenTo = to
	}
}

// finish ends the account at the time when recording stopped.
func (l *ledger) finish(at int64) {
	if l.dropped.isOpen {
		l.close(&l.dropped, event.GPULostDropped, at)
	}
	if l.unfinished.isOpen {
		l.close(&l.unfinished, event.GPULostUnfinished, at)
	}
	l.advance(at)
}
