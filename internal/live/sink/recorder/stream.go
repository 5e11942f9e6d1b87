package recorder

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/sys"
)

const (
	// streamChunks is how many writes can wait for the reader before the program does.
	streamChunks = 16
	// A reader that takes nothing for stallPatience is given up on, and so is
	// one that has held up the end of the recording for closePatience in all.
	stallPatience = 5 * time.Second
	closePatience = 2 * time.Second
)

var errSlowReader = errors.New("its reader is too slow")

// A stream is a destination whose writes can block for good: a pipe, or the
// program's own writer. So a goroutine makes them, and nobody waits long for it.
type stream struct {
	chunks, spare chan []byte
	closer        io.Closer // or nil
	hurried       chan struct{}
	hurryOnce     sync.Once
	patience      time.Duration // what is left of closePatience

	abandoned chan struct{}
	ended     chan struct{}
	err       error // set before ended is closed
}

func newStream(w io.Writer, closer io.Closer) *stream {
	s := &stream{
		chunks: make(chan []byte, streamChunks), spare: make(chan []byte, streamChunks+1), closer: closer,
		hurried: make(chan struct{}), patience: closePatience, abandoned: make(chan struct{}), ended: make(chan struct{}),
	}
	sys.Go(func() { s.copyTo(w) })
	return s
}

func (s *stream) copyTo(w io.Writer) {
	sys.SetOwn(false) // w may be the program's code
	defer close(s.ended)
	s.err = errors.New("the writer ended its goroutine")
	defer func() {
		if failure := recover(); failure != nil {
			s.err = fmt.Errorf("the writer panicked: %v", failure)
		}
	}()
	for chunk := range s.chunks {
		select {
		case <-s.abandoned:
			return
		default:
		}
		if n, err := w.Write(chunk); err != nil || n < len(chunk) {
			s.err = cmp.Or(err, io.ErrShortWrite)
			return
		}
		select {
		case s.spare <- chunk:
		default:
		}
	}
	s.err = nil
}

func (s *stream) hurry() { s.hurryOnce.Do(func() { close(s.hurried) }) }

func (s *stream) append(events []byte) error {
	defer sys.SetOwn(sys.SetOwn(true))
	var chunk []byte
	select {
	case chunk = <-s.spare:
	case <-s.ended:
		return s.err
	default:
	}
	return s.await(s.chunks, append(chunk[:0], events...))
}

// await sends a chunk or, if to is nil, waits for the last one to be written.
func (s *stream) await(to chan<- []byte, chunk []byte) error {
	select {
	case to <- chunk:
		return nil
	default:
	}
	timer := time.NewTimer(stallPatience)
	defer timer.Stop()
	for hurried := s.hurried; ; hurried = nil {
		select {
		case to <- chunk:
			return nil
		case <-s.ended:
			return s.err
		case <-timer.C:
			s.patience = 0
			return errSlowReader
		case <-hurried:
			timer.Reset(s.patience)
			defer func(began time.Time) { s.patience -= time.Since(began) }(time.Now())
		}
	}
}

func (s *stream) close(lastWords []byte) error {
	s.hurry()
	err := s.append(append(lastWords, trailer...))
	close(s.chunks)
	err = cmp.Or(err, s.await(nil, nil))
	if close(s.abandoned); s.closer != nil {
		err = cmp.Or(err, s.closer.Close())
	}
	return err
}
