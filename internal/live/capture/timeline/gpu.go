package timeline

import (
	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/sink"
	"github.com/gonvtx/gonvtx/internal/live/source/gpu"
)

// StartGPU is the part of a capture that records the GPU's work. A tool such as nsys does that itself.
func StartGPU(c *capture.Capture) capture.Part {
	recording, ok := c.Sink.(sink.Recording)
	if !ok || c.Config.NoGPU {
		return capture.Part{}
	}
	source := gpu.Start(c.Config.CUPTI, &gpuWriter{to: recording})
	return capture.Part{Flush: source.Flush, Stop: source.Stop}
}

// gpuPacker is a variable so that it is not on the heap that is being measured.
// Only one source writes at a time, and each leaves it empty.
var gpuPacker event.GPUPacker

// A gpuWriter packs every record for gonvtx's reader, and draws them for trace viewers.
type gpuWriter struct {
	to sink.Recording

	calls, work allowance
	// crowds holds, for each stream that is busy, the work that waits to be drawn as one slice.
	crowds [crowdSlots]sink.Slice
	rows   [crowdSlots]streamRows
}

const (
	// crowdSlots is more than the streams that most programs keep busy at once.
	crowdSlots = 32
	// crowdLength is the longest slice that stands for many pieces of work. It
	// holds a busy stream to 200 slices a second, and no longer gap is hidden.
	crowdLength = 5e6
)

var workNames = [...]string{event.GPUCopy: "memcpy", event.GPUMemset: "memset", event.GPUGraph: "graph"}

func (w *gpuWriter) Write(r *event.GPURecord) {
	gpuPacker.Add(r)
	if gpuPacker.IsFull() {
		w.to.CarryGPU(gpuPacker.Take())
	}

	slice := sink.Slice{Name: r.Name, Start: r.Start, End: r.End, Bytes: r.Bytes}
	switch {
	case r.Kind.IsWork():
		slice.Lane = sink.Lane{Kind: sink.StreamLane, Device: uint32(r.Device), ID: r.Stream}
		if r.Kind != event.GPUKernel {
			slice.Name = workNames[r.Kind]
		}
		if row, ok := w.rows[(r.Stream+r.Device)%crowdSlots].take(r); ok {
			slice.Lane.Row = row
			w.drawWork(slice)
		}
	case r.Kind == event.GPUCall && w.calls.take(r.Start):
		slice.Lane = sink.Lane{Kind: sink.ThreadLane, ID: r.Thread}
		w.to.Draw(slice)
	case r.Kind == event.GPULost:
		slice.Lane = sink.Lane{Kind: sink.LossLane}
		w.to.Draw(slice)
	}
}

// drawWork draws work by itself while the allowance lasts, and otherwise joins it to its neighbours.
func (w *gpuWriter) drawWork(work sink.Slice) {
	const rowStep = 11 // keeps a stream's rows out of its neighbours' slots
	crowd := &w.crowds[(work.Lane.ID+uint64(work.Lane.Device)+rowStep*uint64(work.Lane.Row))%crowdSlots]
	length := work.End - work.Start
	start, end := min(crowd.Start, work.Start), max(crowd.End, work.End)
	if crowd.Count > 0 && crowd.Lane == work.Lane && end-start <= crowdLength {
		crowd.Start, crowd.End = start, end
		crowd.Count++
		crowd.Busy += length
		return
	}
	w.drawCrowd(crowd)
	if length >= crowdLength || w.work.take(work.Start) {
		w.to.Draw(work)
		return
	}
	*crowd = sink.Slice{Lane: work.Lane, Name: "GPU work", Start: work.Start, End: work.End, Count: 1, Busy: length}
}

func (w *gpuWriter) drawCrowd(crowd *sink.Slice) {
	if crowd.Count > 0 {
		w.to.Draw(*crowd)
		*crowd = sink.Slice{}
	}
}

func (w *gpuWriter) Flush() {
	for i := range w.crowds {
		w.drawCrowd(&w.crowds[i])
	}
	if !gpuPacker.IsEmpty() {
		w.to.CarryGPU(gpuPacker.Take())
	}
}

// streamRows spreads the work of a stream over rows, because Perfetto drops a slice
// that partly overlaps another in its lane. A graph's branches can run side by
// side under one stream's number, and a kernel can start before the last has ended.
type streamRows struct {
	device, stream uint64
	// taken is, for each row, the span of the latest launch's work in it. Launches do
	// not come in order of time, but the work of each comes together.
	taken [sink.StreamRows]struct {
		start, end  int64
		correlation uint32
	}
}

// take returns the first row with room for the work, or false if there is none.
func (s *streamRows) take(work *event.GPURecord) (row uint8, ok bool) {
	if s.device != work.Device || s.stream != work.Stream {
		*s = streamRows{device: work.Device, stream: work.Stream}
	}
	for i := range s.taken {
		taken := &s.taken[i]
		if work.Start < taken.end && taken.start < work.End {
			continue
		}
		if taken.correlation != work.Correlation || taken.end == 0 {
			taken.start, taken.end, taken.correlation = work.Start, work.End, work.Correlation
		}
		taken.start, taken.end = min(taken.start, work.Start), max(taken.end, work.End)
		return uint8(i), true
	}
	return 0, false
}
