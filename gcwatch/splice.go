package gcwatch

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// The framing of an execution trace, from Go 1.26 on.
const (
	headerSize        = 16
	tagBatch          = 1
	tagExperimental   = 49
	tagEndGeneration  = 52
	batchHeaderFields = 4 // generation, thread, time, size
)

// A splicer joins the flight recorder's overlapping snapshots into one trace,
// by keeping only the generations that it has not seen. The recorder writes
// the header and then whole batches.
type splicer struct {
	header []byte
	fresh  []byte // the new generations of the current snapshot
	// skipped is how many generations went missing just before them.
	skipped uint64

	wantHeader bool
	last       uint64 // the newest whole generation
	current    uint64 // the generation being written, or 0
}

// begin starts a snapshot.
func (s *splicer) begin() {
	// After a burst, let go of a buffer that is much too large.
	if cap(s.fresh) > 1<<20 && len(s.fresh) < cap(s.fresh)/8 {
		s.fresh = nil
	}
	s.fresh, s.skipped, s.wantHeader, s.current = s.fresh[:0], 0, true, 0
}

// end checks that the snapshot was whole.
func (s *splicer) end() error {
	if s.current != 0 || s.wantHeader {
		return errors.New("the snapshot ends in the middle of a generation")
	}
	return nil
}

func (s *splicer) Write(p []byte) (int, error) {
	b := p
	if s.wantHeader {
		if len(b) < headerSize {
			return 0, errors.New("the header is cut short")
		}
		s.header, b, s.wantHeader = append(s.header[:0], b[:headerSize]...), b[headerSize:], false
	}
	for len(b) > 0 {
		size, err := s.add(b)
		if err != nil {
			return len(p) - len(b), err
		}
		b = b[size:]
	}
	return len(p), nil
}

// add takes the batch at the start of b, and returns its size.
func (s *splicer) add(b []byte) (int, error) {
	if b[0] == tagEndGeneration {
		if s.current > s.last {
			s.fresh, s.last = append(s.fresh, tagEndGeneration), s.current
		}
		s.current = 0
		return 1, nil
	}
	generation, size, err := parseBatch(b)
	switch {
	case err != nil:
		return 0, err
	case s.current != 0 && generation != s.current:
		return 0, fmt.Errorf("generation %d begins inside generation %d", generation, s.current)
	case s.current == 0 && s.last != 0 && generation > s.last+1:
		if len(s.fresh) > 0 {
			return 0, fmt.Errorf("generation %d follows generation %d", generation, s.last)
		}
		s.skipped = generation - s.last - 1
	}
	if s.current = generation; generation > s.last {
		s.fresh = append(s.fresh, b[:size]...)
	}
	return size, nil
}

func parseBatch(b []byte) (generation uint64, size int, err error) {
	switch b[0] {
	case tagBatch:
		size = 1
	case tagExperimental:
		size = 2 // the experiment's id follows the tag
	default:
		return 0, 0, fmt.Errorf("unknown kind of batch %d", b[0])
	}
	var fields [batchHeaderFields]uint64
	for i := range fields {
		v, n := binary.Uvarint(b[min(size, len(b)):])
		if n <= 0 {
			return 0, 0, errors.New("a batch header is damaged")
		}
		fields[i], size = v, size+n
	}
	generation, length := fields[0], fields[3]
	if generation == 0 || length > uint64(len(b)-size) {
		return 0, 0, errors.New("a batch is damaged or cut short")
	}
	return generation, size + int(length), nil
}
