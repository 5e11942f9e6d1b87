package recorder

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

const (
	trailer = "\n]\n"
	// lastWordsBytes is the room kept for the mark that says why a recording stopped.
	lastWordsBytes = 400
	// SmallestLimit leaves room for more than the header and that mark.
	SmallestLimit = 64 << 10
)

// A destination takes the text of a recording.
type destination interface {
	// append may scribble on the spare capacity of events.
	append(events []byte) error
	hurry()
	// close ends the array after lastWords, as far as it can.
	close(lastWords []byte) error
}

// An output holds a destination to the size limit. After the first error it
// discards what it is given.
type output struct {
	to          destination
	stoppedMark func(why string) []byte
	stop        func(why string)
	limit       int64

	mu               sync.Mutex
	size             int64
	stopping, closed bool
	err              error
}

func newOutput(options Options, header []byte, stoppedMark func(string) []byte) (*output, error) {
	o := &output{stoppedMark: stoppedMark, stop: options.Stop, limit: options.Limit, size: int64(len(header))}
	options.File.AfterExec = endEarlier
	if options.Into != nil {
		o.to = &file{File: options.Into, isLent: true}
	} else if options.Writer != nil {
		o.to = newStream(options.Writer, nil)
	} else if f, err := options.File.Create(); err != nil {
		return nil, err
	} else if sys.IsRegular(f) {
		o.to = &file{File: f}
	} else {
		o.to = newStream(f, f)
	}
	if err := o.to.append(header); err != nil {
		o.to.close(nil)
		return nil, err
	}
	return o, nil
}

// write may scribble on the spare capacity of events.
func (o *output) write(events []byte) {
	if len(events) == 0 {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return
	}
	if o.size += int64(len(events)); o.limit > 0 && o.size > o.limit-lastWordsBytes {
		o.askToStop(o.atLimit())
		o.finish(o.atLimit(), errors.New("the last events did not fit the size limit"))
	} else if err := o.to.append(events); err != nil {
		why := event.StoppedOnError + fmt.Sprintf("%.150s", cmp.Or(errors.Unwrap(err), err))
		o.askToStop(why)
		o.finish(why, err)
	} else if o.limit > 0 && o.size > o.limit-min(max(o.limit/16, 1<<20), o.limit/2) {
		o.askToStop(o.atLimit()) // early enough for the capture to end in good order
	}
}

func (o *output) atLimit() string {
	size, unit := o.limit, "B"
	for _, larger := range []string{"KiB", "MiB", "GiB"} {
		if size%1024 == 0 {
			size, unit = size/1024, larger
		}
	}
	return fmt.Sprint(event.StoppedAtLimit, size, " ", unit)
}

func (o *output) askToStop(why string) {
	if !o.stopping && o.stop != nil {
		o.stop(why)
	}
	o.stopping = true
}

func (o *output) finish(why string, err error) {
	var lastWords []byte
	if why != "" {
		lastWords = o.stoppedMark(why)
	}
	o.closed, o.err = true, cmp.Or(err, o.to.close(lastWords))
}

func (o *output) hurry() { o.to.hurry() }

func (o *output) close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.finish("", nil)
	}
	return o.err
}
