package timeline

import "github.com/gonvtx/gonvtx/internal/event"

// An event takes some 400 bytes of a recording, and 20 when packed. So the
// recorder gets only this many a second as JSON, after a first burst.
const (
	plainPerSecond = 500
	plainBurst     = 4000
	// Ranges this long are what a viewer shows, and they may borrow from the future.
	worthSeeing = 1e6
	// carrierBytes keeps a carrier far under the readers' limit for one event.
	carrierBytes = 32 << 10
)

// A crowd is the events that come too fast to be written one by one.
type crowd struct {
	packer event.Packer
	// paidTo is the time at which the plain events so far will have been earned.
	paidTo int64
}

// pack reports whether it has taken e.
func (t *Timeline) pack(e *event.Event) bool {
	if t.capture.HasTool() || !e.Kind.Packable() {
		return false
	}
	const each = int64(1e9 / plainPerSecond)
	c, credit := &t.crowd, plainBurst*each
	if e.End-e.Start >= worthSeeing {
		credit += credit / 5
	}
	if c.paidTo-e.End < credit {
		c.paidTo = max(c.paidTo, e.End) + each
		return false
	}
	if c.packer.Add(e); c.packer.Len() >= carrierBytes {
		t.unload()
	}
	return true
}

func (t *Timeline) unload() {
	if t.crowd.packer.Len() > 0 {
		carrier := t.crowd.packer.Carrier()
		t.submit(&carrier, nil)
	}
}
