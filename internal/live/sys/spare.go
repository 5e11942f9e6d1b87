package sys

import (
	"sync"
	"weak"
)

// A Spare keeps a value from one capture for the next, unless the collector runs
// between them. So it is no ballast, and it saves garbage where GOGC is off. A
// sync.Pool would miss whenever the next capture starts on another P.
type Spare[T any] struct {
	mu    sync.Mutex
	value weak.Pointer[T]
}

// Take returns the value, which is then the caller's alone, or else a zero one.
func (s *Spare[T]) Take() *T {
	s.mu.Lock()
	defer s.mu.Unlock()
	value := s.value.Value()
	s.value = weak.Pointer[T]{}
	if value == nil {
		return new(T)
	}
	return value
}

// Leave gives a value up.
func (s *Spare[T]) Leave(value *T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.value = weak.Make(value)
}
