package sqlite

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// A table is a tree of pages, with its rows in the leaves.
const (
	interiorPage = 5
	leafPage     = 13

	cellCountAt    = 3
	lastChildAt    = 8
	leafHeader     = 8
	interiorHeader = 12

	// maxDepth is SQLite's own limit.
	maxDepth = 20
	// maxRowBytes is far above the longest name or payload, and holds the longest environment that Linux allows.
	maxRowBytes = 8 << 20
	// readBytes is the most that neighbouring pages are read in one call.
	readBytes = 128 << 10
)

// A scanner holds the state of one scan.
type scanner struct {
	*File
	ctx     context.Context
	visit   func(*Row)
	row     Row
	seen    []uint64             // a bit for each page
	buffers [maxDepth + 1][]byte // by depth
	spill   []byte               // a row that is longer than its page
	page    []byte               // a part of that
	begun   bool
}

// Scan visits every row, in order of id. Its values are those of the columns at
// the given positions, in that order, where position -1 is always NULL. The row
// and its text are good until visit returns.
func (t *Table) Scan(ctx context.Context, columns []int, visit func(*Row)) error {
	s := &scanner{File: t.file, ctx: ctx, visit: visit, row: newRow(t, columns), seen: make([]uint64, t.file.pageCount/64+1)}
	return s.walk([]uint32{t.root}, 0)
}

// read fills buf, a whole number of pages, from page first on.
func (s *scanner) read(buf []byte, first uint32) error {
	for i := range len(buf) / s.pageSize {
		n := first + uint32(i)
		if n == 0 || n > s.pageCount {
			return damaged(fmt.Sprintf("page %d is missing", n))
		} else if s.seen[n/64]&(1<<(n%64)) != 0 {
			return damaged(fmt.Sprintf("page %d is used twice", n))
		}
		s.seen[n/64] |= 1 << (n % 64)
	}
	n, err := s.in.ReadAt(buf, int64(first-1)*int64(s.pageSize))
	if n == len(buf) {
		return s.ctx.Err()
	} else if err == io.EOF {
		return damaged("it shrank while it was read")
	}
	return err
}

// walk visits the rows under pages, which are siblings.
func (s *scanner) walk(pages []uint32, depth int) error {
	if depth > maxDepth {
		return damaged("a table is too deep")
	}
	for len(pages) > 0 {
		run := 1
		for run < len(pages) && run*s.pageSize < readBytes && pages[run] == pages[0]+uint32(run) {
			run++
		}
		buf := slices.Grow(s.buffers[depth][:0], run*s.pageSize)[:run*s.pageSize]
		s.buffers[depth] = buf
		if err := s.read(buf, pages[0]); err != nil {
			return err
		}
		for i, number := range pages[:run] {
			if err := s.walkPage(buf[i*s.pageSize:][:s.usable], number, depth); err != nil {
				return err
			}
		}
		pages = pages[run:]
	}
	return nil
}

func (s *scanner) walkPage(page []byte, number uint32, depth int) error {
	bad := func() error { return damaged(fmt.Sprintf("page %d is not part of a table", number)) }
	header := page
	if number == 1 {
		header = page[headerSize:]
	}
	isLeaf, offsets := header[0] == leafPage, header[interiorHeader:]
	if isLeaf {
		offsets = header[leafHeader:]
	}
	count := int(binary.BigEndian.Uint16(header[cellCountAt:]))
	if !isLeaf && header[0] != interiorPage || 2*count > len(offsets) {
		return bad()
	}
	var children []uint32
	for i := range count {
		cell := page[min(int(binary.BigEndian.Uint16(offsets[2*i:])), len(page)):]
		switch {
		case len(cell) < 4: // even a shorter row is given that much room
			return bad()
		case isLeaf:
			if err := s.readRow(cell); err != nil {
				return err
			}
			s.visit(&s.row)
		default:
			children = append(children, binary.BigEndian.Uint32(cell))
		}
	}
	if isLeaf {
		return nil
	}
	return s.walk(append(children, binary.BigEndian.Uint32(header[lastChildAt:])), depth+1)
}

func (s *scanner) readRow(cell []byte) error {
	size, n := varint(cell)
	id, m := varint(cell[n:])
	if m == 0 || s.begun && int64(id) <= s.row.id {
		return damaged("rows are out of order")
	}
	s.begun, s.row.id = true, int64(id)
	record, err := s.record(cell[n+m:], size)
	if err == nil && !s.row.decode(record) {
		err = damaged("a row has a bad header")
	} else if s.row.lacksValue {
		err = errors.New("has a column that was added with an expression for its DEFAULT; write the values out, with UPDATE table SET column = column")
	}
	return err
}

// record returns a row's size bytes. What does not fit its page follows in a chain of others.
func (s *scanner) record(local []byte, size uint64) ([]byte, error) {
	most := s.usable - 35
	if size <= uint64(min(most, len(local))) {
		return local[:size], nil
	} else if size > maxRowBytes {
		return nil, fmt.Errorf("is damaged, or has a row over the limit of %d MiB", maxRowBytes>>20)
	}
	least := (s.usable-12)*32/255 - 23
	here := least + (int(size)-least)%(s.usable-4)
	if here > most {
		here = least
	}
	if int(size) <= most || here+4 > len(local) {
		return nil, damaged("a row runs off its page")
	}
	if s.page == nil {
		s.page = make([]byte, s.pageSize)
	}
	s.spill = append(s.spill[:0], local[:here]...)
	for next := local[here:]; len(s.spill) < int(size); next = s.page {
		if err := s.read(s.page, binary.BigEndian.Uint32(next)); err != nil {
			return nil, err
		}
		s.spill = append(s.spill, s.page[4:s.usable]...)
	}
	return s.spill[:size], nil
}

// varint returns a number and its length, which is 0 if b ends first.
func varint(b []byte) (v uint64, n int) {
	for i, c := range b {
		if i == 8 {
			return v<<8 | uint64(c), 9
		}
		if v = v<<7 | uint64(c&0x7f); c < 0x80 {
			return v, i + 1
		}
	}
	return 0, 0
}
