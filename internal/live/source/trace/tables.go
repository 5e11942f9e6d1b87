package trace

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"
)

// tables is one generation, sorted out. Its memory is used again for the next.
type tables struct {
	strings, stacks [][]byte // by number, not decoded
	samples         []sample
	batches         []batch // of events, by thread and then in order
	clock           traceClock
	// maxID bounds the numbers of strings and stacks. They count up from 1 in
	// each generation, and each takes some of its bytes.
	maxID uint64
}

type sample struct {
	ticks                    int64
	thread, goroutine, stack uint64
}

// A traceClock converts the trace's ticks to the monotonic clock.
type traceClock struct {
	ticks, ns int64 // one instant: the generation's start
	nsPerTick float64
	// wholeNs is nsPerTick if that is a whole number, as it is but on Windows.
	// Converting to floating point and back takes a tenth of the decoder's time.
	wholeNs int64
}

func (c *traceClock) at(ticks int64) int64 {
	if c.wholeNs != 0 {
		return c.ns + (ticks-c.ticks)*c.wholeNs
	}
	return c.ns + int64(float64(ticks-c.ticks)*c.nsPerTick)
}

func (t *tables) load(g generation) error {
	t.release()
	t.maxID = uint64(g.size())
	for _, data := range g.batches {
		if len(data) == 1 && data[0] == tagEndGeneration {
			continue
		}
		b, _, err := parseBatch(data)
		if err == nil && len(b.body) > 0 {
			err = t.add(b)
		}
		if err != nil {
			return err
		}
	}
	slices.SortStableFunc(t.batches, func(a, b batch) int { return cmp.Compare(a.thread, b.thread) })
	if t.clock.nsPerTick == 0 { // any but the first generation can do with the one before's
		return errors.New("the trace does not give its clock")
	}
	return nil
}

// release lets go of the generation's bytes, which are on the program's heap.
func (t *tables) release() {
	clear(t.strings)
	clear(t.stacks)
	clear(t.batches)
	t.strings, t.stacks, t.samples, t.batches = t.strings[:0], t.stacks[:0], t.samples[:0], t.batches[:0]
}

func (t *tables) add(b batch) error {
	r := reader{rest: b.body[1:]}
	switch b.body[0] {
	case tagStrings:
		for len(r.rest) > 0 {
			r.expect(tagString)
			id := r.number()
			t.strings = t.put(t.strings, id, r.bytes(r.number()))
		}
	case tagStacks:
		for len(r.rest) > 0 {
			r.expect(tagStack)
			id, frames, from := r.number(), r.number(), r.rest
			for n := 4 * frames; n > 0 && !r.damaged; n-- {
				r.number()
			}
			t.stacks = t.put(t.stacks, id, from[:len(from)-len(r.rest)])
		}
	case tagSamples:
		for len(r.rest) > 0 {
			r.expect(tagSample)
			ticks, thread, _ := r.number(), r.number(), r.number()
			t.samples = append(t.samples, sample{int64(ticks), thread, r.number(), r.number()})
		}
	case tagSync:
		r.expect(tagFrequency)
		perSecond := r.number()
		r.expect(tagClockSnapshot)
		t.clock = traceClock{ticks: b.ticks + int64(r.number()), ns: int64(r.number()), nsPerTick: 1e9 / float64(max(perSecond, 1))}
		// But for Windows, the ticks are the monotonic clock itself, and the two
		// readings differ only by the delay between them.
		if same := t.clock.ticks * int64(math.Round(t.clock.nsPerTick)); time.Duration(same-t.clock.ns).Abs() < time.Second && t.clock.nsPerTick == math.Round(t.clock.nsPerTick) {
			t.clock.ns, t.clock.wholeNs = same, int64(t.clock.nsPerTick)
		}
	default:
		t.batches = append(t.batches, b)
	}
	if r.damaged {
		return errDamaged
	}
	return nil
}

func (t *tables) put(table [][]byte, id uint64, value []byte) [][]byte {
	if id >= t.maxID {
		return table
	}
	for id >= uint64(len(table)) {
		table = append(table, nil)
	}
	table[id] = value
	return table
}

func get(table [][]byte, id uint64) []byte {
	if id < uint64(len(table)) {
		return table[id]
	}
	return nil
}

// startsTrace reports whether the tracer was off just before this generation.
// The generations' numbers do not show that.
func (t *tables) startsTrace() bool {
	id := slices.IndexFunc(t.strings, func(s []byte) bool { return string(s) == "start trace" })
	for i := 0; id >= 0 && i < len(t.batches); i++ {
		for c := (cursor{batches: t.batches[i : i+1]}); c.next(); {
			if c.tag == tagSTWBegin && c.args[0] == uint64(id) {
				return true
			}
		}
	}
	return false
}
