package baseline

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
)

// A baseline may have been through jq or another language's library, which
// reorders keys and respells numbers. This file reads it as JSON, and not as gonvtx's layout.

// A whole is a whole number, however it is spelled: 1, 1.0 or 1e0. It cannot be null.
type whole int64

// maxWhole is about 100 days in nanoseconds. A float64 holds every whole number up to it.
const maxWhole = 1 << 53

func (w *whole) UnmarshalJSON(text []byte) error {
	n, err := strconv.ParseFloat(string(text), 64)
	if err != nil || n != math.Trunc(n) || math.Abs(n) > maxWhole {
		return fmt.Errorf("%.40s stands where a whole number belongs", text)
	}
	*w = whole(n)
	return nil
}

// A share is a number that can be missing, or null.
type share struct {
	value           float64
	isGiven, isNull bool
}

func (s *share) UnmarshalJSON(text []byte) error {
	s.isNull = string(text) == "null"
	s.isGiven = !s.isNull
	return json.Unmarshal(text, &s.value)
}

// maxValueBytes bounds one value. The lists that can be longer are read a row at a time.
const maxValueBytes = 64 << 20

// A stream reads JSON in bounded memory.
type stream struct {
	*json.Decoder
	in   io.Reader
	read int64
}

func newStream(in io.Reader) *stream {
	s := &stream{in: in}
	s.Decoder = json.NewDecoder(s)
	return s
}

// Read feeds the decoder, whose offset stays put while it is inside a value.
func (s *stream) Read(p []byte) (int, error) {
	if s.read-s.InputOffset() > maxValueBytes {
		return 0, fmt.Errorf("a value is over the limit of %d MiB", maxValueBytes>>20)
	}
	n, err := s.in.Read(p)
	s.read += int64(n)
	return n, err
}

// object calls member for each key of the next value. That must read the key's value.
func (s *stream) object(member func(key string) error) error {
	return s.each('{', func() error {
		key, err := s.Token()
		if err != nil {
			return err
		}
		if err := member(fmt.Sprint(key)); err != nil {
			return fmt.Errorf("in %.40q, %w", key, err)
		}
		return nil
	})
}

// rows calls visit with each row of the next value, which is a list.
func rows[Row any](s *stream, visit func(Row)) error {
	return s.each('[', func() error {
		var row Row
		err := s.Decode(&row)
		if err == nil {
			visit(row)
		}
		return err
	})
}

// each takes null for an empty list or object.
func (s *stream) each(opening json.Delim, read func() error) error {
	first, err := s.Token()
	if err != nil || first == nil {
		return err
	}
	if first != opening {
		return errors.New("the value does not begin with " + opening.String())
	}
	for s.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err = s.Token()
	return err
}
