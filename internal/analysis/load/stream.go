package load

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
)

// maxFileSize is far above what ten million kernels take.
const maxFileSize = 64 << 30

var errTooLarge = fmt.Errorf("is over the limit of %d GiB; capture a part of the run with nsys --duration or --capture-range", maxFileSize>>30)

// open is os.Open, which for a FIFO waits for a writer, until ctx ends.
func open(ctx context.Context, path string) (*os.File, error) {
	type result struct {
		file *os.File
		err  error
	}
	opened := make(chan result)
	go func() {
		file, err := os.Open(path)
		select {
		case opened <- result{file, err}:
		case <-ctx.Done():
			file.Close()
		}
	}()
	select {
	case r := <-opened:
		return r.file, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// abandonable returns a reader of in that fails when ctx ends. Nothing can
// interrupt a read of a blocking descriptor, so that is left to a goroutine.
func abandonable(ctx context.Context, in io.Reader) (_ io.Reader, stop func()) {
	r, w := io.Pipe()
	go func() {
		_, err := io.Copy(w, in)
		w.CloseWithError(err)
	}()
	release := context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	return r, func() {
		release()
		r.Close()
	}
}

// A bounded reader fails past maxFileSize or when ctx ends. It repeats its
// first error, of which a bufio.Reader tells only one caller.
type bounded struct {
	ctx  context.Context
	in   io.Reader
	size int64
	err  error
}

func (b *bounded) Read(p []byte) (n int, err error) {
	if b.err = cmp.Or(b.err, b.ctx.Err()); b.err == nil {
		n, b.err = b.in.Read(p)
	}
	if b.size += int64(n); b.size > maxFileSize {
		b.err = errTooLarge
	}
	return n, b.err
}
