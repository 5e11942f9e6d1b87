package wire

import (
	"bytes"
	"errors"
	"fmt"
)

// A Splicer cuts the flight recorder's overlapping snapshots into generations,
// and copies the ones that it has not seen. The recorder writes the header and
// then whole batches.
type Splicer struct {
	fresh      []Generation
	wantHeader bool
	last       uint64     // the newest whole generation
	current    Generation // being written; its number is 0 if there is none
}

// Begin starts a snapshot.
func (s *Splicer) Begin() { s.fresh, s.wantHeader, s.current = nil, true, Generation{} }

// End checks that the snapshot was whole, and returns what was new in it.
func (s *Splicer) End() ([]Generation, error) {
	if s.current.Number != 0 || s.wantHeader {
		return nil, errors.New("the snapshot ends in the middle of a generation")
	}
	fresh := s.fresh
	s.fresh = nil
	return fresh, nil
}

// CheckHeader takes the start of a trace, and returns an error if it is of another format.
func CheckHeader(b []byte) error {
	if !bytes.HasPrefix(b, []byte(Header)) {
		return fmt.Errorf("unknown version %.7s", b)
	}
	return nil
}

// Write takes the next part of the snapshot.
func (s *Splicer) Write(p []byte) (int, error) {
	b := p
	if s.wantHeader {
		if err := CheckHeader(b); err != nil {
			return 0, err
		}
		b, s.wantHeader = b[len(Header):], false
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
func (s *Splicer) add(b []byte) (int, error) {
	if b[0] == TagEndGeneration {
		if s.current.Number > s.last {
			s.fresh, s.last = append(s.fresh, s.current), s.current.Number
		}
		s.current = Generation{}
		return 1, nil
	}
	parsed, size, err := parseBatch(b)
	if err != nil {
		return 0, err
	} else if s.current.Number != 0 && parsed.generation != s.current.Number {
		return 0, fmt.Errorf("generation %d begins inside generation %d", parsed.generation, s.current.Number)
	}
	if s.current.Number = parsed.generation; parsed.generation > s.last {
		s.current.Batches = append(s.current.Batches, bytes.Clone(b[:size]))
	}
	return size, nil
}
