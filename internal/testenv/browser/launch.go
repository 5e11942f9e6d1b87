package browser

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// patience is how long a busy machine gets for any one step.
const patience = 3 * time.Minute

// serve starts a program, and returns the port that it says it listens on.
func serve(t testing.TB, announcement string, name string, args ...string) string {
	t.Helper()
	out, in, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(name, args...)
	cmd.Stdout, cmd.Stderr = in, in
	cmd.Env = append(os.Environ(), "TMPDIR="+profile(t)) // for what it leaves behind
	err = cmd.Start()
	if in.Close(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cmd.Process.Kill()
		cmd.Wait()
		out.Close()
	})
	out.SetReadDeadline(time.Now().Add(patience))
	var said bytes.Buffer
	pattern := regexp.MustCompile(announcement + `(\d+)`)
	for lines := bufio.NewScanner(io.TeeReader(out, &said)); lines.Scan(); {
		if match := pattern.FindStringSubmatch(lines.Text()); match != nil {
			out.SetReadDeadline(time.Time{})
			go io.Copy(io.Discard, out)
			return match[1]
		}
	}
	t.Fatalf("%s did not start:\n%s", name, &said)
	return ""
}

// profile returns a folder for a browser's files. It is not t.TempDir, because
// a browser's last processes may still be writing when it is removed.
func profile(t testing.TB) string {
	dir, err := os.MkdirTemp("", "gonvtx-browser-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// Chromium starts headless Chromium, which prefers the light theme.
func Chromium(t testing.TB) *Tab {
	t.Helper()
	binary := testenv.Program(t, "chromium")
	driver, err := exec.LookPath("chromedriver")
	if err != nil {
		testenv.Missing(t, "chromedriver", "apt-get install chromium-driver")
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-smooth-scrolling", "--disable-component-update",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=" + profile(t),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it will not start as root otherwise
	}
	port := serve(t, "started successfully on port ", driver, "--port=0")
	request, _ := json.Marshal(object{"capabilities": object{"alwaysMatch": object{
		"webSocketUrl": true, "goog:chromeOptions": object{"binary": binary, "args": args},
	}}})
	client := http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}} // and no proxy
	response, err := client.Post("http://127.0.0.1:"+port+"/session", "application/json", bytes.NewReader(request))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var session struct {
		Value struct {
			Message      string
			Capabilities struct{ WebSocketURL string }
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&session); err != nil || session.Value.Message != "" {
		t.Fatalf("chromium did not start (%v): %s", err, session.Value.Message)
	}
	return connect(t, session.Value.Capabilities.WebSocketURL).attach()
}

const firefoxSettings = `
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("general.smoothScroll", false);
user_pref("widget.disable-swipe-tracker", true);
user_pref("dom.w3c_touch_events.enabled", 1);
user_pref("layout.css.prefers-color-scheme.content-override", 0);
`

// Firefox starts headless Firefox, which prefers the dark theme.
func Firefox(t testing.TB) *Tab {
	t.Helper()
	binary, dir := testenv.Program(t, "firefox-esr"), profile(t)
	if err := os.WriteFile(filepath.Join(dir, "user.js"), []byte(firefoxSettings), 0o666); err != nil {
		t.Fatal(err)
	}
	port := serve(t, `BiDi listening on ws://127.0.0.1:`, binary, "--headless", "--no-remote", "--profile", dir, "--remote-debugging-port=0")
	tab := connect(t, "ws://127.0.0.1:"+port+"/session")
	tab.call("session.new", object{"capabilities": object{}})
	return tab.attach()
}
