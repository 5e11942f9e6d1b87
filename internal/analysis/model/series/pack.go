package series

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"
)

// An event is much like the one before it. So a page holds each 8-byte word of
// an event as its difference from the same word of the last one, in as few bytes
// as that needs. This takes a third of the room, and less time than it saves in
// writing the file. The lengths come first, a byte each, and then the differences.
// A page never leaves the process that wrote it, so the layout is no format.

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
	stride, at := len(words)/count, len(words)
	for i, word := range words {
		if i >= stride {
			word -= words[i-stride]
		}
		// The sign goes to the lowest bit, so that a small step back is small too.
		word = word<<1 ^ uint64(int64(word)>>63)
		length := (bits.Len64(word) + 7) / 8
		packed[i] = byte(length)
		binary.LittleEndian.PutUint64(packed[at:], word)
		at += length
	}
	// The last word's room lets unpack always read 8 bytes at once.
	return packed[:at+wordSize]
}

// unpack is the inverse of pack.
func unpack(words []uint64, count int, packed []byte) {
	stride, at := len(words)/count, len(words)
	for i, length := range packed[:len(words)] {
		word := binary.LittleEndian.Uint64(packed[at:]) & (1<<(8*uint(length)) - 1)
		at += int(length)
		word = word>>1 ^ -(word & 1)
		if i >= stride {
			word += words[i-stride]
		}
		words[i] = word
	}
}
