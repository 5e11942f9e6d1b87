package watch

import (
	"bytes"
	"cmp"
	_ "embed"
	"html/template"
	"maps"
	"math"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/verdict"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

const (
	// recentCount is how many windows the profile and the table of culprits cover: five minutes, by default.
	recentCount = 10
	// heldCount is how many a request for some seconds of profile can reach: a minute, at two windows a second.
	heldCount = 120
	// scrapeSlack is how far the time between a profiler's requests may be from the seconds that it asks for.
	// Grafana Alloy asks for its interval less one second, and a request can be late.
	scrapeSlack = 3 * time.Second
)

// A view is all that the pages show at one time. It never changes, so no reader takes a lock,
// and a slow one holds nothing up.
type view struct {
	Target        string
	Every, Length time.Duration
	Last          *window // nil before the first
	Kept          []keptPage

	recent  []*window // those that counted, oldest first
	metrics *exposition
	keepDir string
}

// A board serves the latest view.
type board struct {
	view              atomic.Pointer[view]
	scrapes, profiles visits
}

// handler serves the pages. If they are for this machine alone, listen is the address that the user gave.
func (b *board) handler(isLoopback bool, listen string) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, serve func(*view, http.ResponseWriter, *http.Request)) {
		mux.HandleFunc("GET "+pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			if isLoopback && isForeign(r, listen) {
				http.Error(w, "ask for localhost, or let gonvtx watch serve others with --listen", http.StatusForbidden)
				return
			}
			serve(b.view.Load(), w, r)
		})
	}
	handle("/{$}", (*view).serveStatus)
	handle("/metrics", b.serveMetrics)
	handle("/debug/pprof/idle", b.serveProfile)
	handle("/windows/{name}", (*view).serveKept)
	return mux
}

func (b *board) serveMetrics(v *view, w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", metricsType)
	previous := b.scrapes.swap(r, visit{time.Now(), v})
	v.metrics.write(w, cmp.Or(previous.view, v).metrics)
}

// latest returns the windows that the pages cover, unless a request says otherwise.
func (v *view) latest() []*window { return v.recent[max(len(v.recent)-recentCount, 0):] }

// within returns the windows that ended in the last seconds. A continuous profiler asks for about the
// time since its previous visit. It gets just the windows that are new since then, so each of them once.
func (v *view) within(seconds float64, now time.Time, previous visit) []*window {
	isOld := func(w *window) bool { return now.Sub(w.End).Seconds() > seconds }
	if previous.view != nil && math.Abs(now.Sub(previous.at).Seconds()-seconds) <= scrapeSlack.Seconds() {
		isOld = func(w *window) bool { return slices.Contains(previous.view.recent, w) }
	}
	return slices.DeleteFunc(slices.Clone(v.recent), isOld)
}

func (b *board) serveProfile(v *view, w http.ResponseWriter, r *http.Request) {
	windows := v.latest()
	if text := r.URL.Query().Get("seconds"); text != "" {
		seconds, err := strconv.ParseFloat(text, 64)
		if err != nil || !(seconds > 0) {
			http.Error(w, "seconds must be a number over 0", http.StatusBadRequest)
			return
		}
		now := time.Now()
		windows = v.within(seconds, now, b.profiles.swap(r, visit{now, v}))
	}
	// No one verdict is about all of the windows.
	merged := render.AsPprof(&sumOf(windows).profile, verdict.On(new(profile.Profile)))
	merged.Comments, merged.DefaultSampleType, merged.TimeNanos = nil, "idle", time.Now().UnixNano()
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", `attachment; filename="idle.pb.gz"`)
	merged.Write(w)
}

func sumOf(windows []*window) *figures {
	sum := new(figures)
	for _, w := range windows {
		sum.add(&w.figures)
	}
	return sum
}

func (v *view) serveKept(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	if !slices.ContainsFunc(v.Kept, func(p keptPage) bool { return p.Name == name }) {
		http.NotFound(w, r)
		return
	}
	http.ServeFile(w, r, filepath.Join(v.keepDir, name))
}

//go:embed status.html
var statusSource string

var statusPage = template.Must(template.New("").Funcs(template.FuncMap{
	"text":    words.Printable,
	"time":    func(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" },
	"percent": func(share float64) string { return strconv.FormatFloat(100*share, 'f', 1, 64) + "%" },
}).Parse(statusSource))

// A statusRow is a line of the table of culprits.
type statusRow struct {
	Device, Cause, Function string
	Share                   float64
}

// statusRows is how many culprits the page lists for each device.
const statusRows = 8

func (v *view) serveStatus(w http.ResponseWriter, _ *http.Request) {
	status := struct {
		*view
		Recent   int
		Culprits []statusRow
		Keeps    bool
	}{view: v, Recent: len(v.latest()), Keeps: v.keepDir != ""}
	sum := sumOf(v.latest())
	devices := sum.devices()
	for _, device := range slices.Sorted(maps.Keys(devices)) {
		rows := sum.culprits(device)
		for _, row := range rows[:min(len(rows), statusRows)] {
			share := devices[device].share(row.idle)
			status.Culprits = append(status.Culprits, statusRow{row.device, row.cause, row.function, share})
		}
	}
	var page bytes.Buffer
	if err := statusPage.Execute(&page, status); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'")
	w.Write(page.Bytes())
}
