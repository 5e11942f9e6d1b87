// Package recorder is the back end for runs without a tool. It streams events
// to a file in Chrome's trace-event JSON; docs/recorder.md gives the format.
package recorder

import (
	"fmt"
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
	out    *output
	origin int64
	pid    string
	stop   chan struct{}
	closed atomic.Bool
	shards [shardCount]shard

	categoriesMu sync.Mutex
	categories   atomic.Pointer[map[category]sink.Text] // copied on write
}

type category struct{ domain, id uint32 }

// A shard buffers the events of some of the threads.
type shard struct {
	sync.Mutex
	buf       []byte
	lastID    uint64
	sightings map[uint32]struct{}
	lastTID   uint32
	stacks    map[uint32]*stack // by thread
	closed    bool              // its ranges have been ended, so nothing more may be written

	writing sync.Mutex // guards written, and keeps the shard's writes in order
	written []byte

	_ [64]byte // keeps neighbours off each other's cache line
}

// Open starts recording to the file that pattern names.
func Open(pattern string) (sink.Sink, error) {
	r := &recorder{origin: sys.Now(), pid: strconv.Itoa(os.Getpid()), stop: make(chan struct{})}
	r.categories.Store(&map[category]sink.Text{})
	program, _ := os.Executable()
	// The format rides on an event that viewers know; they warn of any other.
	b := append([]byte("[\n"), `{"name":"process_name","ph":"M","pid":`+r.pid+`,"tid":0,"args":{"name":`...)
	b = appendString(b, sink.NewText(filepath.Base(program)))
	b = fmt.Appendf(b, `,"format":%q,"version":%d,"start":%q}}`, event.FormatName, event.FormatVersion, sys.Time(r.origin).UTC().Format(time.RFC3339Nano))
	var err error
	if r.out, err = create(pattern, b); err != nil {
		return nil, err
	}
	sys.Go(r.flushPeriodically)
	return r, nil
}

func (r *recorder) flushPeriodically() {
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
	s.Lock()
	if s.lastTID != tid && len(s.sightings) < maxSightings {
		if s.sightings == nil {
			s.sightings = map[uint32]struct{}{}
		}
		s.lastTID, s.sightings[tid] = tid, struct{}{}
	}
	return s
}

func (r *recorder) unlock(s *shard) {
	if s.closed {
		s.buf = s.buf[:0]
	}
	if len(s.buf) >= shardBytes {
		r.unlockAndDrain(s)
	} else {
		s.Unlock()
	}
}

// unlockAndDrain lets the shard's threads go on recording while it is written.
func (r *recorder) unlockAndDrain(s *shard) {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.buf, s.written = s.written[:0], s.buf
	s.Unlock()
	r.out.write(s.written)
}

// newID returns a range id that no other shard can.
func (s *shard) newID(tid uint32) uint64 {
	s.lastID++
	return s.lastID*shardCount + uint64(tid%shardCount)
}

func (r *recorder) Flush() { r.drainAll(false) }

func (r *recorder) drainAll(closing bool) {
	for i := range r.shards {
		s := &r.shards[i]
		s.Lock()
		if !s.closed {
			r.endStacks(s, closing)
			s.closed = closing
		}
		r.unlockAndDrain(s)
	}
}

func (r *recorder) Close() {
	if r.closed.Swap(true) {
		return
	}
	close(r.stop)
	r.drainAll(true)
	r.out.close()
}

func (*recorder) Initialize()    {}
func (*recorder) Deferred() bool { return true }

// Events carry their text, so any handle but 0 will do.

func (*recorder) NewDomain(sink.Text) uint64                  { return 1 }
func (*recorder) NewString(*sink.Domain, sink.Text) uint64    { return 1 }
func (*recorder) NewSchema(*sink.Domain, *sink.Schema) uint64 { return 1 }
func (*recorder) NewCounter(*sink.Domain, sink.Text) uint64   { return 1 }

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
