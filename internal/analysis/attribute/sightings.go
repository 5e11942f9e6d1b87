package attribute

import (
	"sort"

	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

type sighting[T comparable] struct {
	at    int64
	value T
}

// sightings is a value that was seen now and then.
type sightings[T comparable] []sighting[T]

func (s *sightings[T]) add(at int64, value T) {
	if value != *new(T) {
		*s = append(*s, sighting[T]{at, value})
	}
}

func (s sightings[T]) sort() { sortByTime(s, func(x sighting[T]) int64 { return x.at }) }

// from returns the index of the first at or after a time.
func (s sightings[T]) from(at int64) int {
	return sort.Search(len(s), func(i int) bool { return s[i].at >= at })
}

func (s sightings[T]) within(span interval.Span) sightings[T] {
	s = s[s.from(span.Start):]
	return s[:s.from(span.End)]
}

// around returns the last value before a time and the next one; either may be zero.
func (s sightings[T]) around(f *interval.Finger, at int64) (before, after T) {
	i := f.Search(len(s), func(i int) bool { return s[i].at >= at })
	if i > 0 {
		before = s[i-1].value
	}
	if i < len(s) {
		after = s[i].value
	}
	return before, after
}

// extend adds a value in order of time. Of a run of one value, it keeps the first and the last.
func (s sightings[T]) extend(at int64, value T) sightings[T] {
	if n := len(s); n >= 2 && s[n-1].value == value && s[n-2].value == value {
		s = s[:n-1]
	}
	return append(s, sighting[T]{at, value})
}

func (s sightings[T]) nearest(at int64) (value T) {
	if len(s) == 0 {
		return value
	}
	i := s.from(at)
	if i == len(s) || i > 0 && at-s[i-1].at < s[i].at-at {
		i--
	}
	return s[i].value
}
