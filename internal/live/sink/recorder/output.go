package recorder

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/sys"
)

const (
	// trailer follows every write to a regular file and is overwritten by the
	// next, so the file is whole JSON whenever the program dies.
	trailer = "\n]\n"
	// pipeTimeout keeps a reader that has stalled from hanging the program.
	pipeTimeout = 5 * time.Second
)

// An output is the file. After the first error it discards what it is given.
type output struct {
	mu      sync.Mutex
	file    *os.File // nil once closed or failed
	regular bool
	size    int64 // without the trailer
}

func create(pattern string, header []byte) (*output, error) {
	file, err := sys.CreateOutput(pattern)
	if err != nil {
		return nil, err
	}
	o := &output{file: file, regular: sys.IsRegular(file)}
	if err := o.append(header); err != nil {
		file.Close()
		return nil, err
	}
	return o, nil
}

func (o *output) append(events []byte) error {
	if !o.regular {
		o.file.SetWriteDeadline(time.Now().Add(pipeTimeout))
		_, err := o.file.Write(events)
		return err
	}
	if _, err := o.file.WriteAt(append(events, trailer...), o.size); err != nil {
		// Put the file back as it was before this write.
		o.file.WriteAt([]byte(trailer), o.size)
		o.file.Truncate(o.size + int64(len(trailer)))
		return err
	}
	o.size += int64(len(events))
	return nil
}

// write may scribble on the spare capacity of events.
func (o *output) write(events []byte) {
	if len(events) == 0 {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.file == nil {
		return
	}
	if err := o.append(events); err != nil {
		o.finish(err)
	}
}

func (o *output) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.file == nil {
		return
	}
	var err error
	if !o.regular {
		err = o.append([]byte(trailer))
	}
	o.finish(err)
}

func (o *output) finish(err error) {
	if closeErr := o.file.Close(); err == nil {
		err = closeErr
	}
	if o.file = nil; err != nil {
		sys.Warn(fmt.Sprintf("recording has stopped and the file is incomplete: %v", err))
	}
}
