// Package sqlite reads the rows of a SQLite file's tables, and does nothing
// else. An export has millions of rows that are each read once, and walking
// its pages is several times faster than a query engine written in Go.
//
// [Open] reads the schema, and definition.go finds a table's columns in its CREATE statement.
// [Table.Scan] walks the table's tree of pages, and decodes each record into a [Row].
//
// The format is at sqlite.org/fileformat2.html. A file may be damaged in any
// way: a scan reads no page twice, so its work is bounded by the file's size.
package sqlite

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Magic begins every SQLite file.
const Magic = "SQLite format 3\x00"

// The file's header, at the start of page 1.
const (
	headerSize = 100

	pageSizeAt  = 16
	reservedAt  = 20
	changesAt   = 24
	pageCountAt = 28
	encodingAt  = 56
	validForAt  = 92 // the page count holds if this equals the count of changes

	encodingUTF8 = 1
	minUsable    = 480
)

// ErrDamaged is wrapped by the errors that say what is wrong with a file.
var ErrDamaged = errors.New("is damaged or cut short")

func damaged(what string) error { return fmt.Errorf("%w (%s)", ErrDamaged, what) }

// A File is safe for concurrent use.
type File struct {
	in        io.ReaderAt
	pageSize  int
	usable    int // the bytes of a page that are not reserved
	pageCount uint32
	tables    map[string]entry // by name in lower case
}

// An entry is a table's row in the schema.
type entry struct {
	root       uint32
	definition string
}

// Open reads the header and the schema of a file of that size.
func Open(ctx context.Context, in io.ReaderAt, size int64) (*File, error) {
	var header [headerSize]byte
	if _, err := in.ReadAt(header[:], 0); err == io.EOF {
		return nil, damaged("no header")
	} else if err != nil {
		return nil, err
	}
	word := func(at int) uint32 { return binary.BigEndian.Uint32(header[at:]) }
	f := &File{in: in, pageSize: int(binary.BigEndian.Uint16(header[pageSizeAt:])), tables: map[string]entry{}}
	if f.pageSize == 1 {
		f.pageSize = 1 << 16
	}
	f.usable = f.pageSize - int(header[reservedAt])
	if string(header[:len(Magic)]) != Magic || f.pageSize&(f.pageSize-1) != 0 || f.usable < minUsable {
		return nil, damaged("a bad header")
	}
	f.pageCount = uint32(min(size/int64(f.pageSize), 1<<32-1))
	if word(validForAt) == word(changesAt) && word(pageCountAt) > f.pageCount {
		return nil, damaged(fmt.Sprintf("it has %d of its %d pages", f.pageCount, word(pageCountAt)))
	}
	if word(encodingAt) > encodingUTF8 {
		return nil, errors.New("is a SQLite file in UTF-16; only UTF-8, which nsys writes, can be read")
	}
	schema := Table{file: f, root: 1, rowID: -1}
	const kind, name, _, root, definition = 0, 1, 2, 3, 4
	err := schema.Scan(ctx, []int{0, 1, 2, 3, 4}, func(r *Row) {
		if string(r.Text(kind)) == "table" && r.Int(root) != 0 { // a virtual table has no pages
			f.tables[strings.ToLower(string(r.Text(name)))] = entry{uint32(r.Int(root)), string(r.Text(definition))}
		}
	})
	return f, err
}

// Has reports whether there is a table of that name. A view is none.
func (f *File) Has(name string) bool {
	_, ok := f.tables[strings.ToLower(name)]
	return ok
}

// HasPrefix reports whether the name of any table begins with prefix.
func (f *File) HasPrefix(prefix string) bool {
	for name := range f.tables {
		if strings.HasPrefix(name, strings.ToLower(prefix)) {
			return true
		}
	}
	return false
}

// A Table is one table of a File.
type Table struct {
	file     *File
	root     uint32
	columns  []string   // in the order in which they are stored
	defaults []fallback // of each column
	rowID    int        // the column that stands for the row's id, or -1
}

// Table returns a table that the file [File.Has].
func (f *File) Table(name string) (*Table, error) {
	e := f.tables[strings.ToLower(name)]
	t := &Table{file: f, root: e.root}
	if err := t.define(e.definition); err != nil {
		return nil, fmt.Errorf("table %s %w", name, err)
	}
	return t, nil
}

// Column returns the position of a column, or -1.
func (t *Table) Column(name string) int {
	for i, column := range t.columns {
		if strings.EqualFold(column, name) {
			return i
		}
	}
	return -1
}
