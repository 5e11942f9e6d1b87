package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

// A trace's header has the minor version of the Go release that last changed the format.
const (
	// Go 1.22 brought generations. Earlier traces have nothing in common with these.
	oldestFormat = 22
	// From Go 1.26 on, a byte ends each generation.
	newestFormat = 26

	// The runtime's buffers bound a batch.
	maxBatchBytes = 64 << 10
	// maxGenerationBytes is more than a hundred busy cores write in a second.
	maxGenerationBytes = 4 << 30
)

// ErrNothingWhole is for a trace that ends before its first generation does.
var ErrNothingWhole = errors.New("is a Go execution trace that is cut short within its first second, so none of it " +
	"can be read; the program must call trace.Stop, and the file must be copied whole")

// A File cuts a trace into generations.
type File struct {
	in     *bufio.Reader
	format int
	offset int64

	current  Generation
	previous uint64 // the last generation's number
	// The batches lie in blocks, which are used again for the next generation.
	blocks [][]byte
	used   int

	// Up to Go 1.24 a generation gives only the rate of its ticks, which count from firstTicks.
	nsPerTick            float64
	firstTicks           int64
	hasClock, hasStrings bool // the current Generation
}

// OpenFile reads the header.
func OpenFile(in *bufio.Reader) (*File, error) {
	head := make([]byte, len(Header))
	if _, err := io.ReadFull(in, head); err == io.ErrUnexpectedEOF {
		return nil, ErrNothingWhole
	} else if err != nil {
		return nil, err
	}
	var format int
	if _, err := fmt.Sscanf(string(head), "go 1.%d trace", &format); err != nil {
		return nil, fmt.Errorf("is not a Go execution trace: it begins with %q", head)
	}
	switch {
	case format < oldestFormat:
		return nil, fmt.Errorf("is an execution trace in the format of Go 1.%d, which gonvtx cannot read; "+
			"build the program with Go 1.%d or later", format, oldestFormat)
	case format > newestFormat:
		return nil, fmt.Errorf("is an execution trace in the format of Go 1.%d, and this gonvtx knows those up to "+
			"Go 1.%d's; install a later gonvtx", format, newestFormat)
	}
	in = bufio.NewReaderSize(in, 2*maxBatchBytes)
	return &File{in: in, format: format, offset: int64(len(head)), firstTicks: math.MaxInt64}, nil
}

// Describe turns a fault in the trace's content, if there is one, into an error for a user.
func (f *File) Describe(fault error) error {
	if fault == nil {
		return nil
	}
	return fmt.Errorf("is a Go execution trace, and damaged at or before byte %d (%w); "+
		"it is a binary file, and must be copied as one", f.offset, fault)
}

// Next returns a generation that is good until the next call. After the last it
// returns io.EOF, or io.ErrUnexpectedEOF if the trace ends inside one.
func (f *File) Next() (Generation, error) {
	f.previous = f.current.Number
	f.current = Generation{Batches: f.current.Batches[:0]}
	f.used, f.hasClock, f.hasStrings = 0, false, false
	for {
		isWhole, err := f.readBatch()
		if isWhole || err != nil {
			return f.current, err
		}
	}
}

// readBatch adds a batch to the current Generation, or finds that that is whole.
func (f *File) readBatch() (isWhole bool, err error) {
	const maxHeadBytes = 2 + 4*binary.MaxVarintLen64
	rest, readErr := f.in.Peek(maxHeadBytes + maxBatchBytes)
	switch {
	case len(rest) == 0:
		return f.atEnd(readErr)
	case rest[0] == TagEndGeneration && f.current.Number != 0:
		f.skip(1)
		return true, nil
	}
	b, size, err := parseBatch(rest)
	switch {
	case err == errDamaged && readErr == io.EOF:
		return false, io.ErrUnexpectedEOF
	case err == errDamaged && readErr != nil:
		return false, readErr
	case err != nil:
		return false, f.Describe(err)
	case f.current.Number == 0 && (f.previous == 0 || b.generation == f.previous+1):
		f.current.Number = b.generation
	case b.generation == f.current.Number+1 && f.format < newestFormat:
		return true, nil
	case b.generation != f.current.Number:
		return false, f.Describe(fmt.Errorf("generation %d is out of order", b.generation))
	}
	err = f.add(b, rest[:size])
	f.skip(size)
	return false, f.Describe(err)
}

// atEnd decides what it means that nothing more could be read.
func (f *File) atEnd(readErr error) (isWhole bool, err error) {
	switch {
	case readErr != io.EOF || f.current.Number == 0:
		return false, readErr
	case f.format < newestFormat && f.hasClock && f.hasStrings: // the strings are written last
		return true, nil
	}
	return false, io.ErrUnexpectedEOF
}

// Clock is for a format whose generations do not give their own. It does not start at 0, which stands for no time.
func (f *File) Clock() Clock {
	return Clock{ticks: f.firstTicks, ns: 1, nsPerTick: f.nsPerTick}
}

func (f *File) skip(size int) {
	f.in.Discard(size)
	f.offset += int64(size)
}

func (f *File) add(b batch, data []byte) error {
	if len(b.body) == 0 {
		return nil
	}
	f.firstTicks = min(f.firstTicks, b.ticks)
	switch b.body[0] {
	case TagStrings:
		f.hasStrings = true
	case TagSync:
		f.hasClock = true
	case TagFrequency:
		f.hasClock = true
		r := reader{rest: b.body[1:]}
		f.nsPerTick = 1e9 / float64(max(r.number(), 1))
		return nil
	}
	return f.keep(data)
}

// keep adds a copy of a batch to the current Generation.
func (f *File) keep(data []byte) error {
	const blockBytes = 16 * maxBatchBytes
	if f.used == 0 || len(f.blocks[f.used-1])+len(data) > blockBytes {
		if f.used == maxGenerationBytes/blockBytes {
			return errors.New("a generation does not end")
		}
		if f.used == len(f.blocks) {
			f.blocks = append(f.blocks, make([]byte, 0, blockBytes))
		}
		f.blocks[f.used] = f.blocks[f.used][:0]
		f.used++
	}
	block := &f.blocks[f.used-1]
	*block = append(*block, data...)
	f.current.Batches = append(f.current.Batches, (*block)[len(*block)-len(data):])
	return nil
}
