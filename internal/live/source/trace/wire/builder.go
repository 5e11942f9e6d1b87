package wire

import "encoding/binary"

// A Builder writes one generation from events that were read some other way. Its ticks are nanoseconds.
type Builder struct {
	start   int64
	threads map[uint64]*batch // with the time of the last event in ticks
	numbers map[string]uint64 // of the strings

	strings, stacks, samples []byte
	stackCount               uint64
}

// NewBuilder begins a generation. start must be over 0, which stands for no time.
func NewBuilder(start int64) *Builder {
	return &Builder{
		start: start, threads: map[uint64]*batch{}, numbers: map[string]uint64{"": 0},
		strings: []byte{TagStrings}, stacks: []byte{TagStacks}, samples: []byte{TagSamples},
	}
}

func appendNumbers(b []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		b = binary.AppendUvarint(b, n)
	}
	return b
}

// AddString returns the number of a string.
func (b *Builder) AddString(text string) uint64 {
	id, isKnown := b.numbers[text]
	if !isKnown {
		id = uint64(len(b.numbers))
		b.numbers[text] = id
		b.strings = append(appendNumbers(b.strings, TagString, id, uint64(len(text))), text...)
	}
	return id
}

// AddStack returns a new number for the frames, which are innermost first.
func (b *Builder) AddStack(frames []Frame) uint64 {
	b.stackCount++
	b.stacks = appendNumbers(b.stacks, TagStack, b.stackCount, uint64(len(frames)))
	for _, f := range frames {
		b.stacks = appendNumbers(b.stacks, f.PC, f.Function, f.File, f.Line)
	}
	return b.stackCount
}

// AddSample adds a CPU sample.
func (b *Builder) AddSample(s Sample) {
	b.samples = appendNumbers(b.samples, TagSample, uint64(s.Ticks), s.Thread, 0, s.Goroutine, s.Stack)
}

// AddEvent adds a thread's next event. The arguments that are left out are 0.
func (b *Builder) AddEvent(thread uint64, at int64, tag byte, args ...uint64) {
	to := b.threads[thread]
	if to == nil {
		to = new(batch)
		b.threads[thread] = to
	}
	numbers := [1 + len(Event{}.Args)]uint64{uint64(at - to.ticks)}
	copy(numbers[1:], args)
	to.body = appendNumbers(append(to.body, tag), numbers[:numbersIn[tag]]...)
	to.ticks = at
}

// IsEmpty reports whether no event has been added.
func (b *Builder) IsEmpty() bool { return len(b.threads) == 0 }

// Generation returns all that has been added.
func (b *Builder) Generation() Generation {
	g := Generation{Number: 1}
	add := func(thread uint64, body []byte) {
		head := appendNumbers(nil, TagBatch, g.Number, thread, 0, uint64(len(body)))
		g.Batches = append(g.Batches, append(head, body...))
	}
	const ticksPerSecond = 1e9
	add(NoThread, appendNumbers(nil, TagSync, TagFrequency, ticksPerSecond, TagClockSnapshot, uint64(b.start), uint64(b.start)))
	add(NoThread, b.strings)
	add(NoThread, b.stacks)
	add(NoThread, b.samples)
	for thread, events := range b.threads {
		add(thread, events.body)
	}
	return g
}
