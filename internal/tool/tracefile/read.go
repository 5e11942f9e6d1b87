// Package tracefile reads a saved Go execution trace, from Go 1.11 on.
//
// golang.org/x/exp/trace knows every format, checks the trace and puts its events in
// order. A translator writes them again as generations of today's format, and a
// trace.Replay follows those with the code that the hooks run. So a file and a running
// program give the same events, and a new format needs only a later golang.org/x/exp.
// The hooks must not import that module, which is why this package is the command's.
//
// That module gives no two events the same time, and never goes back. So the first events of a
// generation can be late, by as long as the runtime took to end the generation before.
// scripts/make-traces makes a fixture for each format.
package tracefile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	exptrace "golang.org/x/exp/trace"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/trace"
	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
)

// A trace's header has the minor version of the Go release that last changed the format.
const (
	oldestFormat = 11
	// Go 1.22 brought generations. An earlier trace is read whole, as one. It has the runtime's numbers
	// for threads, and not the system's. A system call or a C call has a length there only if it lost its P.
	firstWithGenerations = 22
)

var errNothingWhole = errors.New("is a Go execution trace that is cut short within its first second, so none of it " +
	"can be read; the program must call trace.Stop, and the file must be copied whole")

// Read decodes an execution trace as "go test -trace" or a flight recorder
// writes it. It passes handle the events that the hooks would have given, each
// good for the length of the call, with times that count from the trace's start.
// It holds one generation at a time, which is about a second.
//
// If the trace is cut short, the events end with its last whole generation.
func Read(in *bufio.Reader, handle func(*event.Event)) (isCutShort bool, err error) {
	var format int // 0 if the header is cut short or damaged
	head, _ := in.Peek(len(wire.Header))
	if _, err := fmt.Sscanf(string(head), "go 1.%d trace", &format); err == nil && format < oldestFormat {
		return false, fmt.Errorf("is an execution trace in the format of Go 1.%d, which gonvtx cannot read; "+
			"build the program with Go 1.%d or later", format, oldestFormat)
	}
	isOld := format != 0 && format < firstWithGenerations

	source := &watchedReader{Reader: in}
	replay := trace.NewReplay(handle)
	fault := translate(source, isOld, replay)
	isCutShort = fault != nil && (source.err == io.EOF || source.err == io.ErrUnexpectedEOF)
	switch {
	case fault != nil && !isCutShort && source.err != nil:
		return false, source.err
	case fault != nil && strings.Contains(fault.Error(), "unsupported"):
		return false, fmt.Errorf("is an execution trace in the format of Go 1.%d, which this gonvtx does not know; "+
			"install a later gonvtx", format)
	case fault != nil && (isOld || !isCutShort):
		cause, _, _ := strings.Cut(fault.Error(), "\n") // the rest is the reader's own state
		return false, fmt.Errorf("is a Go execution trace, and damaged or cut short (%s); "+
			"it is a binary file, and must be copied whole and as one", cause)
	case replay.IsEmpty():
		return false, errNothingWhole
	}
	replay.End(isCutShort)
	return isCutShort, nil
}

// A watchedReader keeps its error, since x/exp's errors do not say whether the input had ended.
type watchedReader struct {
	io.Reader
	err error
}

func (r *watchedReader) Read(p []byte) (n int, err error) {
	n, r.err = r.Reader.Read(p)
	return n, r.err
}

// translate gives replay each generation that is whole.
func translate(in io.Reader, isOld bool, replay *trace.Replay) error {
	t := &translator{in: in, isOld: isOld, inSyscall: map[exptrace.GoID]uint64{}}
	for {
		g, err := t.next()
		if err == io.EOF {
			return nil
		}
		if err == nil {
			err = replay.Decode(g)
		}
		if err != nil {
			return err
		}
	}
}
