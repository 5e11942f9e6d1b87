package recorder

import (
	"runtime"
	"slices"
	"sync"

	"github.com/gonvtx/gonvtx/internal/live/sink"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// pushed holds each thread's pushed ranges. It is the process's and not a
// recorder's, because a range holds its thread until it is popped, which may be
// in a later recording or in none. Its locks come before a recorder's.
var pushed [shardCount]struct {
	sync.Mutex
	stacks map[uint32]*stack
	_      [48]byte // a cache line to itself
}

// A stack holds a thread's pushed ranges, of all domains, innermost last.
type stack struct{ frames []frame }

type frame struct {
	recorder *recorder // nil once that has ended the range
	domain   *sink.Domain
	name     []byte
	depth    int // within its domain
	// Viewers have one stack for a thread, so only one domain at a time can use
	// it. The others' ranges are written as start/end ranges, with this id.
	id uint64
}

// top returns the index of d's innermost frame, or -1.
func (st *stack) top(d *sink.Domain) int {
	i := len(st.frames) - 1
	for i >= 0 && st.frames[i].domain != d {
		i--
	}
	return i
}

// Push needs the goroutine locked to its thread.
func (r *recorder) Push(e sink.Event) int {
	tid, now := sys.TracedThreadID(), sys.Now()
	p := &pushed[tid%shardCount]
	p.Lock()
	defer p.Unlock()
	defer sys.SetOwn(sys.SetOwn(true))
	st := p.stacks[tid]
	if st == nil {
		if p.stacks == nil {
			p.stacks = map[uint32]*stack{}
		}
		st = new(stack)
		p.stacks[tid] = st
	}
	depth, n := 0, len(st.frames)
	if i := st.top(e.Domain); i >= 0 {
		depth = st.frames[i].depth + 1
	}
	taken := slices.ContainsFunc(st.frames, func(f frame) bool { return f.recorder == r && f.id == 0 && f.domain != e.Domain })
	st.frames = slices.Grow(st.frames, 1)[:n+1]
	f := &st.frames[n]
	*f = frame{domain: e.Domain, name: append(f.name[:0], e.Message.Text...), depth: depth}
	if r.closed.Load() {
		return depth
	}
	s := r.lockFor(tid)
	if f.recorder = r; taken {
		f.id = s.newID(tid)
		s.buf = appendID(r.appendHead(s.buf, 'b', e.Domain, f.name, tid, now), f.id)
	} else {
		s.buf = r.appendHead(s.buf, 'B', e.Domain, f.name, tid, now)
	}
	s.buf = r.appendLive(s.buf, &e)
	r.unlock(s)
	return depth
}

// Pop undoes the calling thread's last Push in d, and returns its depth or -1.
func Pop(d *sink.Domain) int {
	// Unlocked, an unmatched Pop could lose its thread to a goroutine that pushes.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	tid, now := sys.TracedThreadID(), sys.Now()
	p := &pushed[tid%shardCount]
	p.Lock()
	defer p.Unlock()
	st := p.stacks[tid]
	if st == nil {
		return -1
	}
	i := st.top(d)
	if i < 0 {
		return -1
	}
	f, last := st.frames[i], len(st.frames)-1
	f.end(tid, now)
	copy(st.frames[i:], st.frames[i+1:])
	st.frames[last], st.frames = f, st.frames[:last] // keeps f's buffer for the next Push
	return f.depth
}

func (f *frame) end(tid uint32, at int64) {
	r := f.recorder
	if r == nil {
		return
	}
	s := r.lockFor(tid)
	if f.recorder = nil; f.id != 0 {
		s.buf = appendID(r.appendHead(s.buf, 'e', f.domain, f.name, tid, at), f.id)
	} else {
		s.buf = r.appendHead(s.buf, 'E', f.domain, f.name, tid, at)
	}
	s.buf = append(s.buf, '}')
	r.unlock(s)
}

// endPushed ends the ranges of threads that have died, or of all threads.
func (r *recorder) endPushed(all bool) {
	for i := range pushed {
		p := &pushed[i]
		p.Lock()
		for tid, st := range p.stacks {
			alive := sys.ThreadAlive(tid)
			for i := range slices.Backward(st.frames) {
				if f := &st.frames[i]; !alive || all && f.recorder == r {
					f.end(tid, sys.Now())
				}
			}
			if !alive {
				delete(p.stacks, tid)
			}
		}
		p.Unlock()
	}
}
