//go:build cgo && linux && amd64

package native

import (
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/native/unwind"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// A batcher collects samples with their stacks, and writes them in batches.
// Once it has seen the program's functions it makes no garbage.
type batcher struct {
	process *unwind.Process
	out     Output

	samples []sample
	frames  []*unwind.Function // of all samples, end to end
	// waits holds each thread's wait that may go on, and spare the room of those that ended.
	waits map[uint32]*wait
	spare []*wait

	batch     event.NativeBatch
	bytes     int // about how long the batch's text is
	saidLimit string
	libraries map[*unwind.Library]int
	functions map[*unwind.Function]int
	nodes     map[event.NativeNode]int
	// named holds the functions whose symbols were written since namedAt.
	named   map[*unwind.Function]bool
	namedAt int64
}

type sample struct {
	event.NativeSample
	depth int // how many of the frames are its own
}

type wait struct {
	call   int
	frames []*unwind.Function
}

const (
	// maxBatchBytes keeps a batch, with the sample that fills it, inside one of the recorder's buffers.
	maxBatchBytes = 24 << 10
	// These are about the length of a line of a batch's text, without any name.
	sampleBytes, lineBytes = 40, 16
	// nsys does not say when its own capture opens, so a symbol that is still in use is written again this often.
	repeatPeriod = 1e9
)

func newBatcher(process *unwind.Process, out Output) *batcher {
	return &batcher{
		process: process, out: out, waits: map[uint32]*wait{}, named: map[*unwind.Function]bool{},
		libraries: map[*unwind.Library]int{}, functions: map[*unwind.Function]int{}, nodes: map[event.NativeNode]int{},
	}
}

// add takes a sample, and the copy of its thread's registers and stack.
func (b *batcher) add(s event.NativeSample, registers unwind.Registers, stack []byte, mayHaveWoken bool) {
	first := len(b.frames)
	frames, end := b.process.Walk(b.frames, registers, stack)
	switch {
	case end == unwind.InRuntime:
		return
	case end == unwind.Cut && mayHaveWoken:
		// The thread may have written over its frames. Those that lead all the way out are very likely whole.
		frames = frames[:min(len(frames), first+1)]
	}
	b.frames = frames
	b.samples = append(b.samples, sample{s, len(frames) - first})
	if !s.IsWaiting {
		return
	}
	w := b.waits[s.Thread]
	if last := len(b.spare) - 1; w == nil && last >= 0 {
		w, b.spare = b.spare[last], b.spare[:last]
	} else if w == nil {
		w = new(wait)
	}
	w.call, w.frames = s.Call, append(w.frames[:0], frames[first:]...)
	b.waits[s.Thread] = w
}

// prolong takes more of a thread's last wait.
func (b *batcher) prolong(s event.NativeSample, isOver bool) {
	w := b.waits[s.Thread]
	if w == nil {
		return
	}
	if s.Weight > 0 {
		s.Call = w.call
		b.samples = append(b.samples, sample{s, len(w.frames)})
		b.frames = append(b.frames, w.frames...)
	}
	if isOver {
		delete(b.waits, s.Thread)
		b.spare = append(b.spare, w)
	}
}

// write passes on all samples so far. limit is why less is recorded than usual, or "".
func (b *batcher) write(limit string) {
	b.process.FindSymbols()
	if now := sys.Now(); now-b.namedAt >= repeatPeriod {
		clear(b.named)
		b.namedAt = now
	}

	frames := b.frames
	for _, s := range b.samples {
		stack := frames[:s.depth]
		frames = frames[s.depth:]
		if slices.ContainsFunc(stack, isOurs) {
			continue
		}
		for _, f := range slices.Backward(stack) {
			s.Node = b.node(event.NativeNode{Caller: s.Node, Function: b.function(f)})
		}
		b.batch.Samples = append(b.batch.Samples, s.NativeSample)
		b.bytes += sampleBytes
		if b.bytes >= maxBatchBytes {
			b.send(limit)
		}
	}
	if len(b.batch.Samples) > 0 || limit != b.saidLimit {
		b.send(limit)
	}
	clear(b.frames) // the functions may be ones that the process has let go of
	b.samples, b.frames = b.samples[:0], b.frames[:0]
}

func isOurs(f *unwind.Function) bool { return strings.HasPrefix(f.Symbol, "gonvtx_") }

func (b *batcher) send(limit string) {
	b.batch.Limit, b.saidLimit = limit, limit
	b.out(&b.batch)
	b.batch.Reset()
	b.bytes = 0
	clear(b.libraries)
	clear(b.functions)
	clear(b.nodes)
}

func (b *batcher) node(n event.NativeNode) int {
	number, ok := b.nodes[n]
	if !ok {
		b.batch.Nodes = append(b.batch.Nodes, n)
		number = len(b.batch.Nodes)
		b.nodes[n] = number
		b.bytes += lineBytes
	}
	return number
}

func (b *batcher) function(f *unwind.Function) int {
	index, ok := b.functions[f]
	if ok {
		return index
	}
	written := event.NativeFunction{Library: b.library(f.Library), Offset: f.Offset}
	if !b.named[f] {
		written.Symbol = f.Symbol
		b.named[f] = true
	}
	b.functions[f] = len(b.batch.Functions)
	b.batch.Functions = append(b.batch.Functions, written)
	b.bytes += lineBytes + len(written.Symbol)
	return b.functions[f]
}

func (b *batcher) library(l *unwind.Library) int {
	index, ok := b.libraries[l]
	if !ok {
		index = len(b.batch.Libraries)
		b.libraries[l] = index
		b.batch.Libraries = append(b.batch.Libraries, event.NativeLibrary{Name: l.Name, ID: l.ID})
		b.bytes += lineBytes + len(l.Name) + len(l.ID)
	}
	return index
}
