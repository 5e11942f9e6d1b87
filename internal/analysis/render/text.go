package render

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/verdict"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

const (
	textWidth = 96
	// maxTextNotes keeps a report on many processes to a screen.
	maxTextNotes = 5
)

// Text writes a report that fits a screen.
func Text(w io.Writer, f *analysis.Findings) error {
	var b strings.Builder
	v := f.Verdict
	writeOpening(&b, v)
	for _, paragraph := range v.Details {
		b.WriteString("\n")
		Wrap(&b, "", "", paragraph)
	}
	for i, note := range v.Notes {
		if i == maxTextNotes {
			fmt.Fprintf(&b, "! The formats html and json have %s.\n", words.Count(len(v.Notes)-i, "more note"))
			break
		}
		Wrap(&b, "! ", "  ", note)
	}
	for _, t := range Tables(f, Limits{Rows: 3, Name: 18, Brief: true}) {
		WriteTable(&b, t)
	}
	if len(v.Remedies) > 1 {
		b.WriteString("\nWhat else to change\n")
		for _, r := range v.Remedies[1:] {
			Wrap(&b, "  - ", "    ", r.String())
		}
	}
	if f.Span.Len() > 0 {
		b.WriteString("\n")
		Wrap(&b, "", "", runSentence(f.Profile))
	}
	if o := f.Subject().Overhead; o != nil {
		b.WriteString("\n")
		Wrap(&b, "", "", overheadSentence(o, f.Pace()))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// writeOpening gives a line each to how idle the GPU was, why, what to do, and what to expect.
// Those are not wrapped, so that head -4 shows all of them, whatever the program's names.
func writeOpening(b *strings.Builder, v *verdict.Verdict) {
	for _, sentence := range v.Lead {
		b.WriteString(words.Printable(sentence) + "\n")
	}
	if len(v.Remedies) == 0 {
		return
	}
	first := v.Remedies[0]
	b.WriteString("What to do: " + words.Printable(first.Step) + "\n")
	if first.Expect != "" {
		b.WriteString(words.Printable(first.Expect) + "\n")
	}
	if first.Details != "" {
		b.WriteString("\n")
		Wrap(b, "", "", first.Details)
	}
	if at := cmp.Or(first.Place.Frame, v.Place.Frame); at != nil {
		writeSource(b, at)
	}
}

const (
	// sourceMargin is how many lines are shown on each side: enough for the loop or the lock around a line.
	sourceMargin = 2
	// No file that a person edits is over largestSource.
	largestSource = 8 << 20
)

// writeSource shows the lines at a frame, if its file is there. A report can name any path, so only Go files are read.
func writeSource(b *strings.Builder, at *event.Frame) {
	info, err := os.Stat(at.File)
	if err != nil || !info.Mode().IsRegular() || info.Size() > largestSource || !strings.HasSuffix(at.File, ".go") {
		return
	}
	source, _ := os.ReadFile(at.File)
	lines := strings.Split(string(source), "\n")
	if at.Line < 1 || at.Line > len(lines) {
		return
	}
	b.WriteString("\n  " + words.Printable(at.File) + "\n")
	for number := max(at.Line-sourceMargin, 1); number <= min(at.Line+sourceMargin, len(lines)); number++ {
		mark := " "
		if number == at.Line {
			mark = ">"
		}
		line := fmt.Sprintf("  %s %4d  %s", mark, number, strings.ReplaceAll(lines[number-1], "\t", "    "))
		b.WriteString(Limits{Name: textWidth}.Shorten(strings.TrimRight(line, " \r")) + "\n")
	}
}

// runSentence gives the whole run's time, since idle time counts only from the first piece of work to the last.
func runSentence(p *profile.Profile) string {
	whole, work := p.Span, p.WorkSpan()
	subject := "The run"
	if p.From != "" || p.To != "" {
		subject = "This part of the run"
	}
	if len(p.Devices) == 0 {
		return fmt.Sprintf("%s took %s.", subject, words.Duration(whole.Len()))
	}
	text := fmt.Sprintf("%s took %s, with %s before the first work and %s after the last.",
		subject, words.Duration(whole.Len()), words.Duration(work.Start-whole.Start), words.Duration(whole.End-work.End))
	if profile.Ratio(p.BeforeHooks, whole.Len()) >= 1-profile.NearlyAll {
		text += fmt.Sprintf(" Before that, the init of packages took %s, in which the hooks had not started.", words.Duration(p.BeforeHooks))
	}
	return text
}

func overheadSentence(o *profile.Overhead, pace profile.Pace) string {
	text := fmt.Sprintf("Profiling cost %s of CPU time in gonvtx and about %s in Go's tracer.",
		words.Duration(o.CPU), words.Duration(o.Tracer))
	if o.ProcessCPU > 0 {
		text += fmt.Sprintf(" That is %s of the process's CPU time.", words.Percent(min(o.CPU+o.Tracer, o.ProcessCPU), o.ProcessCPU))
	}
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
