package trace

import (
	"bytes"
	"errors"
	"fmt"
)

// A splicer cuts the flight recorder's overlapping snapshots into generations,
// and copies the ones that it has not seen. The recorder writes the header and
// then whole batches.
type splicer struct {
	fresh      []generation
	wantHeader bool
	last       uint64     // the newest whole generation
	current    generation // being written; its number is 0 if there is none
}

// begin starts a snapshot.
func (s *splicer) begin() { s.fresh, s.wantHeader, s.current = nil, true, generation{} }

// end checks that the snapshot was whole, and returns what was new in it.
func (s *splicer) end() ([]generation, error) {
	if s.current.number != 0 || s.wantHeader {
		return nil, errors.New("the snapshot ends in the middle of a generation")
	}
	fresh := s.fresh
	s.fresh = nil
	return fresh, nil
}

func checkHeader(b []byte) error {
	if !bytes.HasPrefix(b, []byte(header)) {
		return fmt.Errorf("unknown version %.7s", b)
	}
	return nil
}

func (s *splicer) Write(p []byte) (int, error) {
	b := p
	if s.wantHeader {
		if err := checkHeader(b); err != nil {
			return 0, err
		}
		b, s.wantHeader = b[len(header):], false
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
		if s.current.number > s.last {
			s.fresh, s.last = append(s.fresh, s.current), s.current.number
		}
		s.current = generation{}
		return 1, nil
	}
	parsed, size, err := parseBatch(b)
	if err != nil {
		return 0, err
	} else if s.current.number != 0 && parsed.generation != s.current.number {
		return 0, fmt.Errorf("generation %d begins inside generation %d", parsed.generation, s.current.number)
	}
	if s.current.number = parsed.generation; parsed.generation > s.last {
		s.current.batches = append(s.current.batches, bytes.Clone(b[:size]))
	}
	return size, nil
}
