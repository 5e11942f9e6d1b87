// Package page writes findings as one HTML file that works offline.
//
// Go packs the findings into tracks (see data), and the modules in script/ do
// the rest. Run scripts/check-page after changing them.
package page

import (
	"bufio"
	"encoding/json"
	"html/template"
	"io"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/summary"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// Write writes one self-contained page with the findings and a timeline.
func Write(w io.Writer, f *summary.Findings, title string) error { return write(w, f, title, script()) }

func write(w io.Writer, f *summary.Findings, title, script string) error {
	b, style := build(f), styleSheet()
	top := struct {
		Title, Policy, Headline, Verdict string
		Style                            template.HTML
		Notes, Advice                    []string
		First, Last                      []render.Table
		Trimmed                          int
		HasStacks                        bool
	}{
		Title: words.Printable(title), Policy: policy(script, style), Trimmed: b.trimmed, HasStacks: f.HasStacks,
		Style: template.HTML("<style>" + style + "</style>"),
	}
	for _, t := range render.Tables(f, render.Limits{Rows: 10, Name: 200}) {
		switch t.ID {
		case "worst", "ranges": // the script makes these, so that their rows lead to the timeline
		case "causes", "sites": // likewise, unless they are about a request and not the gaps
			if f.AboutRequest() {
				top.First = append(top.First, t)
			}
		default:
			top.Last = append(top.Last, t)
		}
	}
	top.Headline = words.Printable(f.Verdict)
	if end := strings.Index(top.Headline, ". "); end >= 0 {
		top.Headline, top.Verdict = top.Headline[:end+1], top.Headline[end+2:]
	}
	for _, note := range f.Notes {
		top.Notes = append(top.Notes, words.Printable(note))
	}
	for _, advice := range f.Advice {
		top.Advice = append(top.Advice, words.Printable(advice.String()))
	}
	out := bufio.NewWriter(w)
	if err := template.Must(template.New("").Parse(source("page.html"))).Execute(out, top); err != nil {
		return err
	}
	// The data is most of the page, and the template would copy it several times.
	// The encoder escapes "<", so no name can end the element.
	out.WriteString(`<script type="application/json" id="data">`)
	if err := json.NewEncoder(out).Encode(b.data); err != nil {
		return err
	}
	out.WriteString("</script>\n<script type=\"module\">" + script + "</script>\n</body>\n</html>\n")
	return out.Flush()
}
