// Package page writes findings as one HTML file that works offline.
package page

import (
	_ "embed"
	"html/template"
	"io"

	"github.com/gonvtx/gonvtx/internal/analysis/render"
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

// Write writes one self-contained page with the findings and a timeline.
func Write(w io.Writer, f *summary.Findings, title string) error {
	return page.Execute(w, struct {
		Title    string
		Findings *summary.Findings
		Tables   []render.Table
		Timeline timeline
		Style    template.CSS
		Script   template.JS
	}{words.Printable(title), f, render.Tables(f, render.Limits{Rows: 20, Name: 60}), newTimeline(f), pageStyle, timelineScript})
}
