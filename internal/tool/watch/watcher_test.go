package watch

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"github.com/gonvtx/gonvtx/internal/testenv/browser"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/tool/console"
)

// testWatcher returns a watcher whose every recording shows a stall, and the path of its stderr.
func testWatcher(t *testing.T) (_ *watcher, stderr string) {
	file, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	check(t, err)
	t.Cleanup(func() { file.Close() })
	job := &Job{Every: DefaultEvery, Length: DefaultLength}
	job.Profile.Console = console.New(file)
	w := job.newWatcher("<b>server")
	w.analyze = func(_ context.Context, q question, _ *os.File) (*answer, error) {
		r := launching(100, 900)
		r.Lose(1, model.Assist, 110_000, 900_000, "runtime.mallocgc", "main.<script>")
		return q.answerFrom(r.Model())
	}
	w.publish()
	return w, file.Name()
}

func get(w *watcher, path string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	w.board.handler(false, "").ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
	return response
}

func serving(t *testing.T, handler http.HandlerFunc, tokenFile string) *remote {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	r, err := newRemote(server.URL+"?key=secret", tokenFile, time.Second)
	check(t, err)
	return r
}

func TestServerThatMisbehaves(t *testing.T) {
	t.Setenv(TokenVariable, "secret")
	answers := make(chan http.HandlerFunc, 1)
	server := serving(t, func(w http.ResponseWriter, r *http.Request) { (<-answers)(w, r) }, "")
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, r.Header.Get("Authorization"), code)
		}
	}
	hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	stopHalfway := func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "100") }

	w, stderr := testWatcher(t)
	for _, answer := range []http.HandlerFunc{status(409), status(401), status(503), status(307), hangUp, stopHalfway} {
		answers <- answer
		w.add(w.take(t.Context(), server))
		equal(t, "the page shows a secret", strings.Contains(get(w, "/").Body.String(), "secret"), false)
	}
	equal(t, "a device has metrics", strings.Contains(get(w, "/metrics").Body.String(), "device="), false)
	answers <- status(200)
	w.add(w.take(t.Context(), server))

	answers <- func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	server.client.Transport.(*http.Transport).ResponseHeaderTimeout = 10 * time.Millisecond
	w.add(w.take(t.Context(), server))

	values := series(t, get(w, "/metrics").Body.String())
	for name, want := range map[outcome]float64{busy: 1, failed: 6, ok: 1} {
		equal(t, string(name), values[fmt.Sprintf("gonvtx_windows_total{outcome=%q}", name)], want)
	}
	said, err := os.ReadFile(stderr)
	check(t, err)
	equal(t, "lines, for busy, failed and the recovery", strings.Count(string(said), "\n"), 3)
	equal(t, "stderr shows a secret", strings.Contains(string(said), "secret"), false)
}

func TestTokenFileIsReadForEachWindow(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	check(t, os.WriteFile(path, []byte("\ufefffirst\r\n"), 0o600))
	server := serving(t, func(w http.ResponseWriter, r *http.Request) {
		io.WriteString(w, r.URL.String()+" "+r.Header.Get("Authorization"))
	}, path)
	for _, token := range []string{"first", "second"} {
		r := server.Record(t.Context(), 1500*time.Millisecond)[0]
		check(t, r.Err)
		defer r.Release()
		request, err := io.ReadAll(r.File)
		check(t, err)
		equal(t, "request", string(request), "/debug/gonvtx?key=secret&seconds=1.5 Bearer "+token)
		check(t, os.WriteFile(path, []byte("second"), 0o600))
	}
}

func TestPages(t *testing.T) {
	w, _ := testWatcher(t)
	idleIn := func(path string) (sum time.Duration) {
		p, err := profile.Parse(get(w, path).Body)
		check(t, err)
		for _, s := range p.Sample {
			sum += time.Duration(s.Value[0])
		}
		return sum
	}
	equal(t, "idle time before any window", idleIn("/debug/pprof/idle"), 0)

	server := serving(t, func(http.ResponseWriter, *http.Request) {}, "")
	for i := range recentCount + 2 {
		if i == recentCount+1 {
			var err error
			w.keeper, err = openKeeper(t.TempDir(), DefaultKeepSize)
			check(t, err)
		}
		taken := w.take(t.Context(), server)
		taken.End = taken.End.Add(time.Duration(i-recentCount-1) * time.Hour)
		w.add(taken)
	}
	const each = 970 * time.Millisecond
	equal(t, "idle time of the recent windows", idleIn("/debug/pprof/idle"), recentCount*each)
	equal(t, "idle time of 90 minutes", idleIn("/debug/pprof/idle?seconds=5400"), 2*each)
	equal(t, "status for bad seconds", get(w, "/debug/pprof/idle?seconds=x").Code, http.StatusBadRequest)

	status, link := get(w, "/").Body.String(), "windows/"+w.keeper.pages[0].Name
	equal(t, "the page has the culprit, as text", strings.Contains(status, "main.&lt;script&gt;"), true)
	equal(t, "it has the program's markup", strings.Contains(status, "<script>"), false)
	equal(t, "it has the target's markup", strings.Contains(status, "<b>"), false)
	equal(t, "it links to the window", strings.Contains(status, link), true)
	equal(t, "status of the window", get(w, "/"+link).Code, http.StatusOK)
	check(t, os.WriteFile(filepath.Join(w.keeper.dir, "notes"), nil, 0o600))
	equal(t, "status of another file", get(w, "/windows/notes").Code, http.StatusNotFound)
}

