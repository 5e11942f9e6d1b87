package recorder

import (
	"runtime"
	"slices"

	"github.com/gonvtx/gonvtx/internal/live/sink"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// A stack holds a thread's pushed ranges, of all domains, innermost last.
type stack struct {
	frames []frame
}

type frame struct {
	domain *sink.Domain
	name   []byte
	depth  int // within its domain
}

// top returns the index of d's innermost frame, or -1.
func (st *stack) top(d *sink.Domain) int {
	i := len(st.frames) - 1
	for i >= 0 && st.frames[i].domain != d {
		i--
	}
	return i
}

func (r *recorder) Push(e sink.Event) int {
	s, tid, now := r.lock()
	defer r.unlock(s)
	st := s.stacks[tid]
	if st == nil {
		if s.stacks == nil {
			s.stacks = map[uint32]*stack{}
		}
		st = new(stack)
		s.stacks[tid] = st
	}
	depth := 0
	if i := st.top(e.Domain); i >= 0 {
		depth = st.frames[i].depth + 1
	}
	n := len(st.frames)
	st.frames = slices.Grow(st.frames, 1)[:n+1]
	st.frames[n] = frame{e.Domain, append(st.frames[n].name[:0], e.Message.Text...), depth}
	s.buf = r.appendLive(r.appendHead(s.buf, 'B', e.Domain, e.Message.Text, tid, now), &e)
	return depth
}

func (r *recorder) Pop(d *sink.Domain) int {
	// Unlocked, an unmatched Pop could lose its thread to a goroutine that pushes.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	s, tid, now := r.lock()
	defer r.unlock(s)
	st := s.stacks[tid]
	if st == nil {
		return -1
	}
	i := st.top(d)
	if i < 0 {
		return -1
	}
	f, last := st.frames[i], len(st.frames)-1
	copy(st.frames[i:], st.frames[i+1:])
	st.frames[last], st.frames = f, st.frames[:last] // keeps f's buffer for the next Push
	s.buf = append(r.appendHead(s.buf, 'E', d, f.name, tid, now), '}')
	return f.depth
}

// endStacks ends the ranges of threads that have died, or of all threads.
func (r *recorder) endStacks(s *shard, all bool) {
	for tid, st := range s.stacks {
		alive := sys.ThreadAlive(tid)
		if alive && !all {
			continue
		}
		for _, f := range slices.Backward(st.frames) {
			s.buf = append(r.appendHead(s.buf, 'E', f.domain, f.name, tid, sys.Now()), '}')
		}
		if !alive {
			delete(s.stacks, tid)
		}
	}
}
