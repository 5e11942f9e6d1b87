package testenv

import (
	"context"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"
)

var resultPattern = regexp.MustCompile(`(?s).*<output id="result">([^<]*)</output>`)

// InBrowser loads page in headless Chromium, runs the body of a JavaScript
// function after the page's own scripts, and returns its result as JSON.
func InBrowser(t testing.TB, page []byte, script string) []byte {
	t.Helper()
	browser, dir := Program(t, "chromium"), t.TempDir()
	path := filepath.Join(dir, "page.html")
	page = append(page, `<script>window.addEventListener("load", () => {
		const out = document.createElement("output");
		out.id = "result";
		try { out.textContent = JSON.stringify((() => {`+script+`})()); } catch (e) { out.textContent = "thrown: " + (e.stack || e); }
		document.body.appendChild(out);
	})</script>`...)
	if err := os.WriteFile(path, page, 0o666); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + filepath.Join(dir, "profile"),
		"--window-size=1280,900", "--dump-dom", "file://" + path,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it will not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, browser, args...).Output()
	match := resultPattern.FindSubmatch(dom)
	if err != nil || match == nil {
		t.Fatalf("chromium gave no result (%v): %s", err, dom[max(len(dom)-500, 0):])
	}
	return []byte(html.UnescapeString(string(match[1])))
}
