//go:build linux && amd64

package unwind

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"hash/fnv"
	"io"
	"os"
	"path"
	"slices"
	"sort"
	"strings"
)

// A Library is a file with code that the process has mapped, or code that has no file.
type Library struct {
	Name string // of its file, without the folder
	// ID is its build id in hexadecimal. If it has none, it is a hash of its headers after a dash.
	ID string

	path       string
	start, end uint64 // of its code
	base       uint64 // the address of the file's start, or 0 if it has no file

	// These are read when it is first met in a stack.
	isOpen    bool
	headers   []byte // the file's first bytes, by which it is known again
	bias      uint64 // what an address is more than in the file's own tables
	index     uint64 // the address of the sorted index of its unwinding tables, or 0
	isGone    bool
	checkedIn int // the last round in which it was still there

	functions map[uint64]*Function // by offset
	unnamed   []*Function          // that have not been looked up yet
}

// generatedCode is the name of all code that has no file, such as a compiler makes at run time.
const generatedCode = "generated code"

// headerBytes holds an ELF file's header, its program headers and, as linkers lay it out, its build id.
const headerBytes = 1024

// libraryAt returns the library that the list has at an address, or nil.
func (p *Process) libraryAt(address uint64) *Library {
	i := sort.Search(len(p.libraries), func(i int) bool { return p.libraries[i].end > address })
	if i < len(p.libraries) && p.libraries[i].start <= address {
		return p.libraries[i]
	}
	return nil
}

// generatedRounds is how many rounds generated code is believed to stay. It has
// no headers to check, and reading the list takes up to a millisecond.
const generatedRounds = 20

// isStillThere checks, once in a round, that no other library has taken the place of one.
func (p *Process) isStillThere(l *Library) (isThere bool) {
	switch {
	case l.isGone || l.checkedIn == p.round:
		return !l.isGone
	case !l.isOpen:
		isThere = p.open(l)
	case l.headers == nil:
		return p.round-p.listedIn < generatedRounds
	default:
		isThere = p.hasSameHeaders(l)
	}
	l.checkedIn, l.isGone = p.round, !isThere
	return isThere
}

func (p *Process) hasSameHeaders(l *Library) bool {
	return p.memory.readFresh(p.scratch[:], l.base) && bytes.Equal(p.scratch[:], l.headers)
}

// find returns the library at an address, or nil. It lists the libraries anew at most once in a round.
func (p *Process) find(address uint64) *Library {
	l := p.libraryAt(address)
	// One that has not been opened may have been unloaded since it was listed.
	if l != nil && (l.isOpen || p.listedIn == p.round) && p.isStillThere(l) {
		return l
	}
	if p.listedIn == p.round {
		return nil
	}
	p.listLibraries()
	return p.find(address)
}

// listLibraries reads /proc/self/maps, whose lines are "START-END MODE OFFSET DEVICE INODE PATH".
func (p *Process) listLibraries() {
	p.listedIn = p.round
	file, err := os.Open("/proc/self/maps")
	if err != nil {
		return
	}
	defer file.Close()
	found := p.spareList[:0]
	var base uint64 // of the file that was last mapped from its start
	basePath := p.scratch[:0]
	p.lines.Reset(file)
	for {
		line, err := p.lines.ReadSlice('\n')
		if err != nil && err != bufio.ErrBufferFull {
			break
		}
		var fields [5][]byte
		for i := range fields {
			fields[i], line, _ = bytes.Cut(line, []byte(" "))
		}
		from, to, _ := bytes.Cut(fields[0], []byte("-"))
		start, end, filePath := parseHex(from), parseHex(to), bytes.TrimSpace(line)
		if parseHex(fields[2]) == 0 && len(filePath) > 0 {
			base, basePath = start, append(basePath[:0], filePath...)
		}
		switch {
		case !bytes.Contains(fields[1], []byte("x")):
		case bytes.Equal(filePath, basePath):
			found = append(found, p.libraryFor(start, end, base, filePath))
		default:
			found = append(found, p.libraryFor(start, end, 0, filePath))
		}
	}
	wasUnloaded := func(l *Library) bool { return l.isOpen && !slices.Contains(found, l) }
	if slices.ContainsFunc(p.libraries, wasUnloaded) {
		clear(p.rules)
		p.memory.forget()
	}
	clear(p.libraries)
	p.libraries, p.spareList = found, p.libraries
}

