package outlet

import (
	"hash/maphash"
	"unsafe"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

const (
	framesPerChunk = 64
	// maxName is the most that the execution trace keeps of a name.
	maxName = 1 << 10
	// BytesPerMapEntry is about what two words take in a map, which is rarely full.
	BytesPerMapEntry = 28
)

// A FrameNumber stands for a frame in one FrameTable. The collector need not follow it.
type FrameNumber uint32

// NoFrame is the number of no frame.
const NoFrame FrameNumber = 0

// A FrameTable makes equal frames one, so that they can be compared by number or by address.
type FrameTable struct {
	// Origin says whose a frame is. If it is nil, this program's list of modules does.
	Origin func(function, file string) event.Origin

	numbers map[uint64]FrameNumber // by hash
	chunks  []*frameChunk
}

// A frameChunk is unscanned. It holds its frames' names, so a frame stays whole for whoever keeps it.
type frameChunk struct {
	frames           [framesPerChunk]event.Frame
	count, nameBytes int
	names            [6 << 10]byte // a frame's two take about 90 bytes
}

var seed = maphash.MakeSeed()

// Number returns the number of the frame with that function and position. It keeps neither string.
func (t *FrameTable) Number(function, file string, line int) FrameNumber {
	key := maphash.String(seed, function) ^ 3*maphash.String(seed, file) ^ maphash.Comparable(seed, line)
	if n := t.numbers[key]; n != NoFrame {
		return n
	}
	if t.numbers == nil {
		t.numbers = map[uint64]FrameNumber{}
	}
	origin := t.Origin
	if origin == nil {
		origin = originOf
	}
	function, file = function[:min(len(function), maxName)], file[:min(len(file), maxName)]
	c := t.chunkWithRoom(len(function) + len(file))
	c.frames[c.count] = event.Frame{Function: c.keep(function), File: c.keep(file), Line: line, Origin: origin(function, file)}
	c.count++
	t.numbers[key] = FrameNumber((len(t.chunks)-1)*framesPerChunk + c.count)
	return t.numbers[key]
}

// At returns a frame, which never moves or changes. n must not be NoFrame.
func (t *FrameTable) At(n FrameNumber) *event.Frame {
	return &t.chunks[(n-1)/framesPerChunk].frames[(n-1)%framesPerChunk]
}

func (t *FrameTable) chunkWithRoom(nameBytes int) *frameChunk {
	if n := len(t.chunks); n > 0 {
		if c := t.chunks[n-1]; c.count < len(c.frames) && c.nameBytes+nameBytes < len(c.names) {
			return c
		}
	}
	t.chunks = append(t.chunks, sys.Unscanned[frameChunk]())
	return t.chunks[len(t.chunks)-1]
}

// keep returns a copy of a name.
func (c *frameChunk) keep(name string) string {
	room := c.names[c.nameBytes:]
	c.nameBytes += copy(room, name)
	return unsafe.String(&room[0], len(name))
}

// heap returns about how many bytes the table takes.
func (t *FrameTable) heap() int {
	return len(t.chunks)*int(unsafe.Sizeof(frameChunk{})) + len(t.numbers)*BytesPerMapEntry
}
