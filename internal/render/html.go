package render

import (
	_ "embed"
	"html/template"
	"io"

	"github.com/gonvtx/gonvtx/internal/console"
	"github.com/gonvtx/gonvtx/internal/stalls"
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
func HTML(w io.Writer, f *stalls.Findings, title string) error {
	return page.Execute(w, struct {
		Title    string
		Findings *stalls.Findings
		Tables   []table
		Timeline timeline
		Style    template.CSS
		Script   template.JS
	}{console.Printable(title), f, tables(f, limits{rows: 20, name: 60}), newTimeline(f), pageStyle, timelineScript})
}