// libraryFor returns the known library if it is the same, and otherwise a new one.
func (p *Process) libraryFor(start, end, base uint64, filePath []byte) *Library {
	l := p.libraryAt(start)
	if l != nil && !l.isGone && l.start == start && l.end == end && l.base == base && l.path == string(filePath) {
		return l
	}
	return &Library{path: string(filePath), start: start, end: end, base: base}
}

func parseHex(text []byte) (value uint64) {
	for _, digit := range text {
		value = value<<4 | uint64(strings.IndexByte("0123456789abcdef", digit)&15)
	}
	return value
}

// The parts of ELF that are read. Each struct is laid out as in a file.
type (
	fileHeader struct {
		_                                [32]byte
		SegmentsAt, SectionsAt           uint64
		_                                [8]byte
		SegmentCount, _, SectionCount, _ uint16
	}
	segment struct {
		Kind, _                     uint32
		Offset, Address, _, Size, _ uint64
		Align                       uint64
	}
)

// Kinds of segments.
const loadSegment, noteSegment, indexSegment = 1, 4, 0x6474e550

// readAt fills a struct, or a slice of them, from a file. It leaves it as it is if it cannot.
func readAt[T fileHeader | []segment | []section](from io.ReaderAt, offset uint64, to *T) {
	binary.Read(io.NewSectionReader(from, int64(offset), int64(binary.Size(*to))), binary.LittleEndian, to)
}

// open reads a library's headers from memory, and reports whether it is still there.
func (p *Process) open(l *Library) bool {
	headers := p.scratch[:]
	if l.base != 0 && !p.memory.readFresh(headers, l.base) {
		return false
	}
	l.isOpen, l.Name, l.functions = true, generatedCode, map[uint64]*Function{}
	if l.base == 0 || !bytes.HasPrefix(headers, []byte("\x7fELF")) {
		return true
	}
	l.headers = bytes.Clone(headers)
	l.Name = path.Base(strings.TrimSuffix(l.path, " (deleted)"))
	hash := fnv.New64a()
	hash.Write(l.headers)
	l.ID = "-" + hex.EncodeToString(hash.Sum(nil))

	var file fileHeader
	readAt(bytes.NewReader(l.headers), 0, &file)
	const maxSegments = 64 // files have about a dozen
	segments := make([]segment, min(file.SegmentCount, maxSegments))
	// A tool that patches a library may move them to its end, so they are not read from headers.
	readAt(imageAt{&p.memory, l.base}, file.SegmentsAt, &segments)
	l.bias = l.base
	if i := slices.IndexFunc(segments, func(s segment) bool { return s.Kind == loadSegment }); i >= 0 {
		l.bias -= segments[i].Address - segments[i].Offset
	}
	for _, s := range segments {
		switch s.Kind {
		case indexSegment:
			l.index = l.bias + s.Address
		case noteSegment:
			p.readBuildID(l, s)
		}
	}
	return p.hasSameHeaders(l)
}

func (p *Process) readBuildID(l *Library, notes segment) {
	const buildID, gnu, maxIDBytes, maxNoteBytes = 3, 0x554e47, 64, 4096
	c := cursor{memory: &p.memory, at: l.bias + notes.Address}
	padded := func(size uint64) uint64 { return (size + 3) &^ 3 }
	for end := c.at + min(notes.Size, maxNoteBytes); c.at < end && !c.failed; {
		nameSize, size, kind := c.unsigned(4), c.unsigned(4), c.unsigned(4)
		next := c.at + padded(nameSize) + padded(size)
		if kind == buildID && nameSize == 4 && c.unsigned(4) == gnu && size <= maxIDBytes {
			id := make([]byte, size)
			c.fill(id)
			l.ID = hex.EncodeToString(id)
		}
		c.at = next
	}
}

// An imageAt reads a library as it is mapped at an address.
type imageAt struct {
	memory *memory
	base   uint64
}

func (i imageAt) ReadAt(to []byte, offset int64) (int, error) {
	if !i.memory.readFresh(to, i.base+uint64(offset)) {
		return 0, io.ErrUnexpectedEOF
	}
	return len(to), nil
}
