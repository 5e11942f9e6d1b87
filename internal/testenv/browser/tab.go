// Package browser lets tests use a page as a person would, in Chromium or
// Firefox. Input is the browser's own, and not events made by a script. The
// browsers look up no names.
//
// Puppeteer drives the browsers. It runs in Node.js (see driver.cjs), so it
// stays out of the module graph of programs that import gonvtx.
package browser

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A Tab is a browser's only tab. Its methods end the test if the browser fails,
// and an error on the page's console fails it too.
type Tab struct {
	t testing.TB
	*driver
}

// A driver is a running driver.cjs.
type driver struct {
	commands *json.Encoder
	replies  *json.Decoder
	page     string // the last URL opened, without its fragment
}

// For returns the same tab, for use by a subtest.
func (b *Tab) For(t testing.TB) *Tab { return &Tab{t, b.driver} }

// call runs one of the commands of driver.cjs, and returns its result if it has one.
func (b *Tab) call(name string, args ...any) string {
	b.t.Helper()
	err := b.commands.Encode(struct {
		Name string
		Args []any
	}{name, args})
	if err != nil {
		b.t.Fatalf("%s: %v", name, err)
	}
	var reply struct {
		Value, Failure string
		ConsoleErrors  []string
	}
	err = b.replies.Decode(&reply)
	if err != nil {
		b.t.Fatalf("%s: the driver gave no reply: %v", name, err)
	}
	for _, text := range reply.ConsoleErrors {
		b.t.Errorf("on the page's console: %s", text)
	}
	if reply.Failure != "" {
		b.t.Fatalf("%s: %s", name, reply.Failure)
	}
	return reply.Value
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
	page, _, _ := strings.Cut(url, "#")
	if page == b.page {
		b.call("open", "about:blank")
	}
	b.page = page
	b.call("open", url)
}

// Reload is the browser's button of that name.
func (b *Tab) Reload() {
	b.t.Helper()
	b.call("reload")
}

// Go is the Back button for a step of -1, and Forward for 1. The step must stay
// within the page. Puppeteer's goBack never returns from such a step in Firefox.
func (b *Tab) Go(step int) {
	b.t.Helper()
	b.Eval(fmt.Sprintf(`await new Promise(done => { addEventListener("popstate", done); history.go(%d); })`, step))
}

// Resize sets the size of the view in CSS pixels, and the screen's pixels to each.
func (b *Tab) Resize(width, height int, density float64) {
	b.t.Helper()
	b.call("resize", width, height, density)
}

// Eval runs the body of an async JavaScript function, and returns its result as JSON.
func (b *Tab) Eval(body string) string {
	b.t.Helper()
	return b.call("evaluate", "(async () => {"+body+"})().then(value => JSON.stringify(value ?? null))")
}
