package render

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// WriteJSON writes a document and ends the line.
func WriteJSON[T any](w io.Writer, document T) error {
	text, err := Marshal(document)
	if err == nil {
		_, err = w.Write(append(text, '\n'))
	}
	return err
}

// Marshal returns v as indented JSON that is safe on a terminal: whatever could
// move the cursor or reorder the line is escaped, which encoding/json leaves undone.
func Marshal[T any](v T) ([]byte, error) {
	text, err := json.MarshalIndent(v, "", "  ")
	safe := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if r == '\n' || unicode.IsGraphic(r) {
			safe = utf8.AppendRune(safe, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			safe = fmt.Appendf(safe, `\u%04x`, unit)
		}
	}
	return safe, err
}

// JSON writes the findings with every gap, one to a line.
func JSON(w io.Writer, f *analysis.Findings) error {
	head, err := Marshal(newDocument(f.Profile, f.Verdict))
	if err != nil {
		return err
	}
	// There can be millions of gaps, so they are streamed into the same object.
	out := bufio.NewWriterSize(w, 64<<10)
	out.Write(head[:len(head)-len("\n}")])
	out.WriteString(",\n  \"gaps\": [")
	separator := "\n    "
	for _, d := range f.Events.Devices {
		for gap := range d.Gaps {
			out.Write(appendGap(append(out.AvailableBuffer(), separator...), d, gap))
			separator = ",\n    "
		}
	}
	out.WriteString("\n  ]\n}\n")
	return out.Flush()
}

func appendGap(b []byte, d *attribute.Device, gap *attribute.ExplainedGap) []byte {
	b = strconv.AppendInt(append(b, `{"start_ns": `...), gap.Start, 10)
	b = strconv.AppendInt(append(b, `, "duration_ns": `...), gap.Len(), 10)
	b = strconv.AppendUint(append(b, `, "pid": `...), uint64(d.PID), 10)
	b = strconv.AppendUint(append(b, `, "device": `...), uint64(d.ID), 10)
	b = strconv.AppendUint(append(b, `, "goroutine": `...), gap.Launch.Goroutine(), 10)
	if gap.Launch.IsInferred() {
		b = append(b, `, "inferred": true`...)
	}
	return append(appendCauses(append(b, `, "causes": `...), &gap.Split, false), '}')
}

func appendCauses(b []byte, s *profile.Split, zerosToo bool) []byte {
	b = append(b, '{')
	for c := range profile.CauseCount {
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
