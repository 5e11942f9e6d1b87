// Package page writes findings as one HTML file that works offline.
//
// The sentences, the places and the totals are the verdict's and the profile's, and page.html lays
// them out. A profile has no single events, so build packs those into tracks (see data). The modules
// in script/ draw the tracks, and add up the part that is in view. Run scripts/check-page after changing them.
//
// device.go makes the tracks of the work and the gaps, and goroutines.go those of the goroutines. An item of a track
// refers to a tag, which says what it is (tags.go, pieces.go). bundle.go puts the script and the styles into the file.
// The page holds every event, at about 22 bytes for each kernel of a plain launch loop.
package page

import (
	"bufio"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/verdict"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// openNotes is how many notes can be read at once and leave the timeline in view.
const openNotes = 2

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

// A layout is what page.html shows without the script.
type layout struct {
	*verdict.Verdict
	Title, Policy string
	Style         template.HTML
	// OpenNotes can be read at once, and MoreNotes are folded.
	OpenNotes, MoreNotes []string
	AdvicePID            uint32 // 0 if there is only one process
	// First is the tables behind the verdict, which come before the script's. Last is the others.
	First, Last []render.Table
	// Timeline is the profile whose devices the page draws, and Device is what to call them.
	Timeline     *profile.Profile
	Device       string
	IsAboutFocus bool
	Trimmed      int
}

func (l *layout) addTables(f, drawn *analysis.Findings) {
	limits := render.Limits{Rows: 10, Name: 200}
	// The script's tables of causes and sites are about the gaps, which the verdict need not be.
	subject := "start-up's time"
	if f.IsAboutFocus {
		subject = fmt.Sprintf("the time inside %q", limits.Shorten(f.Focus))
	}
	if f.IsAboutFocus || f.Verdict.IsAboutStartUp() {
		for _, t := range render.Tables(f, limits) {
			switch t.ID {
			case "sites":
				t.Title = "Where " + subject + " went"
				l.First = append(l.First, t)
			case "causes":
				l.First = append(l.First, t)
			}
		}
	}
	for _, t := range render.Tables(drawn, limits) {
		switch {
		case slices.Contains([]string{"worst", "ranges", "causes", "sites"}, t.ID):
			// The script makes these, so that their rows lead to the timeline.
		case t.ID == "stages", t.ID == "short-gaps" && drawn.Verdict.Kind() == profile.ShortGap:
			l.First = append(l.First, t)
		default:
			l.Last = append(l.Last, t)
		}
	}
}

func write(w io.Writer, f *analysis.Findings, title, script string) error {
	b, style := build(f), styleSheet()
	top := &layout{
		Verdict: f.Verdict, Title: title, Policy: policy(script, style), Style: template.HTML("<style>" + style + "</style>"),
		OpenNotes: f.Verdict.Notes, Timeline: b.f.Profile, Device: b.f.DeviceWord(), IsAboutFocus: f.IsAboutFocus, Trimmed: b.trimmed,
	}
	top.addTables(f, b.f)
	// To fold a single note would save no room.
	if notes := f.Verdict.Notes; len(notes) > openNotes+1 {
		top.OpenNotes, top.MoreNotes = notes[:openNotes], notes[openNotes:]
	}
	if len(f.Processes) > 1 {
		top.AdvicePID = f.Subject().PID
	}

	out := bufio.NewWriter(w)
	page := template.New("").Funcs(template.FuncMap{"cellClass": cellClass, "printable": words.Printable})
	if err := template.Must(page.Parse(source("page.html"))).Execute(out, top); err != nil {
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
