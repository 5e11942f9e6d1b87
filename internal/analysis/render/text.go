package render

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/gonvtx/gonvtx/internal/analysis/summary"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

const (
	textWidth = 96
	// maxTextNotes keeps a report on many processes to a screen.
	maxTextNotes = 5
)

// Text writes a report that fits a screen.
func Text(w io.Writer, f *summary.Findings) error {
	var b strings.Builder
	writeOpening(&b, f)
	if f.Details != "" {
		b.WriteString("\n")
		Wrap(&b, "", "", f.Details)
	}
	for i, note := range f.Notes {
		if i == maxTextNotes {
			fmt.Fprintf(&b, "! The formats html and json have %s.\n", words.Count(len(f.Notes)-i, "more note"))
			break
		}
		Wrap(&b, "! ", "  ", note)
	}
	for _, t := range Tables(f, Limits{Rows: 3, Name: 18, Brief: true}) {
		WriteTable(&b, t)
	}
	if len(f.Advice) > 1 {
		b.WriteString("\nWhat else to change\n")
		Wrap(&b, "  - ", "    ", f.Advice[1].String())
		for _, advice := range f.Advice[2:] {
			Wrap(&b, "  - ", "    ", advice.Brief())
		}
	}
	if f.RunSpan().Len() > 0 {
		b.WriteString("\n")
		Wrap(&b, "", "", runSentence(f))
	}
	if f.Overhead != nil {
		b.WriteString("\n")
		Wrap(&b, "", "", overheadSentence(f.Overhead, f.Pace))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// writeOpening gives a line each to how idle the GPU was, why, and what to do.
// Those are not wrapped, so that head -3 shows all three, whatever the program's names.
func writeOpening(b *strings.Builder, f *summary.Findings) {
	for _, sentence := range f.Lead {
		b.WriteString(words.Printable(sentence) + "\n")
	}
	if len(f.Advice) == 0 {
		return
	}
	step, rest := f.Advice[0].Parts()
	b.WriteString("What to do: " + words.Printable(step) + "\n")
	Wrap(b, "  ", "  ", rest)
}

func overheadSentence(o *summary.Overhead, pace summary.Pace) string {
	text := fmt.Sprintf("Profiling cost %s of CPU time in gonvtx and about %s in Go's tracer.",
		words.Duration(o.CPU), words.Duration(o.Tracer))
	if o.OwnHeap == 0 && o.OwnBytes == 0 {
		return text + " The GC did not count gonvtx's memory."
	}
	return text + fmt.Sprintf(" The GC counted %s of gonvtx's memory, and ran %s; alone it would run about %.0f.",
		words.Bytes(o.OwnHeap), words.Count(pace.Cycles, "cycle"), pace.Alone)
}

// unbroken is a word, or a number with its unit.
var unbroken = regexp.MustCompile(`\S*\d (?:[nµm]?s|[KMGT]iB|B)\b\S*|\S+`)

// Wrap writes text as a paragraph, with first before its first line and indent before the others.
func Wrap(b *strings.Builder, first, indent, text string) {
	line, empty := first, true
	for _, word := range unbroken.FindAllString(words.Printable(text), -1) {
		if !empty && utf8.RuneCountInString(line+" "+word) > textWidth {
			b.WriteString(line + "\n")
			line, empty = indent, true
		}
		if !empty {
			line += " "
		}
		line, empty = line+word, false
	}
	b.WriteString(line + "\n")
}

// WriteTable writes t in columns. A last column that is too long for the screen wraps.
func WriteTable(b *strings.Builder, t Table) {
	b.WriteString("\n" + t.Title)
	if t.Omitted > 0 {
		fmt.Fprintf(b, ": the top %d", len(t.Rows))
	}
	b.WriteString("\n")
	rows := append([][]string{t.Head}, t.Rows...)
	widths := make([]int, len(t.Align))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, row := range rows {
		var line string
		for i, cell := range row {
			used := utf8.RuneCountInString(line) + 2
			canWrap := i == len(row)-1 && t.Align[i] == 'l' && used < textWidth*2/3
			if canWrap && used+utf8.RuneCountInString(cell) > textWidth {
				Wrap(b, line+"  ", strings.Repeat(" ", used+2), cell)
				line = ""
			} else if t.Align[i] == 'r' {
				line += fmt.Sprintf("  %*s", widths[i], cell)
			} else {
				line += fmt.Sprintf("  %-*s", widths[i], cell)
			}
		}
		if line != "" {
			b.WriteString(strings.TrimRight(line, " ") + "\n")
		}
	}
	if t.Foot != "" {
		Wrap(b, "  ", "  ", t.Foot)
	}
}
