package sqlite

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
)

// A record gives each value a type, which also says how long it is. Types 1 to
// 6 are integers, and from firstBytes on they are blobs and text by turns.
const (
	typeNull   = 0
	typeFloat  = 7
	typeOne    = 9
	firstBytes = 12
)

var fixedSizes = [firstBytes]uint8{1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8, typeFloat: 8}

// A Row holds the values that a scan asked for.
type Row struct {
	id      int64
	record  []byte
	values  []value // by position, up to the last one asked for; then a NULL
	columns []int   // indexes into values
	rowID   int     // the position whose value is id
	// shapes has the latest of each length of record. A table's rows have few, so most need not be taken apart.
	shapes [64]shape

	defaults   []fallback
	filled     []byte // a record, followed by the defaults that it needs
	lacksValue bool   // it needs a default that is an expression
}

// A shape is where the values are in each record that has its header and its size.
type shape struct {
	header []byte
	size   int
	values []value
}

type value struct {
	typ        uint64
	start, end uint32
}

func newRow(t *Table, columns []int) Row {
	null := slices.Max(columns) + 1
	r := Row{values: make([]value, null+1), columns: slices.Clone(columns), rowID: -1, defaults: t.defaults}
	for i, position := range columns {
		if position < 0 {
			r.columns[i] = null
		} else if position == t.rowID {
			r.rowID = position
		}
	}
	return r
}

// decode finds the values, and reports whether they lie inside the record.
func (r *Row) decode(record []byte) bool {
	r.record = record
	s := &r.shapes[len(record)%len(r.shapes)]
	if s.values == nil {
		s.values = make([]value, len(r.values))
	}
	r.values = s.values
	if len(record) == s.size && len(s.header) > 0 && bytes.HasPrefix(record, s.header) {
		return true
	}
	at, n := varint(record)
	if n == 0 || at < uint64(n) || at > uint64(len(record)) {
		return false
	}
	s.header, s.size = append(s.header[:0], record[:at]...), len(record)
	types, values := record[n:at], r.values[:len(r.values)-1]
	for i := range values {
		if len(types) == 0 { // the row is older than its last columns
			r.fill(i)
			s.header = s.header[:0] // so that the next is filled too
			break
		}
		typ, n := uint64(types[0]), 1
		if typ >= 0x80 {
			if typ, n = varint(types); n == 0 || typ > 2*maxRowBytes+firstBytes {
				return false
			}
		}
		start := at
		if types = types[n:]; typ < firstBytes {
			at += uint64(fixedSizes[typ])
		} else {
			at += (typ - firstBytes) / 2
		}
		values[i] = value{typ, uint32(start), uint32(at)}
	}
	return at <= uint64(len(record))
}

// IsNull reports whether value i is NULL.
func (r *Row) IsNull(i int) bool {
	return r.values[r.columns[i]].typ == typeNull && r.columns[i] != r.rowID
}

// Int returns value i as an integer. NULL is 0, and so is text that spells none.
func (r *Row) Int(i int) int64 {
	position := r.columns[i]
	v := &r.values[position]
	if start := int(v.start); v.typ != typeNull && v.typ < typeFloat && start+8 <= cap(r.record) && position != r.rowID {
		// One load, and the bytes past the value are shifted out.
		return int64(binary.BigEndian.Uint64(r.record[start:start+8])) >> ((64 - 8*(v.end-v.start)) % 64)
	}
	return r.unusualInt(i)
}

func (r *Row) unusualInt(i int) int64 {
	if r.columns[i] == r.rowID {
		return r.id
	}
	v := r.values[r.columns[i]]
	b := r.record[v.start:v.end]
	switch {
	case v.typ == typeOne:
		return 1
	case len(b) == 0:
		return 0
	case v.typ == typeFloat:
		return int64(math.Float64frombits(binary.BigEndian.Uint64(b)))
	case v.typ >= firstBytes:
		n, err := strconv.ParseInt(string(b), 10, 64)
		if f, notFloat := strconv.ParseFloat(string(b), 64); err != nil && notFloat == nil && math.Abs(f) < math.MaxInt64 {
			return int64(f)
		}
		return n
	}
	n := int64(int8(b[0]))
	for _, c := range b[1:] {
		n = n<<8 | int64(c)
	}
	return n
}

// Text returns value i if it is text or a blob, and otherwise nil.
func (r *Row) Text(i int) []byte {
	if v := r.values[r.columns[i]]; v.typ >= firstBytes {
		return r.record[v.start:v.end]
	}
	return nil
}
