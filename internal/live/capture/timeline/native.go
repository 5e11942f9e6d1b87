package timeline

import (
	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/sink"
	"github.com/gonvtx/gonvtx/internal/live/sink/inject"
	"github.com/gonvtx/gonvtx/internal/live/source/native"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// SampleC starts sampling C code, into c's sink.
func SampleC(c *capture.Capture) *native.Source {
	domain := capture.NewDomain(event.NativeDomain)
	var message sink.Message // never registered, since a tool would keep each text for good
	return native.Start(func(batch *event.NativeBatch) {
		text := batch.AppendText(message.Text[:0], sys.Now)
		message.Text = append(text, 0)[:len(text)]
		c.Sink.Mark(sink.Event{Domain: &domain.Domain, Message: &message})
	})
}

// ListenToC is the part of a capture that records the NVTX ranges of C libraries. A tool such as nsys does that itself.
func ListenToC(c *capture.Capture) capture.Part {
	recording, ok := c.Sink.(sink.Recording)
	if !ok {
		return capture.Part{}
	}
	guests := inject.Listen(recording)
	if guests == nil {
		return capture.Part{}
	}
	return capture.Part{Flush: guests.Flush, Stop: guests.Stop}
}