func TestEachScraperSeesANewSeriesAtZeroFirst(t *testing.T) {
	w, _ := testWatcher(t)
	scrape := func(agent string) map[string]float64 {
		request, response := httptest.NewRequest(http.MethodGet, "/metrics", nil), httptest.NewRecorder()
		request.Header.Set("User-Agent", agent)
		w.board.handler(false, "").ServeHTTP(response, request)
		return series(t, response.Body.String())
	}
	scrape("one")
	scrape("two")
	w.add(stalledBy(0, time.Second, "main.decode"))
	whole := scrape("a person, who asks once")
	equal(t, "observed", whole[`gonvtx_observed_seconds_total{device="0"}`], 1)
	for _, agent := range []string{"one", "two"} {
		first, second := scrape(agent), scrape(agent)
		for name, want := range whole {
			equal(t, name+" in the second page", second[name], want)
			if got, isThere := first[name]; strings.Contains(name, "device=") && (got != 0 || !isThere) {
				t.Errorf("%s in the first page: got %v (present: %v), want 0", name, got, isThere)
			}
		}
	}
}

// Alloy asks every 15 s for 14 s.
func TestContinuousProfilerGetsEachWindowOnce(t *testing.T) {
	w, _ := testWatcher(t)
	now := time.Now()
	previous, got := visit{now, w.board.view.Load()}, 0
	for second := 1; second <= 45; second++ {
		taken := stalledBy(0, time.Second, "main.decode")
		taken.End = now.Add(time.Duration(second)*time.Second - 500*time.Millisecond)
		w.add(taken)
		if second%15 == 0 {
			next := visit{now.Add(time.Duration(second) * time.Second), w.board.view.Load()}
			got += len(next.view.within(14, next.at, previous))
			previous = next
		}
	}
	equal(t, "windows", got, 45)
	equal(t, "windows for a person who asks again at once", len(previous.view.within(14, previous.at, previous)), 14)
}

func TestLoopbackRefusesAForeignHost(t *testing.T) {
	w, _ := testWatcher(t)
	for host, want := range map[string]int{
		"localhost:7464": 200, "LOCALHOST.": 200, "127.0.0.1:7464": 200, "[::1]:7464": 200, "mine:7464": 200,
		"name.invalid:7464": 403, "localhost.name.invalid": 403, "127.0.0.1.name.invalid": 403,
	} {
		for _, isLoopback := range []bool{true, false} {
			request, response := httptest.NewRequest(http.MethodGet, "/metrics", nil), httptest.NewRecorder()
			request.Host = host
			w.board.handler(isLoopback, "mine:7464").ServeHTTP(response, request)
			equal(t, fmt.Sprint(host, " on loopback ", isLoopback), response.Code == 200, want == 200 || !isLoopback)
		}
	}
}

func TestFaultInAWindowIsOutlived(t *testing.T) {
	w, stderr := testWatcher(t)
	w.analyze = func(context.Context, question, *os.File) (*answer, error) { panic("oh no") }
	w.takeSafely(t.Context(), serving(t, func(http.ResponseWriter, *http.Request) {}, ""))
	said, _ := os.ReadFile(stderr)
	equal(t, "it says so", strings.Contains(string(said), "oh no"), true)
}

func TestStatusPageFitsAPhone(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a browser")
	}
	w, _ := testWatcher(t)
	w.add(w.take(t.Context(), serving(t, func(http.ResponseWriter, *http.Request) {}, "")))
	w.add(stalledBy(0, 300*time.Millisecond, "example.com/a/long/path/to/the/server.(*Preprocessor).normalizeAndTokenize"))
	tab := browser.Chromium(t)
	tab.Resize(400, 800, 1)
	tab.Open(browser.File(t, get(w, "/").Body.Bytes()))
	got := tab.Eval(`
		const page = document.documentElement, cells = [...document.querySelectorAll("tr > :not(:last-child)")];
		return [page.scrollWidth > page.clientWidth, cells.length > 3, cells.filter(c => c.offsetHeight > 40).length];`)
	equal(t, "whether it scrolls sideways, whether it has rows, and the broken words", got, "[false,true,0]")
}

// A stuckClient takes nothing until it is released.
type stuckClient struct {
	*httptest.ResponseRecorder
	writing chan struct{}
}

func (c stuckClient) Write(p []byte) (int, error) {
	c.writing <- struct{}{}
	c.writing <- struct{}{}
	return len(p), nil
}

func TestSlowScraperHoldsNothingUp(t *testing.T) {
	w, _ := testWatcher(t)
	client := stuckClient{httptest.NewRecorder(), make(chan struct{})}
	go w.board.handler(false, "").ServeHTTP(client, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	<-client.writing
	w.add(stalledBy(0, time.Second, "main.decode"))
	equal(t, "another scraper sees the window", strings.Contains(get(w, "/metrics").Body.String(), "main.decode"), true)
	<-client.writing
}

func TestPausesVaryAroundTheirAverage(t *testing.T) {
	w, _ := testWatcher(t)
	const average = DefaultEvery - DefaultLength
	shortest, longest := average, average
	for range 1000 {
		pause := w.pause()
		shortest, longest = min(shortest, pause), max(longest, pause)
	}
	if shortest < average/2 || shortest > average*6/10 || longest < average*14/10 || longest > average*3/2 {
		t.Errorf("got pauses from %v to %v, want about half to one and a half times %v", shortest, longest, average)
	}
}
