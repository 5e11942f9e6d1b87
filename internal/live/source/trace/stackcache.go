package trace

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

const (
	// maxCached bounds the stacks and the texts that outlive a generation. A cache that is full is emptied.
	maxCached      = 8192
	stacksPerChunk = 64
)

// A stackCache decodes the stacks and strings of generation after generation.
// Each numbers them anew, but most are the same as in the last.
//
// A server has thousands of stacks, and every GC cycle of the program would mark
// them. So they lie in unscanned chunks, and the tables have places and not pointers.
type stackCache struct {
	frames  outlet.FrameTable
	reasons reasonTable
	tables  *wire.Tables

	// These are by number in this generation.
	places      []place
	textPlaces  []int32 // in texts
	textReasons []reason

	knownStacks map[uint64]place // by hash
	knownTexts  map[string]int32
	texts       []string // the first is empty
	chunks      []*stackChunk
	// survivors are stacks that were still in use when the cache was emptied.
	survivors []*stack
}

// A stackChunk holds its stacks' frames, so a stack stays whole after the cache is emptied.
type stackChunk struct {
	stacks            [stacksPerChunk]stack
	count, frameCount int
	frames            [12 * stacksPerChunk]outlet.FrameNumber // a server's stacks are about 12 deep
}

// A place stands for a stack until the cache is emptied. Those of the chunks count
// up from 1, and those of the survivors down from -1. The place of noStack is 0.
type place int32

// adopt makes an outlet use the cache's frames. The cache may have served another before.
func (c *stackCache) adopt(out *outlet.Outlet) *stackCache {
	out.Frames = &c.frames
	c.reasons, c.survivors = knownReasons, nil
	for _, chunk := range c.chunks {
		for i := range chunk.stacks {
			chunk.stacks[i].id, chunk.stacks[i].startsChain = event.NoStack, false
		}
	}
	return c
}

// heap returns about how many bytes the cache takes, besides its frames.
func (c *stackCache) heap() uintptr {
	return uintptr(len(c.chunks))*unsafe.Sizeof(stackChunk{}) + uintptr(len(c.knownStacks))*outlet.BytesPerMapEntry
}

func (c *stackCache) isFull() bool { return len(c.knownStacks) > maxCached }

// begin takes the next generation. If the cache is full, no place may be in use.
func (c *stackCache) begin(t *wire.Tables) {
	c.tables = t
	c.places = zeroed(c.places, t.Stacks())
	c.textPlaces = zeroed(c.textPlaces, t.Strings())
	c.textReasons = zeroed(c.textReasons, t.Strings())
	if c.knownStacks == nil || c.isFull() {
		c.knownStacks, c.chunks, c.survivors = map[uint64]place{}, nil, nil
	}
	if c.knownTexts == nil || len(c.knownTexts) > maxCached {
		c.knownTexts, c.texts = map[string]int32{"": 0}, []string{""}
	}
}

func zeroed[T any](list []T, length int) []T {
	list = slices.Grow(list[:0], length)[:length]
	clear(list)
	return list
}

func (c *stackCache) text(id uint64) string {
	if id >= uint64(len(c.textPlaces)) {
		return ""
	}
	if c.textPlaces[id] == 0 {
		i, isKnown := c.knownTexts[c.tables.String(id)]
		if !isKnown {
			i = int32(len(c.texts))
			c.texts = append(c.texts, strings.Clone(c.tables.String(id)))
			c.knownTexts[c.texts[i]] = i
		}
		c.textPlaces[id] = i
	}
	return c.texts[c.textPlaces[id]]
}

func (c *stackCache) reason(id uint64) reason {
	if id >= uint64(len(c.textReasons)) {
		return noReason
	}
	if c.textReasons[id] == noReason {
		c.textReasons[id] = c.reasons.number(c.tables.String(id))
	}
	return c.textReasons[id]
}

// at returns noStack for a place that the cache does not have.
func (c *stackCache) at(p place) *stack {
	if i := uint(p - 1); p > 0 && i/stacksPerChunk < uint(len(c.chunks)) {
		return &c.chunks[i/stacksPerChunk].stacks[i%stacksPerChunk]
	}
	if i := int(-p - 1); p < 0 && i < len(c.survivors) {
		return c.survivors[i]
	}
	return noStack
}

// placeOf takes nil for noStack.
func (c *stackCache) placeOf(s *stack) place {
	if s == nil {
		return 0
	}
	if c.at(s.place) != s {
		c.survivors = append(c.survivors, s)
		s.place = place(-len(c.survivors))
	}
	return s.place
}

// lookup returns the stack that has that number in this generation.
func (c *stackCache) lookup(id uint64) *stack {
	if id == 0 || id >= uint64(len(c.places)) {
		return noStack
	}
	if c.places[id] == 0 {
		c.places[id] = c.decode(id)
	}
	return c.at(c.places[id])
}

func (c *stackCache) decode(id uint64) place {
	var key uint64
	for f := range c.tables.Stack(id) {
		key = (key ^ f.PC ^ f.Line<<44) * 0x9e3779b97f4a7c15
		key ^= key >> 29
	}
	p, isKnown := c.knownStacks[key]
	if isKnown {
		return p
	}
	var room [maxFrames]outlet.FrameNumber
	frames := room[:0]
	for f := range c.tables.Stack(id) {
		// Only CPU samples have the last two.
		function := c.tables.String(f.Function)
		if function != "" && function != "runtime.goexit" && function != "runtime.main" && len(frames) < maxFrames {
			frames = append(frames, c.frames.Number(function, c.tables.String(f.File), int(f.Line)))
		}
	}
	if len(frames) > 0 {
		p = c.add(frames)
	}
	c.knownStacks[key] = p
	return p
}

func (c *stackCache) add(frames []outlet.FrameNumber) place {
	if n := len(c.chunks); n == 0 || !c.chunks[n-1].hasRoom(len(frames)) {
		c.chunks = append(c.chunks, sys.Unscanned[stackChunk]())
	}
	chunk := c.chunks[len(c.chunks)-1]
	s := &chunk.stacks[chunk.count]
	s.frames = chunk.frames[chunk.frameCount:][:len(frames)]
	chunk.frameCount += copy(s.frames, frames)
	chunk.count++
	s.place = place((len(c.chunks)-1)*stacksPerChunk + chunk.count)
	s.describe(&c.frames)
	return s.place
}

func (c *stackChunk) hasRoom(frames int) bool {
	return c.count < len(c.stacks) && c.frameCount+frames <= len(c.frames)
}
