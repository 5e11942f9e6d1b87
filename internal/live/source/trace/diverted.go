package trace

import (
	"slices"
	"sync"
	"sync/atomic"
	_ "unsafe" // for go:linkname

	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// The patch of package runtime/trace defines this.
//
//go:linkname subscribeToTrace gonvtx.subscribeToTrace
var subscribeToTrace func(take func(batch []byte)) (advance, cancel func(), err error)

// A divertedRecorder gets each batch from a tracer that "gonvtx build" has patched, and
// keeps it off the Go heap. So tracing makes no garbage, and the flight recorder stays free.
type divertedRecorder struct {
	advance, cancel func()

	mu      sync.Mutex
	current generation // being written; it has no storage if there is none
	ended   []generation
	bytes   int // of ended
}

func (r *divertedRecorder) Start() (err error) {
	r.advance, r.cancel, err = subscribeToTrace(r.add)
	return err
}

// add runs on the runtime's reader. The decoder reports any damage.
func (r *divertedRecorder) add(batch []byte) {
	defer sys.SetOwn(sys.SetOwn(true)) // the program may have started the reader
	r.mu.Lock()
	defer r.mu.Unlock()
	g := &r.current
	if g.storage == nil {
		g.storage = newStorage()
	}
	if !wire.EndsGeneration(batch) {
		g.Number = max(g.Number, wire.GenerationOf(batch))
		g.Batches = g.storage.add(batch)
		return
	}
	// The gap in the generations' numbers will tell the decoder.
	for r.bytes > backlogBytes {
		r.bytes -= r.ended[0].Size()
		r.ended[0].storage.release()
		r.ended = slices.Delete(r.ended, 0, 1)
	}
	r.ended, r.bytes = append(r.ended, *g), r.bytes+g.Size()
	*g = generation{}
}

func (r *divertedRecorder) take(advance bool) (fresh []generation, advanced bool, err error) {
	if advance {
		r.advance()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	fresh, r.ended, r.bytes = r.ended, nil, 0
	return fresh, advance, nil
}

func (r *divertedRecorder) Stop() {
	r.cancel()
	r.mu.Lock()
	defer r.mu.Unlock()
	releaseAll(r.ended)
	r.current.storage.release()
	r.current, r.ended, r.bytes = generation{}, nil, 0
}

// A generation's bytes do not change until its storage is released.
type generation struct {
	wire.Generation
	storage *storage
}

// A storage holds one generation's bytes until its last user releases it. The
// storage of a generation on the Go heap is nil, and its methods do nothing.
type storage struct {
	users   atomic.Int32
	blocks  []*sys.Block
	free    []byte // the rest of the last block
	batches [][]byte
}

// spareStorage saves their lists. Few generations are in use at once.
var spareStorage = make(chan *storage, 8)

// newStorage returns an empty storage with one user.
func newStorage() (s *storage) {
	select {
	case s = <-spareStorage:
	default:
		s = new(storage)
	}
	s.users.Store(1)
	return s
}

// add copies a batch, and returns all of them so far.
func (s *storage) add(batch []byte) [][]byte {
	if len(batch) > len(s.free) {
		block := sys.TakeBlock()
		s.blocks, s.free = append(s.blocks, block), block[:]
	}
	n := copy(s.free, batch)
	s.batches, s.free = append(s.batches, s.free[:n:n]), s.free[n:]
	return s.batches
}

func (s *storage) share() {
	if s != nil {
		s.users.Add(1)
	}
}

func (s *storage) release() {
	if s == nil || s.users.Add(-1) > 0 {
		return
	}
	for _, block := range s.blocks {
		block.Release()
	}
	s.blocks, s.free, s.batches = s.blocks[:0], nil, s.batches[:0]
	select {
	case spareStorage <- s:
	default:
	}
}

// releaseAll ends one use of each generation, and empties it.
func releaseAll(generations []generation) {
	for _, g := range generations {
		g.storage.release()
	}
	clear(generations)
}
