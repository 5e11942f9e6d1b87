package series

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"
)

// An event is much like the one before it. So a page holds each 8-byte word of an event as its
// difference from the same word of the last one. It goes through a run of events a column at a time:
// a byte says how many bytes the column's largest difference needs, and all of them follow at that width.
// Most columns do not change, and take only that byte. This takes less time than it saves in writing
// the file. A page never leaves the process that wrote it, so the layout is no format.

// runEvents makes a run fit a CPU's first cache, and keeps one large difference from widening many.
const runEvents = 64

const wordSize = 8

// wordsOf returns the memory of events, which must not be empty.
func wordsOf[T any](events []T) []uint64 {
	size := int(unsafe.Sizeof(events[0]))
	return unsafe.Slice((*uint64)(unsafe.Pointer(&events[0])), len(events)*size/wordSize)
}

// pack returns the page for the words of count events. It reuses the memory of buffer.
func pack(words []uint64, count int, buffer []byte) []byte {
	most := len(words)*(1+wordSize) + wordSize
	packed := slices.Grow(buffer[:0], most)[:most]
	stride, at := len(words)/count, 0
	for from := 0; from < len(words); from += runEvents * stride {
		run := words[from:min(from+runEvents*stride, len(words))]
		for column := range stride {
			var last uint64
			if from > 0 {
				last = words[from+column-stride]
			}
			at += packColumn(packed[at:], run[column:], stride, last)
		}
	}
	// The last word's room lets unpack always read 8 bytes at once.
	return packed[:at+wordSize]
}

func packColumn(out []byte, column []uint64, stride int, last uint64) (size int) {
	var differences [runEvents]uint64
	var magnitudes, changes uint64
	count := 0
	for i := 0; uint(i) < uint(len(column)); i += stride {
		difference := column[i] - last
		differences[uint(count)%runEvents], last = difference, column[i]
		magnitudes |= difference ^ uint64(int64(difference)>>63)
		changes |= difference
		count++
	}
	if changes == 0 {
		out[0] = 0
		return 1
	}
	width := bits.Len64(magnitudes)/8 + 1 // with a bit for the sign
	out[0], size = byte(width), 1
	for _, difference := range differences[:count] {
		binary.LittleEndian.PutUint64(out[size:size+wordSize], difference)
		size += width
	}
	return size
}

// unpack is the inverse of pack.
func unpack(words []uint64, count int, packed []byte) {
	stride := len(words) / count
	for from := 0; from < len(words); from += runEvents * stride {
		run := words[from:min(from+runEvents*stride, len(words))]
		for column := range stride {
			var last uint64
			if from > 0 {
				last = words[from+column-stride]
			}
			packed = packed[unpackColumn(run[column:], stride, last, packed):]
		}
	}
}

func unpackColumn(column []uint64, stride int, last uint64, packed []byte) (size int) {
	width, size := int(packed[0]), 1
	if width == 0 {
		for i := 0; uint(i) < uint(len(column)); i += stride {
			column[i] = last
		}
		return size
	}
	unused := uint(64-8*width) % 64
	for i := 0; uint(i) < uint(len(column)); i += stride {
		last += uint64(int64(binary.LittleEndian.Uint64(packed[size:size+wordSize])<<unused) >> unused)
		column[i] = last
		size += width
	}
	return size
}
