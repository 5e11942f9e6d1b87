package summary

import "github.com/gonvtx/gonvtx/internal/analysis/model/interval"

// RunSpan returns the whole run, from its first event to its last, as far as it is in the window.
// Unlike a device's span, it holds the time before the first piece of work and after the last.
func (f *Findings) RunSpan() interval.Span {
	whole := interval.Never
	for _, p := range f.Processes {
		whole = whole.Hull(p.Extent)
	}
	if !whole.Touches(f.Window) {
		return interval.Span{}
	}
	return whole.Clip(f.Window).Hull(f.WorkSpan())
}

// WorkSpan returns the time from the first piece of work on any device to the last, or interval.Never.
func (f *Findings) WorkSpan() interval.Span {
	work := interval.Never
	for _, d := range f.Devices {
		work = work.Hull(d.Span)
	}
	return work
}

// TimePerSample returns the most idle time that one CPU sample speaks for, on any device.
func (f *Findings) TimePerSample() (most int64) {
	for _, d := range f.Devices {
		most = max(most, d.TimePerSample())
	}
	return most
}
