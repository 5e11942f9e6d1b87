package render

import (
	_ "embed"
	"html/template"
	"io"

	"github.com/gonvtx/gonvtx/internal/analysis/summary"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle template.CSS
	//go:embed timeline.js
	timelineScript template.JS

	page = template.Must(template.New("page").Parse(pageSource))
)

// HTML writes one self-contained page with the findings and a timeline.
func HTML(w io.Writer, f *summary.Findings, title string) error {
	return page.Execute(w, struct {
		Title    string
		Findings *summary.Findings
		Tables   []table
		Timeline timeline
		Style    template.CSS
		Script   template.JS
	}{words.Printable(title), f, tables(f, limits{rows: 20, name: 60}), newTimeline(f), pageStyle, timelineScript})
}
