package wire

import (
	"cmp"
	"errors"
	"iter"
	"math"
	"slices"
	"time"
	"unsafe"
)

// Tables is one generation, sorted out. Its memory is used again for the next.
type Tables struct {
	Samples []Sample
	Clock   Clock

	strings, stacks []entry  // by number
	bodies          [][]byte // of the batches that hold those
	batches         []batch  // of events, by thread and then in order
	// maxID bounds the numbers of strings and stacks. They count up from 1 in
	// each generation, and each takes some of its bytes.
	maxID uint64
}

// An entry is where a string or a stack is, not decoded. It is no slice, since
// there are thousands, and every GC cycle of the program would scan them.
type entry struct{ body, start, end uint32 }

// A Sample is a CPU sample. Its goroutine is 0 if the thread had none.
type Sample struct {
	Ticks                    int64
	Thread, Goroutine, Stack uint64
}

// A Clock converts the trace's ticks to the monotonic clock.
type Clock struct {
	ticks, ns int64 // one instant: the generation's start
	nsPerTick float64
	// wholeNs is nsPerTick if that is a whole number, as it is but on Windows.
	// Converting to floating point and back takes a tenth of the decoder's time.
	wholeNs int64
}

// Start returns when the generation began.
func (c *Clock) Start() int64 { return c.ns }

// At returns the time of an event or a sample.
func (c *Clock) At(ticks int64) int64 {
	if c.wholeNs != 0 {
		return c.ns + (ticks-c.ticks)*c.wholeNs
	}
	return c.ns + int64(float64(ticks-c.ticks)*c.nsPerTick)
}

// Load takes a generation, whose bytes must not change until Release.
func (t *Tables) Load(g Generation) error {
	t.Release()
	t.maxID = uint64(g.Size())
	for _, data := range g.Batches {
		if EndsGeneration(data) {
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
	if t.Clock.nsPerTick == 0 { // any but the first generation can do with the one before's
		return errors.New("the trace does not give its clock")
	}
	return nil
}

// Release lets go of the generation's bytes, which are on the program's heap.
func (t *Tables) Release() {
	clear(t.bodies)
	t.bodies = t.bodies[:0]
	clear(t.batches)
	t.strings, t.stacks, t.Samples, t.batches = t.strings[:0], t.stacks[:0], t.Samples[:0], t.batches[:0]
}

func (t *Tables) add(b batch) error {
	r := reader{rest: b.body[1:]}
	switch b.body[0] {
	case TagStrings:
		t.bodies = append(t.bodies, b.body)
		for len(r.rest) > 0 {
			r.expect(TagString)
			id := r.number()
			text := r.bytes(r.number())
			t.strings = t.put(t.strings, id, len(text), len(r.rest))
		}
	case TagStacks:
		t.bodies = append(t.bodies, b.body)
		for len(r.rest) > 0 {
			r.expect(TagStack)
			id, frames, from := r.number(), r.number(), r.rest
			for n := 4 * frames; n > 0 && !r.damaged; n-- {
				r.number()
			}
			t.stacks = t.put(t.stacks, id, len(from)-len(r.rest), len(r.rest))
		}
	case TagSamples:
		for len(r.rest) > 0 {
			r.expect(TagSample)
			ticks, thread, _ := r.number(), r.number(), r.number()
			t.Samples = append(t.Samples, Sample{int64(ticks), thread, r.number(), r.number()})
		}
	case TagSync:
		r.expect(TagFrequency)
		perSecond := r.number()
		r.expect(TagClockSnapshot)
		t.Clock = Clock{ticks: b.ticks + int64(r.number()), ns: int64(r.number()), nsPerTick: 1e9 / float64(max(perSecond, 1))}
		// But for Windows, the ticks are the monotonic clock itself, and the two
		// readings differ only by the delay between them.
		if same := t.Clock.ticks * int64(math.Round(t.Clock.nsPerTick)); time.Duration(same-t.Clock.ns).Abs() < time.Second && t.Clock.nsPerTick == math.Round(t.Clock.nsPerTick) {
			t.Clock.ns, t.Clock.wholeNs = same, int64(t.Clock.nsPerTick)
		}
	default:
		t.batches = append(t.batches, b)
	}
	if r.damaged {
		return errDamaged
	}
	return nil
}

// put adds the entry of that size which has just been read, with that many bytes of its batch left.
func (t *Tables) put(table []entry, id uint64, size, left int) []entry {
	if id >= t.maxID {
		return table
	}
	for id >= uint64(len(table)) {
		table = append(table, entry{})
	}
	body := len(t.bodies) - 1
	end := len(t.bodies[body]) - left
	table[id] = entry{uint32(body), uint32(end - size), uint32(end)}
	return table
}

// Strings returns a bound on the numbers of the generation's strings.
func (t *Tables) Strings() int { return len(t.strings) }

// Stacks returns a bound on the numbers of the generation's stacks.
func (t *Tables) Stacks() int { return len(t.stacks) }

// String returns "" for an unknown number. The string points into the generation, so it must be copied to be kept.
func (t *Tables) String(id uint64) string {
	b := t.get(t.strings, id)
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// A Frame is one frame of a stack. Function and File are the numbers of strings.
type Frame struct{ PC, Function, File, Line uint64 }

// Stack yields a stack's frames, innermost first. It yields none for an unknown number.
func (t *Tables) Stack(id uint64) iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		for r := (reader{rest: t.get(t.stacks, id)}); len(r.rest) > 0; {
			if !yield(Frame{r.number(), r.number(), r.number(), r.number()}) {
				return
			}
		}
	}
}

func (t *Tables) get(table []entry, id uint64) []byte {
	if id < uint64(len(table)) {
		e := table[id]
		return t.bodies[e.body][e.start:e.end]
	}
	return nil
}

// StartsTrace reports whether the tracer was off just before this generation.
// The generations' numbers do not show that.
func (t *Tables) StartsTrace() bool {
	id := slices.IndexFunc(t.strings, func(e entry) bool { return string(t.bodies[e.body][e.start:e.end]) == "start trace" })
	for i := 0; id >= 0 && i < len(t.batches); i++ {
		for c := (cursor{batches: t.batches[i : i+1]}); c.next(); {
			if c.Tag == TagSTWBegin && c.Args[0] == uint64(id) {
				return true
			}
		}
	}
	return false
}
