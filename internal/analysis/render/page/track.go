package page

import (
	"bufio"
	"encoding/base64"
	"encoding/binary"

	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// A track is items in order of time that do not overlap. An item's numbers are the
// time since the last one's end, its length, and a value for each column. In
// data, a byte has a bit for each number that differs from the last item's, and
// varints for those follow.
type track struct {
	Origin  int64    `json:"origin"`
	Count   int      `json:"count"`
	Columns []string `json:"columns"`
	Text    [2]int   `json:"text"` // where data is in the page's text of all tracks
	data    []byte
	last    [8]uint64
	end     int64
	window  interval.Span
}

// add takes items in order of start. It trims what the track already covers, and
// what is outside the window.
func (t *track) add(s interval.Span, values ...id) {
	if s = s.Clip(t.window); t.Count > 0 {
		s.Start = max(s.Start, t.end)
	}
	if s.End < s.Start {
		return
	} else if t.Count == 0 {
		t.Origin, t.end = s.Start, s.Start
	}
	numbers, flags := [len(t.last)]uint64{uint64(s.Start - t.end), uint64(s.Len())}, len(t.data)
	for i, v := range values {
		numbers[2+i] = uint64(v)
	}
	t.data = append(t.data, 0)
	for i, n := range numbers[:2+len(values)] {
		if n != t.last[i] {
			t.data[flags] |= 1 << i
			t.data, t.last[i] = binary.AppendUvarint(t.data, n), n
		}
	}
	t.Count, t.end = t.Count+1, s.End
}

func (b *builder) newTrack(columns ...string) *track {
	t := &track{Columns: columns, window: b.f.Window}
	b.tracks = append(b.tracks, t)
	return t
}

// writeTracks writes each track's data in base 64, and tells it where that is.
func (b *builder) writeTracks(out *bufio.Writer) {
	at := 0
	for _, t := range b.tracks {
		encoder := base64.NewEncoder(base64.StdEncoding, out)
		encoder.Write(t.data)
		encoder.Close()
		t.Text = [2]int{at, at + base64.StdEncoding.EncodedLen(len(t.data))}
		at = t.Text[1]
	}
}

// maxRows is well over the 128 kernels that a GPU can run at once.
const maxRows = 256

// rowFor returns the first of rows that is free for s, and adds one if none is.
func (b *builder) rowFor(rows *[]*track, s interval.Span) *track {
	for _, row := range *rows {
		if row.Count == 0 || row.end <= s.Start {
			return row
		}
	}
	if len(*rows) < maxRows {
		*rows = append(*rows, b.newTrack("tag", "who"))
	} else {
		b.trimmed++
	}
	return (*rows)[len(*rows)-1]
}

// exactInScript is the largest integer that JavaScript can count to in ones.
const exactInScript = 1 << 53

// setExtent finds the time that the tracks cover, and moves it to 0 if the
// script could not tell its nanoseconds apart.
func (b *builder) setExtent() {
	all := interval.Never
	for _, t := range b.tracks {
		if t.Count > 0 {
			all = all.Hull(interval.Span{Start: t.Origin, End: t.end})
		}
	}
	all = all.Clip(b.f.Window)
	var zero int64
	if all.Start > all.End {
		return
	} else if all.End > exactInScript || all.Start < -exactInScript {
		zero = all.Start
	}
	b.Start, b.End = all.Start-zero, max(all.End, all.Start+1)-zero
	// A program can take longer to start than it then uses the GPU.
	b.First = [2]int64{b.End, b.Start}
	for _, d := range b.f.Devices {
		b.First = [2]int64{min(b.First[0], d.Span.Start-zero), max(b.First[1], d.Span.End-zero)}
	}
	switch up, steady := b.f.Stretches(); {
	case len(b.f.Devices) == 0 || b.f.Verdict.IsAboutStartUp():
		b.First = [2]int64{b.Start, b.End}
	case up.Length > 0:
		// The legend counts what is in view, and at first that must be what the verdict counts.
		b.First = [2]int64{steady.Start - zero, steady.End - zero}
		b.Steady = &b.First
	case 5*(b.First[1]-b.First[0]) > 4*(b.End-b.Start):
		b.First = [2]int64{b.Start, b.End}
	}
	for _, t := range b.tracks {
		t.Origin -= zero
	}
	for _, r := range b.Ranges {
		for i := range r.Slowest {
			r.Slowest[i].Start -= zero
			r.Slowest[i].End -= zero
		}
	}
}
