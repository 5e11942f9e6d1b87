package series

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"
	"sync"
)

// memoryBytes is how much a store keeps in memory. It holds about a million
// events, so most reports never touch the disk.
const memoryBytes = 16 << 20

// A Store holds the pages of many series: the first in memory, and the rest in a
// temporary file. It is safe for concurrent use. The zero value is ready for
// use, and a nil Store keeps everything in memory.
//
// After an error the series may lack pages, so check [Store.Err] before using a result.
type Store struct {
	mu       sync.Mutex
	inMemory int
	file     *os.File
	size     int64 // of the file
	err      error
}

// A block is where a page is: in data, or else in the file.
type block struct {
	data   []byte
	offset int64
	size   int
}

func (s *Store) save(page []byte) block {
	file, offset := s.findRoom(len(page))
	if file == nil {
		return block{data: bytes.Clone(page)}
	}
	_, err := file.WriteAt(page, offset)
	s.fail(err)
	return block{offset: offset, size: len(page)}
}

// findRoom returns a nil file for a page that is to stay in memory.
func (s *Store) findRoom(size int) (_ *os.File, offset int64) {
	if s == nil {
		return nil, 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inMemory < memoryBytes {
		s.inMemory += size
		return nil, 0
	}
	if s.file == nil && s.err == nil {
		s.file, s.err = os.CreateTemp("", "gonvtx-events-")
		if s.err == nil {
			// Where an open file can lose its name, not even a crash leaves it behind.
			os.Remove(s.file.Name())
		}
	}
	s.size += int64(size)
	return s.file, s.size - int64(size)
}

func (s *Store) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = cmp.Or(s.err, err)
}

// load puts a page into buffer, and reports whether it could.
func (s *Store) load(b block, buffer *[]byte) bool {
	if b.data != nil {
		*buffer = append((*buffer)[:0], b.data...)
		return true
	}
	if s.Err() != nil {
		return false
	}
	*buffer = slices.Grow((*buffer)[:0], b.size)[:b.size]
	_, err := s.file.ReadAt(*buffer, b.offset)
	s.fail(err)
	return err == nil
}

// Err returns the first error in writing or reading the file.
func (s *Store) Err() error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		return nil
	}
	return fmt.Errorf("keeping the events in a temporary file: %w; TMPDIR names the folder for it", s.err)
}

// Close removes the file. The store's series must not be read afterwards.
func (s *Store) Close() {
	if s != nil && s.file != nil {
		s.file.Close()
		os.Remove(s.file.Name())
	}
}
