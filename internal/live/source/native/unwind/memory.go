//go:build linux && amd64

package unwind

import (
	"encoding/binary"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// A lookup in a library's tables reads a few bytes in twenty places, and the first
// of those are the same each time. So memory is read a line at a time, and kept.
const (
	lineBytes = 512
	lineCount = sys.BlockSize / lineBytes
)

// A memory reads the process's own memory. An address that is not mapped is only an error.
type memory struct {
	pid   int
	lines *sys.Block
	// starts has the address of each line, or 0 if it holds none.
	starts [lineCount]uint64
}

// readFresh fills to from an address, and reports whether all of it could be read.
func (m *memory) readFresh(to []byte, address uint64) bool {
	local := unix.Iovec{Base: unsafe.SliceData(to), Len: uint64(len(to))}
	remote := unix.RemoteIovec{Base: uintptr(address), Len: len(to)}
	// A raw call adds nothing to Go's execution trace.
	n, _, errno := unix.RawSyscall6(unix.SYS_PROCESS_VM_READV, uintptr(m.pid),
		uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&remote)), 1, 0)
	return errno == 0 && int(n) == len(to)
}

// from returns the bytes from an address to the end of its line, or none. They are good until the next call.
func (m *memory) from(address uint64) []byte {
	start := address &^ (lineBytes - 1)
	// The steps of a binary search are near powers of two, so the slot is a hash.
	slot := start * 0x9e3779b97f4a7c15 >> 32 % lineCount
	line := m.lines[slot*lineBytes:][:lineBytes]
	if m.starts[slot] != start || start == 0 {
		m.starts[slot] = 0
		if !m.readFresh(line, start) {
			return nil
		}
		m.starts[slot] = start
	}
	return line[address-start:]
}

func (m *memory) forget() { m.starts = [lineCount]uint64{} }

// A cursor reads numbers from memory. After a failure it gives zeroes.
type cursor struct {
	*memory
	at     uint64
	failed bool
}

func (c *cursor) fill(to []byte) {
	for len(to) > 0 && !c.failed {
		n := copy(to, c.from(c.at))
		c.at, c.failed, to = c.at+uint64(n), n == 0, to[n:]
	}
	clear(to)
}

// unsigned reads a number of that many bytes.
func (c *cursor) unsigned(size int) uint64 {
	var bytes [8]byte
	c.fill(bytes[:size])
	return binary.LittleEndian.Uint64(bytes[:])
}

func (c *cursor) signed(size int) int64 {
	unused := 64 - 8*size
	return int64(c.unsigned(size)<<unused) >> unused
}

func (c *cursor) byte() byte { return byte(c.unsigned(1)) }

// leb128 reads a number in DWARF's encoding of seven bits to a byte, and says how many bits it had.
func (c *cursor) leb128() (value uint64, bits int) {
	for more := true; more && bits < 64; bits += 7 {
		b := c.byte()
		value |= uint64(b&0x7f) << bits
		more = b&0x80 != 0
	}
	return value, min(bits, 64)
}

func (c *cursor) uleb() uint64 {
	value, _ := c.leb128()
	return value
}

func (c *cursor) sleb() int64 {
	value, bits := c.leb128()
	return int64(value<<(64-bits)) >> (64 - bits)
}
