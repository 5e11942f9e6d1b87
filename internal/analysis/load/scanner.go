package load

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// The recorder's events nest two deep and stay under 80 KB.
const (
	maxEventBytes = 1 << 20
	maxNesting    = 32
)

// An eventScanner cuts an array into its elements, in bounded memory.
type eventScanner struct {
	in      *bufio.Reader
	offset  int64
	wrapped bool
	members []member // of the last value, if it is an object
}

func (s *eventScanner) discard(n int) {
	s.in.Discard(n)
	s.offset += int64(n)
}

// peek skips white space and separators, and returns the next byte.
func (s *eventScanner) peek() (byte, error) {
	for {
		b, err := s.in.Peek(1)
		// A machine that crashes can leave zeros where the last write should be.
		if err == io.EOF || err == nil && b[0] == 0 {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, err
		}
		if !isSpace(b[0]) && b[0] != ',' && b[0] != ':' {
			return b[0], nil
		}
		s.discard(1)
	}
}

// open finds the array: the file itself, or its "traceEvents" if another tool has wrapped it.
func (s *eventScanner) open() error {
	if b, _ := s.in.Peek(len(byteOrderMark)); string(b) == byteOrderMark {
		s.discard(len(b))
	}
	c, err := s.peek()
	if _, end := s.in.Peek(1); end == io.EOF {
		return errors.New("is empty")
	} else if err != nil && err != io.ErrUnexpectedEOF {
		return err
	}
	if s.wrapped = c == '{'; s.wrapped {
		s.discard(1)
		for err == nil {
			var key []byte
			if key, err = s.value(); string(key) == `"traceEvents"` {
				c, err = s.peek()
				break
			} else if err == nil {
				_, err = s.value()
			}
		}
	}
	if err != nil || c != '[' {
		return errNotRecording
	}
	s.discard(1)
	return nil
}

// value returns the next value, which is good until the next call.
func (s *eventScanner) value() ([]byte, error) {
	if _, err := s.peek(); err != nil {
		return nil, err
	}
	b, _ := s.in.Peek(s.in.Buffered())
	s.members = s.members[:0]
	if end := plainObjectEnd(b, 0, &s.members); end > 0 {
		s.discard(end)
		return b[:end], nil
	}
	end, depth := valueEnd(b)
	var readErr error
	if end < 0 {
		b, readErr = s.in.Peek(maxEventBytes)
		end, depth = valueEnd(b)
	}
	switch {
	case depth > maxNesting:
		return nil, fmt.Errorf("nested over %d deep", maxNesting)
	case end < 0 && readErr == io.EOF && isPrefixOfValue(b):
		return nil, io.ErrUnexpectedEOF
	case end < 0 && readErr == nil:
		return nil, errors.New("damaged, or over the limit of 1 MiB")
	case end < 0 && readErr != io.EOF:
		return nil, readErr
	case end <= 0 || !json.Valid(b[:end]):
		return nil, errors.New("not valid JSON")
	}
	s.members = s.members[:0]
	for key, value := range members(b[:end]) {
		s.members = append(s.members, member{key, value})
	}
	s.discard(end)
	return b[:end], nil
}

// isPrefixOfValue tells an event that was cut short from one that is damaged.
func isPrefixOfValue(b []byte) bool {
	for len(b) > 0 && (b[len(b)-1] == 0 || isSpace(b[len(b)-1])) {
		b = b[:len(b)-1]
	}
	var syntax *json.SyntaxError
	return errors.As(json.Unmarshal(b, new(json.RawMessage)), &syntax) && syntax.Offset >= int64(len(b))
}

// next returns the next event, or io.EOF at the end of the array.
func (s *eventScanner) next() ([]byte, error) {
	if c, _ := s.peek(); c != ']' {
		return s.value()
	}
	s.discard(1)
	if _, err := s.peek(); err == nil && !s.wrapped {
		return nil, errors.New("more text follows the end of the recording")
	}
	return nil, io.EOF
}
