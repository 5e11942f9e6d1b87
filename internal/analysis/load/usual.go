package load

import (
	"bytes"
	"hash/maphash"
)

// Nearly all events of a recording are laid out as the recorder writes them, and
// begin as others did before. Reading those by position is four times as fast
// as taking each apart. Any other event takes the general way, with the same result.

// A usualHead is the start of an event, up to its time.
type usualHead struct {
	text []byte
	head
	next *usualHead // that followed it last time, which a loop makes a good guess
}

// usualHeads is a cache, in which a head takes the place of another with its hash.
// So it makes no garbage where each range has a name of its own.
type usualHeads [1 << 12]usualHead

// maxHeadBytes keeps that cache small. Only the definition of a stack is longer, and it comes once.
const maxHeadBytes = 1 << 10

// skip returns b after a prefix, or nil if it has another. The functions below do the same, and pass nil on.
func skip(b []byte, prefix string) []byte {
	if len(b) < len(prefix) || string(b[:len(prefix)]) != prefix {
		return nil
	}
	return b[len(prefix):]
}

func plainString(b []byte) (text, rest []byte) {
	end := plainStringEnd(b, 0)
	if end == 0 {
		return nil, nil
	}
	return b[1 : end-1], b[end:]
}

// plainNumber reads up to 12 digits, which can be any id or time without overflow.
func plainNumber(b []byte) (n uint64, rest []byte) {
	n, digits := leadingNumber(b)
	if digits == 0 || digits > 12 || digits > 1 && b[0] == '0' {
		return 0, nil
	}
	return n, b[digits:]
}

func hexNumber(b []byte) (n uint64, rest []byte) {
	for i, c := range b {
		switch {
		case i == 16 && c != '"':
			return 0, nil
		case c-'0' <= 9:
			n = n<<4 | uint64(c-'0')
		case c-'a' <= 'f'-'a':
			n = n<<4 | uint64(c-'a'+10)
		case i > 0:
			return n, b[i:]
		default:
			return 0, nil
		}
	}
	return 0, nil
}

// usualHeadOf returns nil if b does not begin with a usual event.
func (r *recording) usualHeadOf(b []byte) *usualHead {
	if guess := r.lastHead.next; guess != nil && bytes.HasPrefix(b, guess.text) {
		return guess
	}
	name, rest := plainString(skip(b, ",\n"+`{"name":`))
	domain, rest := plainString(skip(rest, `,"cat":`))
	phase, rest := plainString(skip(rest, `,"ph":`))
	rest = skip(rest, `,"ts":`)
	if rest == nil || len(phase) != 1 || !isAnnotation(phase[0]) {
		return nil
	}
	text := b[:len(b)-len(rest)]
	if len(text) > maxHeadBytes {
		return nil
	}
	h := &r.heads[maphash.Bytes(seed, text)%uint64(len(r.heads))]
	if !bytes.Equal(h.text, text) {
		h.text, h.head = append(h.text[:0], text...), r.headOf(phase[0], name, domain)
	}
	r.lastHead.next = h
	return h
}

// readUsual reads the usual events at the start of b, and returns how many they are and their length.
func (r *recording) readUsual(b []byte) (count, length int) {
	for {
		h := r.usualHeadOf(b[length:])
		if h == nil {
			return count, length
		}
		micros, rest := plainNumber(b[length+len(h.text):])
		rest = skip(rest, ".")
		nanos, digits := leadingNumber(rest)
		if digits != len("000") {
			return count, length
		}
		pid, rest := plainNumber(skip(rest[digits:], `,"pid":`))
		tid, rest := plainNumber(skip(rest, `,"tid":`))
		var id uint64
		if h.isPaired() {
			id, rest = hexNumber(skip(rest, `,"id":"0x`))
			rest = skip(rest, `"`)
		}
		var args []byte
		if object := skip(rest, `,"args":`); object != nil {
			end := plainObjectEnd(object, 0, nil)
			args, rest = object[:end], object[end:]
		}
		rest = skip(rest, "}")
		if rest == nil || args != nil && len(args) == 0 {
			return count, length
		}
		r.add(&h.head, int64(micros*1000+nanos), uint32(pid), uint32(tid), id, args)
		r.lastHead = h
		count++
		length = len(b) - len(rest)
	}
}
