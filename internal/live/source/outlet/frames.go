package outlet

import (
	"hash/maphash"
	"strings"
	"unsafe"

	"github.com/gonvtx/gonvtx/internal/event"
)

// A table grows by this many frames, and this many bytes of their names, at a time.
const framesPerChunk, namesPerChunk = 64, 8 << 10

// A FrameNumber stands for a frame in one FrameTable. The collector need not follow it.
type FrameNumber uint32

// A FrameTable makes equal frames one, so that they can be compared by address.
// Every GC cycle of the program marks it, so it has few objects and few pointers.
type FrameTable struct {
	// Origin says whose a frame is. If it is nil, this program's list of modules does.
	Origin func(function, file string) event.Origin

	numbers   map[uint64]FrameNumber // by hash
	chunks    []*[framesPerChunk]event.Frame
	names     strings.Builder
	nameBytes int
}

var seed = maphash.MakeSeed()

// Number returns the number of the frame with that function and position. It keeps neither string.
func (t *FrameTable) Number(function, file string, line int) FrameNumber {
	key := maphash.String(seed, function) ^ 3*maphash.String(seed, file) ^ maphash.Comparable(seed, line)
	n, known := t.numbers[key]
	if known {
		return n
	}
	if t.numbers == nil {
		t.numbers = map[uint64]FrameNumber{}
	}
	n = FrameNumber(len(t.numbers))
	t.numbers[key] = n
	if n%framesPerChunk == 0 {
		t.chunks = append(t.chunks, new([framesPerChunk]event.Frame))
	}
	origin := t.Origin
	if origin == nil {
		origin = originOf
	}
	*t.At(n) = event.Frame{Function: t.keep(function), File: t.keep(file), Line: line, Origin: origin(function, file)}
	return n
}

// At returns a frame, which never moves or changes.
func (t *FrameTable) At(n FrameNumber) *event.Frame {
	return &t.chunks[n/framesPerChunk][n%framesPerChunk]
}

// keep returns a copy of a name.
func (t *FrameTable) keep(name string) string {
	if len(name) > t.names.Cap()-t.names.Len() {
		t.names.Reset()
		t.names.Grow(max(len(name), namesPerChunk))
		t.nameBytes += t.names.Cap()
	}
	start := t.names.Len()
	t.names.WriteString(name)
	return t.names.String()[start:]
}

// heap returns about how many bytes the table takes.
func (t *FrameTable) heap() int {
	return t.nameBytes + len(t.numbers)*(int(unsafe.Sizeof(event.Frame{}))+BytesPerMapEntry)
}

// BytesPerMapEntry is about what two words take in a map, which is rarely full.
const BytesPerMapEntry = 28
