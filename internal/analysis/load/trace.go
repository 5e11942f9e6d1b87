package load

import (
	"bufio"
	"bytes"
	"errors"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A TraceDecoder turns a Go execution trace into the events that the hooks would
// have written. It shares the hooks' code, which this package may not import.
type TraceDecoder func(in *bufio.Reader, handle func(*event.Event)) (isCutShort bool, err error)

// isTrace recognises the header of any version, such as "go 1.26 trace".
func isTrace(head []byte) bool {
	const headerBytes = 16
	return bytes.HasPrefix(head, []byte("go 1.")) && bytes.Contains(head[:min(len(head), headerBytes)], []byte(" trace"))
}

func (l *loader) trace(in *bufio.Reader) (*model.Report, error) {
	if l.Trace == nil {
		return nil, errors.New("is a Go execution trace, and there is no decoder for it")
	}
	b := newBuilder(l.ctx)
	interpreter := b.newInterpreter()
	p := interpreter.process(0) // a trace does not give its process's id
	isCutShort, err := l.Trace(bufio.NewReader(&bounded{ctx: b.ctx, in: in}), func(e *event.Event) {
		if e.Kind != event.Region {
			interpreter.addEvent(p, e)
		} else if plausible(during(e)) {
			name, _ := b.name([]byte(e.Detail))
			interpreter.addRange(p, model.Range{Span: during(e), Name: name, Goroutine: e.Goroutine})
		}
	})
	b.report.IsTrace, b.report.CutShort = true, isCutShort
	return b.finish(err)
}
