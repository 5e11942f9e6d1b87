package nsys

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// This is as much of protocol buffers and of LZ4 as Scrub needs.

// A field of a protocol buffer is a number, if its bytes are nil.
type field struct {
	id, number uint64
	bytes      []byte
}

type message []field

// The low three bits of a field's tag say what follows.
const numberTag, bytesTag = 0, 2

func parseMessage(encoded []byte) (m message, ok bool) {
	for len(encoded) > 0 {
		tag, rest, isWhole := cutNumber(encoded)
		f := field{id: tag >> 3}
		switch {
		case isWhole && tag&7 == numberTag:
			f.number, encoded, isWhole = cutNumber(rest)
		case isWhole && tag&7 == bytesTag:
			f.bytes, encoded, isWhole = cutSized(rest)
		default:
			isWhole = false
		}
		if !isWhole {
			return nil, false
		}
		m = append(m, f)
	}
	return m, true
}

// get returns the zero field if there is none with that id.
func (m message) get(id uint64) field {
	for _, f := range m {
		if f.id == id {
			return f
		}
	}
	return field{}
}

func (m message) encode() (encoded []byte) {
	for _, f := range m {
		if f.bytes == nil {
			encoded = binary.AppendUvarint(binary.AppendUvarint(encoded, f.id<<3|numberTag), f.number)
		} else {
			encoded = appendSized(binary.AppendUvarint(encoded, f.id<<3|bytesTag), f.bytes)
		}
	}
	return encoded
}

func cutNumber(b []byte) (number uint64, rest []byte, ok bool) {
	number, n := binary.Uvarint(b)
	return number, b[max(n, 0):], n > 0
}

// cutSized splits off as many bytes as a leading number says.
func cutSized(b []byte) (content, rest []byte, ok bool) {
	size, rest, ok := cutNumber(b)
	if !ok || size > uint64(len(rest)) {
		return nil, nil, false
	}
	return rest[:size], rest[size:], true
}

func appendSized(b, content []byte) []byte {
	return append(binary.AppendUvarint(b, uint64(len(content))), content...)
}

// An LZ4 block is a list of steps. Each has some bytes as they are, and then repeats earlier ones. Its first
// byte has both counts. A count of longCount goes on in further bytes, up to one that is not 255.
const longCount, shortestRepeat = 15, 4

// cutChunk reads the size of an LZ4 block, the size of its content, and then the block.
func cutChunk(b []byte) (content, rest []byte, ok bool) {
	blockSize, b, _ := cutNumber(b)
	size, b, ok := cutNumber(b)
	if !ok || blockSize > uint64(len(b)) {
		return nil, nil, false
	}
	content = unpack(b[:blockSize])
	return content, b[blockSize:], uint64(len(content)) == size
}

// unpack returns nil if the block is damaged.
func unpack(block []byte) (content []byte) {
	readCount := func(first byte) int {
		count := int(first)
		for goesOn := first == longCount; goesOn && len(block) > 0; block = block[1:] {
			count += int(block[0])
			goesOn = block[0] == 255
		}
		return count
	}
	for len(block) > 0 {
		counts := block[0]
		block = block[1:]
		plain := readCount(counts >> 4)
		if plain == len(block) { // the last step repeats nothing
			return append(content, block...)
		}
		if plain+2 > len(block) {
			return nil
		}
		content = append(content, block[:plain]...)
		distance := int(binary.LittleEndian.Uint16(block[plain:]))
		block = block[plain+2:]
		if distance == 0 || distance > len(content) {
			return nil
		}
		for range readCount(counts&longCount) + shortestRepeat {
			content = append(content, content[len(content)-distance])
		}
	}
	return nil
}

// newChunk is the reverse of cutChunk. It does not compress: that would save a megabyte or so.
func newChunk(content []byte) []byte {
	counts := []byte{byte(min(len(content), longCount)) << 4}
	if more := len(content) - longCount; more >= 0 {
		counts = append(counts, bytes.Repeat([]byte{255}, more/255)...)
		counts = append(counts, byte(more%255))
	}
	sizes := binary.AppendUvarint(nil, uint64(len(counts)+len(content)))
	sizes = binary.AppendUvarint(sizes, uint64(len(content)))
	return slices.Concat(sizes, counts, content)
}
