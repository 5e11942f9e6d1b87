package nsys

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// nsys also reads the environment of every process of the machine from /proc, and keeps each as one
// string of the report. Only taking those out afterwards helps. NVIDIA does not document the format.
// In the releases that are tested, a report is laid out so:
//
//	sections    one of events, which ends in a few chunks, and one that says where those begin
//	contents    a protocol buffer with each section's name, offset and size
//	trailer     the offset of the contents, and an end mark
//
// A chunk is its length, its length when unpacked, and an LZ4 block. One of them has all of the strings.
const (
	eventsSection  = "Raw Sampling Data"
	offsetsSection = "Sampling Data Offsets"
	endMark        = "U3w[END]"
	trailerSize    = int64(8 + len(endMark))
	eventsHeader   = 8 // bytes that the offsets do not count
	stringsOffset  = 2 // the field of the offsets that leads to the strings
)

var errFormat = errors.New("its format is not the one that gonvtx knows")

// A section is an entry of a report's contents.
type section struct {
	name         string
	offset, size uint64
}

// Scrub takes every process's environment out of the report at path.
// It writes only once it has understood all that it changes.
func Scrub(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	sections, err := readContents(file)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(sections, func(s section) bool { return s.name == eventsSection })
	if at < 0 || at+1 == len(sections) || sections[at+1].name != offsetsSection {
		return errFormat
	}
	events, later := &sections[at], sections[at+1:]
	bodies := make([][]byte, len(later))
	for i, s := range later {
		if bodies[i], err = readAt(file, s.offset, s.size); err != nil {
			return err
		}
	}
	offsets, ok := parseMessage(bodies[0])
	stringsAt := offsets.get(stringsOffset).number
	if !ok || string(offsets.get(1).bytes) != "lz4" || stringsAt == 0 {
		return errFormat
	}
	start := events.offset + eventsHeader + stringsAt
	chunks, err := readAt(file, start, events.offset+events.size-start)
	if err != nil {
		return err
	}
	tail, ok := scrubFirst(chunks)
	if !ok {
		return errFormat
	}

	// The strings have another length now, so all that follows them has moved.
	growth := uint64(len(tail) - len(chunks))
	events.size += growth
	for i := range offsets {
		if offsets[i].number > stringsAt {
			offsets[i].number += growth
		}
	}
	bodies[0] = offsets.encode()
	for i, body := range bodies {
		later[i].offset, later[i].size = start+uint64(len(tail)), uint64(len(body))
		tail = append(tail, body...)
	}
	tail = append(tail, encodeContents(sections, start+uint64(len(tail)))...)
	return replaceTail(file, int64(start), tail)
}

// replaceTail first writes what makes the file longer, so that a full disk leaves the report as it was.
func replaceTail(file *os.File, start int64, tail []byte) error {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	within := min(size-start, int64(len(tail)))
	if _, err := file.Write(tail[within:]); err != nil {
		file.Truncate(size)
		return err
	}
	if _, err := file.WriteAt(tail[:within], start); err != nil {
		return err
	}
	return file.Truncate(start + int64(len(tail)))
}

// scrubFirst returns the chunks with no environment among the strings of the first.
func scrubFirst(chunks []byte) (_ []byte, ok bool) {
	unpacked, rest, isChunk := cutChunk(chunks)
	encoded, after, isSized := cutSized(unpacked)
	strings, isMessage := parseMessage(encoded)
	if !isChunk || !isSized || !isMessage || len(after) > 0 {
		return nil, false
	}
	for i, s := range strings {
		// A NUL parts the variables, and the other strings come from C, which ends them at one.
		if bytes.IndexByte(s.bytes, 0) >= 0 {
			// Events name a string by its place, and nsys would merge equal ones.
			strings[i].bytes = fmt.Appendf(nil, "REMOVED_BY_GONVTX=%d", i)
		}
	}
	return append(newChunk(appendSized(nil, strings.encode())), rest...), true
}

func readContents(file *os.File) (sections []section, _ error) {
	end, err := file.Seek(-trailerSize, io.SeekEnd)
	if err != nil {
		return nil, errFormat
	}
	trailer, err := io.ReadAll(file)
	if err != nil || !bytes.HasSuffix(trailer, []byte(endMark)) {
		return nil, errFormat
	}
	start := binary.LittleEndian.Uint64(trailer)
	encoded, err := readAt(file, start, uint64(end)-start)
	entries, ok := parseMessage(encoded)
	if err != nil || !ok {
		return nil, errFormat
	}
	for _, entry := range entries {
		m, _ := parseMessage(entry.bytes)
		sections = append(sections, section{string(m.get(1).bytes), m.get(2).number, m.get(3).number})
	}
	// This also shows that the contents hold nothing which would be lost.
	if !bytes.Equal(encodeContents(sections, start), append(encoded, trailer...)) {
		return nil, errFormat
	}
	return sections, nil
}

// encodeContents returns the contents and the trailer, to be written at start.
func encodeContents(sections []section, start uint64) []byte {
	var entries message
	for _, s := range sections {
		entry := message{{id: 1, bytes: []byte(s.name)}, {id: 2, number: s.offset}, {id: 3, number: s.size}}
		entries = append(entries, field{id: 1, bytes: entry.encode()})
	}
	return append(binary.LittleEndian.AppendUint64(entries.encode(), start), endMark...)
}

func readAt(file *os.File, offset, size uint64) ([]byte, error) {
	content, err := io.ReadAll(io.NewSectionReader(file, int64(offset), int64(size)))
	if err != nil || uint64(len(content)) != size {
		return nil, errFormat
	}
	return content, nil
}
