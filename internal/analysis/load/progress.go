package load

import (
	"fmt"
	"io"
	"sync"
)

// Progress says how far loading is. Another goroutine may ask at any time.
type Progress struct {
	mu          sync.Mutex
	step        string
	done, total int64 // in bytes; total is 0 if it is not known
}

// unmeasured is the total of a step that another program does.
const unmeasured = -1

// Describe returns words such as "reading run.json: 40%".
func (p *Progress) Describe(name string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.done == 0 && p.total == 0:
		return "waiting for " + name
	case p.total == unmeasured:
		return p.step + " " + name
	case p.total == 0:
		return fmt.Sprintf("%s %s: %d MiB", p.step, name, p.done>>20)
	}
	return fmt.Sprintf("%s %s: %d%%", p.step, name, min(100*p.done/p.total, 100))
}

func (p *Progress) begin(step string, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.step, p.done, p.total = step, 0, total
}

func (p *Progress) add(n int, err error) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done += int64(n)
	return n, err
}

func (p *Progress) counting(in io.Reader) io.Reader       { return countingReader{in, p} }
func (p *Progress) countingAt(in io.ReaderAt) io.ReaderAt { return countingReaderAt{in, p} }

type countingReader struct {
	in       io.Reader
	progress *Progress
}

func (c countingReader) Read(b []byte) (int, error) { return c.progress.add(c.in.Read(b)) }

type countingReaderAt struct {
	in       io.ReaderAt
	progress *Progress
}

func (c countingReaderAt) ReadAt(b []byte, at int64) (int, error) {
	return c.progress.add(c.in.ReadAt(b, at))
}
