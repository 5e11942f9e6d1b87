package recorder

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/sink"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

const (
	shardCount = 64
	// shardBytes is when a shard is written out by whoever filled it, so a
	// slow disk slows the program down and loses nothing.
	shardBytes = 64 << 10
	// flushPeriod is the most that a killed program loses.
	flushPeriod = 50 * time.Millisecond
	// maxSightings bounds a shard's list in a program that never collects them.
	maxSightings = 256
)

type recorder struct {
	out     *output
	origin  int64
	pid     string
	stop    chan struct{}
	ticking sync.WaitGroup
	closed  atomic.Bool
	shards  [shardCount]shard
	named   namedLanes // guarded by the first shard

	categoriesMu sync.Mutex
	categories   atomic.Pointer[map[category]sink.Text] // copied on write
}

type category struct{ domain, id uint32 }

// A shard buffers the events of some of the threads.
type shard struct {
	sync.Mutex
	buf       []byte     // starts in block, and moves to the heap only if an event overflows that
	block     *sys.Block // nil while there is nothing to write
	lastID    uint64
	sightings map[uint32]struct{}
	lastTID   uint32
	closed    bool // it has been written out for the last time

	writing sync.Mutex // keeps the shard's writes in order

	_ [64]byte // keeps neighbours off each other's cache line
}

// Options says where a recording goes.
type Options struct {
	File   sys.Output
	Writer io.Writer // in place of File, if not nil
	// Into, if not nil, is an empty regular file in place of both. It is not closed.
	Into *os.File
	// Limit is the greatest size in bytes, or 0 for none.
	Limit int64
	// Stop is called once, and must not block, if the recording has to end
	// early: it is nearly at the limit, or can no longer be written.
	Stop func(why string)
}

// Open starts a recording.
func Open(options Options) (sink.Sink, error) {
	r := &recorder{origin: sys.Now(), pid: strconv.Itoa(os.Getpid()), stop: make(chan struct{})}
	r.categories.Store(&map[category]sink.Text{})
	program, _ := os.Executable()
	// The format rides on an event that viewers know; they warn of any other.
	b := append([]byte("[\n"), `{"name":"process_name","ph":"M","pid":`+r.pid+`,"tid":0,"args":{"name":`...)
	b = appendString(b, sink.NewText(filepath.Base(program)))
	b = fmt.Appendf(b, `,"format":%q,"version":%d,"start":%q}}`, event.FormatName, event.FormatVersion, sys.Time(r.origin).UTC().Format(time.RFC3339Nano))
	var err error
	if r.out, err = newOutput(options, b, r.stoppedMark); err != nil {
		return nil, err
	}
	r.ticking.Add(1)
	sys.Go(r.flushPeriodically)
	return r, nil
}

// stoppedMark is the last event of a recording that could take no more.
func (r *recorder) stoppedMark(why string) []byte {
	e := event.Event{Kind: event.Stopped, Detail: why}
	return append(r.appendHead(nil, 'i', &sink.Domain{Index: 1, Name: sink.NewText(event.Domain)}, sink.NewText(e.Message()), sys.ThreadID(), sys.Now()), '}')
}

func (r *recorder) flushPeriodically() {
	defer r.ticking.Done()
	tick := time.NewTicker(flushPeriod)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			r.Flush()
		case <-r.stop:
			return
		}
	}
}

// lock returns the calling thread's shard, for one event. The time is taken
// while the goroutine is known to be on that thread.
func (r *recorder) lock() (s *shard, tid uint32, now int64) {
	runtime.LockOSThread()
	tid, now = sys.TracedThreadID(), sys.Now()
	runtime.UnlockOSThread()
	return r.lockFor(tid), tid, now
}

func (r *recorder) lockFor(tid uint32) *shard {
	s := &r.shards[tid%shardCount]
	s.lockToAdd()
	if s.lastTID != tid && len(s.sightings) < maxSightings {
		was := sys.SetOwn(true)
		if s.sightings == nil {
			s.sightings = map[uint32]struct{}{}
		}
		s.lastTID, s.sightings[tid] = tid, struct{}{}
		sys.SetOwn(was)
	}
	return s
}

// lockToAdd locks the shard and gives it a buffer.
func (s *shard) lockToAdd() {
	s.Lock()
	if s.block == nil {
		s.block = sys.TakeBlock()
		s.buf = s.block[:0]
	}
}

func (r *recorder) unlock(s *shard) {
	switch {
	case s.closed:
		s.block.Release()
		s.buf, s.block = nil, nil
		s.Unlock()
	case len(s.buf) >= shardBytes:
		r.unlockAndDrain(s)
	default:
		s.Unlock()
	}
}

// unlockAndDrain lets the shard's threads go on recording while it is written.
func (r *recorder) unlockAndDrain(s *shard) {
	s.writing.Lock()
	defer s.writing.Unlock()
	events, block := s.buf, s.block
	s.buf, s.block = nil, nil
	s.Unlock()
	if block != nil {
		r.out.write(events)
		block.Release()
	}
}

// newID returns a range id that no other shard can.
func (s *shard) newID(tid uint32) uint64 {
	s.lastID++
	return s.lastID*shardCount + uint64(tid%shardCount)
}

func (r *recorder) Flush() {
	r.endPushed(false)
	r.drainAll(false)
}

func (r *recorder) drainAll(closing bool) {
	for i := range r.shards {
		s := &r.shards[i]
		s.Lock()
		s.closed = s.closed || closing
		r.unlockAndDrain(s)
	}
}

func (r *recorder) Hurry() { r.out.hurry() }

func (r *recorder) Close() error {
	if !r.closed.Swap(true) {
		r.Hurry()
		close(r.stop)
		r.ticking.Wait()
		r.endPushed(true)
		r.drainAll(true)
	}
	return r.out.close()
}

func (*recorder) Initialize()                                 {}
func (*recorder) Deferred() bool                              { return true }
func (*recorder) NewSchema(*sink.Domain, *sink.Schema) uint64 { return 0 }

func (r *recorder) Sightings(out []sink.Sighting) []sink.Sighting {
	for i := range r.shards {
		s := &r.shards[i]
		s.Lock()
		for tid := range s.sightings {
			out = append(out, sink.Sighting{TID: tid})
		}
		clear(s.sightings)
		s.Unlock()
	}
	return out
}
