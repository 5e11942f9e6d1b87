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
	wrap(&b, "", "", f.Verdict)
	for i, note := range f.Notes {
		if i == maxTextNotes {
			fmt.Fprintf(&b, "! %d more notes are in --format html and json.\n", len(f.Notes)-i)
			break
		}
		wrap(&b, "! ", "  ", note)
	}
	for _, t := range Tables(f, Limits{Rows: 4, Name: 18}) {
		writeTable(&b, t)
	}
	if len(f.Advice) > 0 {
		b.WriteString("\nWhat to change\n")
		for _, advice := range f.Advice {
			wrap(&b, "  - ", "    ", advice)
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// unbroken is a word, or a number with its unit.
var unbroken = regexp.MustCompile(`\S*\d (?:[nµm]?s|[KMGT]iB|B)\b\S*|\S+`)

func wrap(b *strings.Builder, first, indent, text string) {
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

func writeTable(b *strings.Builder, t Table) {
	b.WriteString("\n" + t.Title)
	if t.Omitted > 0 {
		fmt.Fprintf(b, ": the top %d", len(t.Rows))
	}
	b.WriteString("\n")
	rows := append([][]string{t.Head}, t.Rows...)
	widths := make([]int, len(t.Head))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, row := range rows {
		var line string
		for i, cell := range row {
			if t.Align[i] == 'r' {
				line += fmt.Sprintf("  %*s", widths[i], cell)
			} else {
				line += fmt.Sprintf("  %-*s", widths[i], cell)
			}
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	if t.Foot != "" {
		b.WriteString("  " + t.Foot + "\n")
	}
}
