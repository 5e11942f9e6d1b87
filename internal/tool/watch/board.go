package watch

import (
	"bytes"
	_ "embed"
	"html/template"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/google/pprof/profile"

	"github.com/gonvtx/gonvtx/internal/analysis/totals"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// recentCount is how many windows the profile and the table of culprits cover: five minutes, by default.
const recentCount = 10

// A view is all that the pages show at one time. It never changes, so no reader takes a lock,
// and a slow one holds nothing up.
type view struct {
	Target        string
	Every, Length time.Duration
	Last          *window // nil before the first
	Kept          []keptPage

	recent  []*window // those that counted, oldest first
	metrics []byte
	keepDir string
}

// A board serves the latest view.
type board struct{ view atomic.Pointer[view] }

func (b *board) handler() http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, serve func(*view, http.ResponseWriter, *http.Request)) {
		mux.HandleFunc("GET "+pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			serve(b.view.Load(), w, r)
		})
	}
	handle("/{$}", (*view).serveStatus)
	handle("/metrics", (*view).serveMetrics)
	handle("/debug/pprof/idle", (*view).serveProfile)
	handle("/windows/{name}", (*view).serveKept)
	return mux
}

func (v *view) serveMetrics(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", metricsType)
	w.Write(v.metrics)
}

// serveProfile takes "seconds" to mean the windows that ended in that much time. A
// continuous profiler sends the time between its requests, and so counts no window twice.
func (v *view) serveProfile(w http.ResponseWriter, r *http.Request) {
	windows := v.recent
	if text := r.URL.Query().Get("seconds"); text != "" {
		seconds, err := strconv.ParseFloat(text, 64)
		if err != nil || !(seconds > 0) {
			http.Error(w, "seconds must be a number over 0", http.StatusBadRequest)
			return
		}
		isOlder := func(w *window) bool { return time.Since(w.End).Seconds() > seconds }
		windows = slices.DeleteFunc(slices.Clone(windows), isOlder)
	}
	merged, err := mergeProfiles(windows)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", `attachment; filename="idle.pb.gz"`)
	merged.Write(w)
}

func mergeProfiles(windows []*window) (*profile.Profile, error) {
	var profiles []*profile.Profile
	for _, w := range windows {
		for _, encoded := range w.profiles {
			p, err := profile.ParseData(encoded)
			if err != nil {
				return nil, err
			}
			p.Comments, p.TimeNanos = nil, w.End.UnixNano()
			profiles = append(profiles, p)
		}
	}
	if len(profiles) > 0 {
		return profile.Merge(profiles)
	}
	idle := &profile.ValueType{Type: "idle", Unit: "nanoseconds"}
	return &profile.Profile{
		SampleType:        []*profile.ValueType{idle, {Type: "gpu", Unit: "nanoseconds"}},
		DefaultSampleType: idle.Type, PeriodType: idle, Period: 1, TimeNanos: time.Now().UnixNano(),
	}, nil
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
	}{view: v, Recent: len(v.recent), Keeps: v.keepDir != ""}
	sum := totals.Totals{}
	for _, w := range v.recent {
		sum.Add(w.totals)
	}
	for _, device := range slices.Sorted(maps.Keys(sum)) {
		rows := largestFirst(device, sum[device])
		for _, row := range rows[:min(len(rows), statusRows)] {
			share := sum[device].Share(row.idle)
			status.Culprits = append(status.Culprits, statusRow{device, row.cause, row.function, share})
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
