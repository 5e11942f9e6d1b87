//go:build linux && amd64

package unwind

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"os"
	"slices"
	"sort"
	"strings"
	"syscall"

	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// FindSymbols gives the functions that are new since the last call their symbols.
//
// This cannot be left to whoever reads the report: by then the program may have been
// built again, or the report be on another machine. It keeps no table of symbols,
// which can have a million. Each call reads through those of a library once.
func (p *Process) FindSymbols() {
	for _, l := range p.toName {
		if l.headers != nil {
			p.findSymbolsOf(l)
		}
		clear(l.unnamed)
		l.unnamed = l.unnamed[:0]
	}
	clear(p.toName)
	p.toName = p.toName[:0]
}

func (p *Process) findSymbolsOf(l *Library) {
	if l.path == "[vdso]" { // the kernel's own library, which is mapped whole
		p.search(l, imageAt{&p.memory, l.base})
		return
	}
	// The program's own file can be read even if it has been deleted, as "go run" does.
	for _, path := range [...]string{l.path, "/proc/self/exe"} {
		file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			continue
		}
		defer file.Close()
		if _, err := file.ReadAt(p.scratch[:], 0); err == nil && bytes.Equal(p.scratch[:], l.headers) {
			p.search(l, file)
			return
		}
	}
}

// A section is an ELF section's header.
type section struct {
	_, Kind      uint32
	_, _         uint64
	Offset, Size uint64
	Link, _      uint32 // of a table of symbols, Link is the section with their names
	_, _         uint64
}

const (
	// Kinds of sections. A library that is stripped has only the second.
	allSymbols, exportedSymbols = 2, 11
	// A symbol is its name's offset (4 bytes), its kind (1), 3 more, its address (8) and its size (8).
	symbolBytes = 24
	// Kinds of symbols. Hand-written code may leave the kind out.
	untypedSymbol, functionSymbol = 0, 2
	// maxSymbolBytes is more than all but the wildest templates need.
	maxSymbolBytes = headerBytes
)

// search reads the tables of symbols in a library's file.
func (p *Process) search(l *Library, file io.ReaderAt) {
	var header fileHeader
	readAt(file, 0, &header)
	const maxSections = 1024 // linked files have a few dozen
	sections := make([]section, min(header.SectionCount, maxSections))
	readAt(file, header.SectionsAt, &sections)
	slices.SortFunc(l.unnamed, func(a, b *Function) int { return cmp.Compare(a.Offset, b.Offset) })
	for _, s := range sections {
		if (s.Kind == allSymbols || s.Kind == exportedSymbols) && int(s.Link) < len(sections) {
			p.searchTable(l.unnamed, file, s, sections[s.Link].Offset)
		}
	}
}

// searchTable takes functions in order of offset.
func (p *Process) searchTable(functions []*Function, file io.ReaderAt, table section, namesAt uint64) {
	block := sys.TakeBlock()
	defer block.Release()
	const partBytes = sys.BlockSize / symbolBytes * symbolBytes
	for done := uint64(0); done < table.Size; done += partBytes {
		part := block[:min(table.Size-done, partBytes)]
		if _, err := file.ReadAt(part, int64(table.Offset+done)); err != nil {
			return
		}
		for ; len(part) >= symbolBytes; part = part[symbolBytes:] {
			start, size := binary.LittleEndian.Uint64(part[8:]), binary.LittleEndian.Uint64(part[16:])
			if kind := part[4] & 15; kind != functionSymbol && kind != untypedSymbol || start == 0 {
				continue
			}
			i := sort.Search(len(functions), func(i int) bool { return functions[i].Offset >= start })
			for ; i < len(functions) && functions[i].Offset-start < max(size, 1); i++ {
				p.offer(functions[i], file, namesAt+uint64(binary.LittleEndian.Uint32(part)))
			}
		}
	}
}

// offer gives a function the symbol at an offset of the file, unless it has a better one.
func (p *Process) offer(f *Function, file io.ReaderAt, offset uint64) {
	n, _ := file.ReadAt(p.scratch[:maxSymbolBytes], int64(offset))
	symbol, _, _ := bytes.Cut(p.scratch[:n], []byte{0})
	// Of a function's names, the one that programs call it by has the fewest underscores before it, and is the shortest.
	underscores := len(symbol) - len(bytes.TrimLeft(symbol, "_"))
	before := len(f.Symbol) - len(strings.TrimLeft(f.Symbol, "_"))
	isBetter := cmp.Or(underscores-before, len(symbol)-len(f.Symbol)) < 0
	if len(symbol) > 0 && (f.Symbol == "" || isBetter) {
		p.functionBytes += len(symbol) - len(f.Symbol)
		f.Symbol = string(symbol)
	}
}
