//go:build linux && amd64

package unwind

import "sort"

// An entry is what a library's tables say of one function. DWARF calls it an FDE, and
// the part that many entries share a CIE. Each holds a program that makes rules.
type entry struct {
	start, end        uint64 // of the function
	shared, own       program
	codeStep          uint64 // what the programs multiply addresses by
	dataStep          int64  // and offsets in the stack
	isSignalReturn    bool   // the kernel has made its frame, for a signal handler to return through
	addressEncoding   byte
	hasExtraArguments bool
}

type program struct{ start, end uint64 }

// How the tables encode an address: a format, and what it is relative to.
const (
	formatMask                     = 0x0f
	asWord, asULEB, asUint16       = 0x00, 0x01, 0x02
	asUint32, asUint64             = 0x03, 0x04
	asSLEB, asInt16, asInt32       = 0x09, 0x0a, 0x0b
	asInt64                        = 0x0c
	originMask, toItself, toTheTop = 0x70, 0x10, 0x30
)

func (c *cursor) address(encoding byte) uint64 {
	var origin uint64
	if encoding&originMask == toItself {
		origin = c.at
	}
	switch encoding & formatMask {
	case asWord, asUint64, asInt64:
		return origin + c.unsigned(8)
	case asUint32:
		return origin + c.unsigned(4)
	case asInt32:
		return origin + uint64(c.signed(4))
	case asUint16:
		return origin + c.unsigned(2)
	case asInt16:
		return origin + uint64(c.signed(2))
	case asULEB:
		return origin + c.uleb()
	case asSLEB:
		return origin + uint64(c.sleb())
	}
	c.failed = true
	return 0
}

// findEntry searches a library's index, the section .eh_frame_hdr, for the function at an address.
func findEntry(m *memory, index, address uint64) (entry, bool) {
	c := cursor{memory: m, at: index}
	version, tablesEncoding, countEncoding, rowEncoding := c.byte(), c.byte(), c.byte(), c.byte()
	c.address(tablesEncoding)
	count := c.address(countEncoding)
	// Every linker writes a row as two offsets from the index: of a function, and of its entry.
	const rowBytes = 8
	if c.failed || version != 1 || rowEncoding != toTheTop|asInt32 || count > 1<<28 {
		return entry{}, false
	}
	rows := c.at
	after := sort.Search(int(count), func(i int) bool {
		c.at = rows + uint64(i)*rowBytes
		return index+uint64(c.signed(4)) > address
	})
	if after == 0 {
		return entry{}, false
	}
	c.at = rows + uint64(after-1)*rowBytes + rowBytes/2
	c.at = index + uint64(c.signed(4))
	e := c.entry()
	return e, !c.failed && e.start <= address && address < e.end
}

// maxEntryBytes is far more than the entry of the largest function, and bounds the work on a damaged one.
const maxEntryBytes = 1 << 18

// recordEnd reads the length of an entry or its shared part.
func (c *cursor) recordEnd() uint64 {
	length := c.unsigned(4)
	if length > maxEntryBytes {
		c.failed = true
	}
	return c.at + length
}

func (c *cursor) entry() (e entry) {
	e.own.end = c.recordEnd()
	shared := cursor{memory: c.memory, at: c.at}
	shared.at -= c.unsigned(4)
	shared.sharedPart(&e)
	c.failed = c.failed || shared.failed

	e.start = c.address(e.addressEncoding)
	e.end = e.start + c.address(e.addressEncoding&formatMask)
	if e.hasExtraArguments {
		c.skip(c.uleb())
	}
	e.own.start = c.at
	return e
}

func (c *cursor) skip(bytes uint64) {
	c.failed = c.failed || bytes > maxEntryBytes
	c.at += bytes
}

func (c *cursor) sharedPart(e *entry) {
	e.shared.end = c.recordEnd()
	c.skip(4 + 1) // an id and a version
	// Each of these letters stands for one of the arguments that follow.
	letters := make([]byte, 0, 8)
	for letter := c.byte(); letter != 0 && len(letters) < cap(letters); letter = c.byte() {
		letters = append(letters, letter)
	}
	e.codeStep, e.dataStep = c.uleb(), c.sleb()
	c.byte() // the column of the return address, which the architecture fixes
	e.shared.start = c.at
	for _, letter := range letters {
		switch letter {
		case 'z':
			length := c.uleb()
			e.hasExtraArguments, e.shared.start = true, c.at+min(length, maxEntryBytes)
		case 'R':
			e.addressEncoding = c.byte()
		case 'P': // the language's routine for exceptions
			c.address(c.byte())
		case 'L': // the encoding of that routine's data
			c.byte()
		case 'S':
			e.isSignalReturn = true
		}
	}
}
