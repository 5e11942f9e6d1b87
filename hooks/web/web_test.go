package web

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime/trace"
	"strings"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/nvtx"
)

func ask(ctx context.Context, method, url string) (status int, body string) {
	request, _ := http.NewRequestWithContext(ctx, method, url, nil)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(content)
}

func serveHere(t *testing.T) string {
	server := httptest.NewUnstartedServer(Handler())
	server.Config.ReadTimeout, server.Config.WriteTimeout = 500*time.Millisecond, time.Nanosecond
	server.Config.ReadHeaderTimeout = time.Minute
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}

// until waits for a state. The test's own timeout bounds it.
func until(state func() bool) {
	for !state() {
		time.Sleep(time.Millisecond)
	}
}

func TestRecordingOutlastsTheServersTimeouts(t *testing.T) {
	began := time.Now()
	status, body := ask(t.Context(), "GET", serveHere(t)+"?seconds=0.7")
	if status != http.StatusOK || !json.Valid([]byte(body)) || !strings.Contains(body, `"source trace"`) || !strings.Contains(body, `"shutdown"`) {
		t.Errorf("got %d and %.200q, want a whole recording", status, body)
	}
	if took := time.Since(began); took < 700*time.Millisecond || nvtx.IsActive() || trace.IsEnabled() {
		t.Errorf("got an answer after %v with the tracer on: %v; want 0.7 s or more, and off", took, trace.IsEnabled())
	}
}

func TestOneAtATimeUntilTheClientLeaves(t *testing.T) {
	server := httptest.NewServer(Handler())
	defer server.Close()
	ctx, leave := context.WithCancel(t.Context())
	began := time.Now()
	go ask(ctx, "GET", server.URL+"?seconds=60")
	until(nvtx.IsActive)
	if status, body := ask(t.Context(), "GET", server.URL); status != http.StatusConflict {
		t.Errorf("got %d and %q during a recording, want 409", status, body)
	}
	leave()
	if until(func() bool { return !busy.Load() }); time.Since(began) >= maxLength || trace.IsEnabled() {
		t.Errorf("got a recording of %v, want it ended when the client left", time.Since(began))
	}

	c, _ := gonvtx.Start(gonvtx.Config{Writer: io.Discard})
	defer c.Stop()
	if status, body := ask(t.Context(), "GET", server.URL); status != http.StatusConflict {
		t.Errorf("got %d and %q during the program's capture, want 409", status, body)
	}
}

func TestBadRequests(t *testing.T) {
	server := httptest.NewServer(Handler())
	defer server.Close()
	for _, seconds := range []string{"0", "-1", "61", "NaN", "1e400", "soon", "<b>"} {
		if status, body := ask(t.Context(), "GET", server.URL+"?seconds="+seconds); status != http.StatusBadRequest || !strings.Contains(body, "up to 60") {
			t.Errorf("seconds=%s: got %d and %q, want 400 with the limit", seconds, status, body)
		}
	}
	if status, _ := ask(t.Context(), "POST", server.URL); status != http.StatusMethodNotAllowed {
		t.Errorf("POST: got %d, want 405", status)
	}
}
