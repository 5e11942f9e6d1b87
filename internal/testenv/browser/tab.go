// Package browser lets tests use a page as a person would, in Chromium or
// Firefox. It speaks WebDriver BiDi, so input is the browser's own and not
// events made by a script. The browsers look up no names.
package browser

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

type object = map[string]any

// A Tab is a browser's only tab. Its methods end the test if the browser fails,
// and an error on the page's console fails it too.
type Tab struct {
	t testing.TB
	*session
}

type session struct {
	socket  *socket
	context string
	page    string // the last URL opened, without its fragment
	lastID  int
}

// For returns the same tab, for use by a subtest.
func (b *Tab) For(t testing.TB) *Tab { return &Tab{t, b.session} }

func connect(t testing.TB, url string) *Tab {
	t.Helper()
	s, err := dial(url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		s.SetDeadline(time.Now().Add(patience))
		err := s.send([]byte(`{"id":0,"method":"browser.close","params":{}}`))
		for err == nil { // until it has gone
			_, err = s.receive()
		}
		s.Close()
	})
	return &Tab{t, &session{socket: s}}
}

func (b *Tab) attach() *Tab {
	b.t.Helper()
	b.context = b.call("browsingContext.create", object{"type": "tab"}).Context
	b.call("session.subscribe", object{"events": []string{"log.entryAdded"}, "contexts": []string{b.context}})
	return b
}

// A result has the fields of all the commands' results that are used.
type result struct {
	Context          string
	Data             []byte
	Result           struct{ Value string }
	ExceptionDetails *struct{ Text string }
}

func (b *Tab) call(method string, params object) result {
	b.t.Helper()
	b.lastID++
	b.socket.SetDeadline(time.Now().Add(patience))
	text, err := json.Marshal(object{"id": b.lastID, "method": method, "params": params})
	if err == nil {
		err = b.socket.send(text)
	}
	for err == nil {
		var reply struct {
			ID             int
			Error, Message string
			Result         result
			Params         struct{ Level, Text string }
		}
		if text, err = b.socket.receive(); err == nil {
			err = json.Unmarshal(text, &reply)
		}
		switch {
		case reply.Params.Level == "error":
			b.t.Errorf("on the page's console: %s", reply.Params.Text)
		case reply.ID == b.lastID && reply.Error != "":
			b.t.Fatalf("%s: %s: %s", method, reply.Error, reply.Message)
		case reply.ID == b.lastID && err == nil:
			return reply.Result
		}
	}
	b.t.Fatalf("%s: %v", method, err)
	return result{}
}

// File saves a page, and returns its URL.
func File(t testing.TB, page []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "page.html")
	if err := os.WriteFile(path, page, 0o666); err != nil {
		t.Fatal(err)
	}
	return (&url.URL{Scheme: "file", Path: path}).String()
}

// Open loads a page afresh, even if only its fragment differs from the last.
func (b *Tab) Open(url string) {
	b.t.Helper()
	if page, _, _ := strings.Cut(url, "#"); page == b.page {
		b.Open("about:blank")
	}
	b.page, _, _ = strings.Cut(url, "#")
	b.call("browsingContext.navigate", object{"context": b.context, "url": url, "wait": "complete"})
}

// Reload is the browser's button of that name.
func (b *Tab) Reload() {
	b.t.Helper()
	b.call("browsingContext.reload", object{"context": b.context, "wait": "complete"})
}

// Go is the Back button for a step of -1, and Forward for 1.
func (b *Tab) Go(step int) {
	b.t.Helper()
	b.call("browsingContext.traverseHistory", object{"context": b.context, "delta": step})
}

// Resize sets the size of the view in CSS pixels, and the screen's pixels to each.
func (b *Tab) Resize(width, height int, density float64) {
	b.t.Helper()
	b.call("browsingContext.setViewport", object{"context": b.context, "viewport": object{"width": width, "height": height}, "devicePixelRatio": density})
}

// Screenshot returns what is in view, as a PNG.
func (b *Tab) Screenshot() []byte {
	b.t.Helper()
	return b.call("browsingContext.captureScreenshot", object{"context": b.context}).Data
}

// Eval runs the body of an async JavaScript function, and returns its result as JSON.
func (b *Tab) Eval(body string) string {
	b.t.Helper()
	r := b.call("script.evaluate", object{
		"expression": "(async () => {" + body + "})().then(value => JSON.stringify(value ?? null))",
		"target":     object{"context": b.context}, "awaitPromise": true,
	})
	if r.ExceptionDetails != nil {
		b.t.Fatalf("the script threw %s", r.ExceptionDetails.Text)
	}
	return r.Result.Value
}
