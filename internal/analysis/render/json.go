package render

import (
	"bufio"
	"encoding/json"
	"io"
	"strconv"

	"github.com/gonvtx/gonvtx/internal/analysis/summary"
)

// jsonVersion goes up if a member is removed or changes its meaning.
const jsonVersion = 1

type jsonSummary struct {
	Version    int             `json:"version"`
	Source     string          `json:"source"`
	Complete   bool            `json:"complete"`
	Verdict    string          `json:"verdict"`
	Notes      []string        `json:"notes"`
	Advice     []string        `json:"advice"`
	MinGap     int64           `json:"min_gap_ns"`
	Between    string          `json:"between,omitempty"`
	GCShare    float64         `json:"gc_share"`
	GCCycles   int             `json:"gc_cycles"`
	Totals     json.RawMessage `json:"totals"`
	Devices    []jsonDevice    `json:"devices"`
	Ranges     []jsonRange     `json:"ranges"`
	Allocs     []jsonAlloc     `json:"allocations"`
	Goroutines []jsonGoroutine `json:"goroutines"`
}

type jsonDevice struct {
	PID       uint32          `json:"pid"`
	Device    uint32          `json:"device"`
	Start     int64           `json:"start_ns"`
	Duration  int64           `json:"duration_ns"`
	Work      int             `json:"work_count"`
	ShortGaps int64           `json:"short_gaps_ns"`
	GCShare   float64         `json:"gc_share"`
	Totals    json.RawMessage `json:"totals"`
}

type jsonRange struct {
	Name     string `json:"name"`
	Count    int    `json:"count"`
	CPU      int64  `json:"cpu_ns"`
	GPU      int64  `json:"gpu_ns"`
	Launches int    `json:"launches"`
}

type jsonAlloc struct {
	PID       uint32 `json:"pid"`
	Goroutine uint64 `json:"goroutine"`
	Count     int    `json:"count"`
	Bytes     uint64 `json:"bytes"`
	Largest   uint64 `json:"largest_bytes"`
}

type jsonGoroutine struct {
	PID       uint32          `json:"pid"`
	Goroutine uint64          `json:"goroutine"`
	Totals    json.RawMessage `json:"totals"`
}

// convert never returns nil, so an empty list is [] and not null.
func convert[From, To any](list []From, f func(From) To) []To {
	out := make([]To, len(list))
	for i, v := range list {
		out[i] = f(v)
	}
	return out
}

// JSON writes the findings with every gap, one to a line.
func JSON(w io.Writer, f *summary.Findings) error {
	summary, err := json.MarshalIndent(jsonSummary{
		Version: jsonVersion, Source: f.Source, Complete: f.Complete, Verdict: f.Verdict,
		Notes: append([]string{}, f.Notes...), Advice: append([]string{}, f.Advice...),
		MinGap: int64(f.Options.MinGap), Between: f.Options.Between, GCShare: f.GCShare(), GCCycles: f.Heap.Cycles,
		Totals: appendCauses(nil, &f.Totals, true),
		Devices: convert(f.Devices, func(d *summary.Device) jsonDevice {
			return jsonDevice{d.Process.PID, d.ID, d.Span.Start, d.Span.Len(), len(d.Work), d.ShortGaps, d.GCShare(), appendCauses(nil, &d.Totals, false)}
		}),
		Ranges: convert(f.Ranges, func(r summary.RangeTotal) jsonRange { return jsonRange(r) }),
		Allocs: convert(f.Allocs, func(a summary.AllocTotal) jsonAlloc { return jsonAlloc(a) }),
		Goroutines: convert(f.Goroutines, func(g summary.GoroutineTotal) jsonGoroutine {
			return jsonGoroutine{g.PID, g.Goroutine, appendCauses(nil, &g.Split, false)}
		}),
	}, "", "  ")
	if err != nil {
		return err
	}
	// There can be millions of gaps, so they are streamed into the same object.
	out := bufio.NewWriterSize(w, 64<<10)
	out.Write(summary[:len(summary)-len("\n}")])
	out.WriteString(",\n  \"gaps\": [")
	separator := "\n    "
	for _, d := range f.Devices {
		for gap := range d.Gaps {
			out.Write(appendGap(append(out.AvailableBuffer(), separator...), d, gap))
			separator = ",\n    "
		}
	}
	out.WriteString("\n  ]\n}\n")
	return out.Flush()
}

func appendGap(b []byte, d *summary.Device, gap *summary.Gap) []byte {
	b = strconv.AppendInt(append(b, `{"start_ns": `...), gap.Start, 10)
	b = strconv.AppendInt(append(b, `, "duration_ns": `...), gap.Len(), 10)
	b = strconv.AppendUint(append(b, `, "pid": `...), uint64(d.Process.PID), 10)
	b = strconv.AppendUint(append(b, `, "device": `...), uint64(d.ID), 10)
	b = strconv.AppendUint(append(b, `, "goroutine": `...), gap.Goroutine, 10)
	return append(appendCauses(append(b, `, "causes": `...), &gap.Split, false), '}')
}

func appendCauses(b []byte, s *summary.Split, zerosToo bool) []byte {
	b = append(b, '{')
	for c := range summary.CauseCount {
		if s.By[c] == 0 && !zerosToo {
			continue
		}
		if b[len(b)-1] != '{' {
			b = append(b, ", "...)
		}
		b = strconv.AppendInt(append(append(append(b, '"'), c.String()...), `": `...), s.By[c], 10)
	}
	return append(b, '}')
}
