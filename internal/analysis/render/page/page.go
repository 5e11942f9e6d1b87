// Package page writes findings as one HTML file that works offline.
//
// Go packs the findings into tracks (see data), and the modules in script/ do
// the rest. Run scripts/check-page after changing them.
package page

import (
	"bufio"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// openNotes is how many notes can be read at once and leave the timeline in view.
const openNotes = 2

// headline cuts a verdict after the first sentence that makes it say something.
func headline(verdict string) (head, rest string) {
	const enough = 40
	start := min(enough, len(verdict))
	if end := strings.Index(verdict[start:], ". "); end >= 0 {
		return verdict[:start+end+1], verdict[start+end+2:]
	}
	return verdict, ""
}

// cellClass says whether a table's cell stays on one line ("short") or wraps ("long").
func cellClass(text string) string {
	const longestShort = 26 // such as "process 4194304, GPU 15"
	if utf8.RuneCountInString(text) <= longestShort {
		return "short"
	}
	return "long"
}

// Write writes one self-contained page with the findings and a timeline.
func Write(w io.Writer, f *analysis.Findings, title string) error {
	return write(w, f, title, script())
}

func write(w io.Writer, f *analysis.Findings, title, script string) error {
	b, style := build(f), styleSheet()
	top := struct {
		Title, Policy, Headline, Verdict, Advice string
		Style                                    template.HTML
		Notes, MoreNotes, MoreAdvice             []string
		First, Last                              []render.Table
		AdvicePID                                uint32 // 0 if there is only one process
		Trimmed                                  int
		HasStacks, HasDevices, AboutRequest      bool
	}{
		Title: words.Printable(title), Policy: policy(script, style), Trimmed: b.trimmed, HasStacks: f.HasStacks, AboutRequest: f.IsAboutFocus,
		HasDevices: len(onTimeline(f).Devices) > 0, Style: template.HTML("<style>" + style + "</style>"),
	}
	limits := render.Limits{Rows: 10, Name: 200}
	for _, t := range render.Tables(f, limits) {
		// The script's tables of causes and sites are about the gaps.
		if f.IsAboutFocus && (t.ID == "causes" || t.ID == "sites") {
			if t.ID == "sites" {
				t.Title = fmt.Sprintf("Where the time inside %q went", limits.Shorten(f.Focus))
			}
			top.First = append(top.First, t)
		}
	}
	for _, t := range render.Tables(onTimeline(f), limits) {
		switch t.ID {
		case "worst", "ranges", "causes", "sites": // the script makes these, so that their rows lead to the timeline
		default:
			top.Last = append(top.Last, t)
		}
	}
	top.Headline, top.Verdict = headline(words.Printable(f.Verdict.String()))
	for i, note := range f.Verdict.Notes {
		if i < openNotes || len(f.Verdict.Notes) == openNotes+1 {
			top.Notes = append(top.Notes, words.Printable(note))
		} else {
			top.MoreNotes = append(top.MoreNotes, words.Printable(note))
		}
	}
	if len(f.Processes) > 1 {
		top.AdvicePID = f.Subject().PID
	}
	for i, advice := range f.Verdict.Remedies {
		text := words.Printable(advice.String())
		if i == 0 {
			top.Advice = text
		} else {
			top.MoreAdvice = append(top.MoreAdvice, text)
		}
	}
	out := bufio.NewWriter(w)
	layout := template.New("").Funcs(template.FuncMap{"cellClass": cellClass})
	if err := template.Must(layout.Parse(source("page.html"))).Execute(out, top); err != nil {
		return err
	}
	// The data is most of the page, and the template would copy it several times.
	out.WriteString(`<script type="text/plain" id="tracks">`)
	b.writeTracks(out)
	// The encoder escapes "<", so no name can end the element.
	out.WriteString("</script>\n" + `<script type="application/json" id="data">`)
	if err := json.NewEncoder(out).Encode(b.data); err != nil {
		return err
	}
	out.WriteString("</script>\n<script type=\"module\">" + script + "</script>\n</body>\n</html>\n")
	return out.Flush()
}
