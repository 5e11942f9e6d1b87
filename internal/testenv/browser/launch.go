package browser

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// patience is how long a busy machine gets for any one step.
const patience = 3 * time.Minute

// launchOptions are some of Puppeteer's LaunchOptions.
type launchOptions struct {
	Browser        string          `json:"browser"`
	ExecutablePath string          `json:"executablePath"`
	Args           []string        `json:"args,omitempty"`
	FirefoxPrefs   json.RawMessage `json:"extraPrefsFirefox,omitempty"`
	// IgnoreDefaultArgs are flags that Puppeteer would otherwise add.
	IgnoreDefaultArgs []string `json:"ignoreDefaultArgs,omitempty"`
	TimeoutMS         int64    `json:"timeout"`
}

// Chromium starts headless Chromium, which prefers the light theme.
func Chromium(t testing.TB) *Tab {
	t.Helper()
	args := []string{"--disable-gpu", "--disable-smooth-scrolling", "--host-resolver-rules=MAP * ~NOTFOUND"}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it will not start as root otherwise
	}
	return launch(t, launchOptions{
		Browser:           "chrome",
		ExecutablePath:    testenv.Program(t, "chromium"),
		Args:              args,
		IgnoreDefaultArgs: []string{"--hide-scrollbars"}, // a user's scroll bar takes room from the page
	})
}

// Firefox starts headless Firefox, which prefers the dark theme.
func Firefox(t testing.TB) *Tab {
	t.Helper()
	return launch(t, launchOptions{
		Browser:        "firefox",
		ExecutablePath: testenv.Program(t, "firefox-esr"),
		FirefoxPrefs: json.RawMessage(`{
			"network.dns.disabled": true,
			"network.proxy.type": 0,
			"general.smoothScroll": false,
			"widget.disable-swipe-tracker": true,
			"dom.w3c_touch_events.enabled": 1,
			"layout.css.prefers-color-scheme.content-override": 0
		}`),
	})
}

// nodeModules returns the folder that scripts/install-node-tools fills.
func nodeModules(t testing.TB) string {
	t.Helper()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	dir := filepath.Join(cache, "gonvtx", "node-tools", "node_modules")
	_, err := os.Stat(filepath.Join(dir, "puppeteer-core"))
	if err != nil {
		testenv.Missing(t, "Puppeteer", "run scripts/install-node-tools")
	}
	return dir
}

// scratch returns a folder for a browser's files. It is not t.TempDir, because
// a browser's last processes may still be writing when it is removed.
func scratch(t testing.TB) string {
	dir, err := os.MkdirTemp("", "gonvtx-browser-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// launch starts driver.cjs, and has it start a browser. Both end with the test.
func launch(t testing.TB, options launchOptions) *Tab {
	t.Helper()
	cmd := exec.Command("node", filepath.Join(testenv.Root(), "internal", "testenv", "browser", "driver.cjs"))
	cmd.Env = append(os.Environ(), "NODE_PATH="+nodeModules(t), "TMPDIR="+scratch(t))
	cmd.Stderr = t.Output()
	commands, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	err = cmd.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		commands.Close()
		cmd.Wait()
	})
	tab := &Tab{t, &driver{commands: json.NewEncoder(commands), replies: json.NewDecoder(replies)}}
	options.TimeoutMS = patience.Milliseconds()
	tab.call("launch", options)
	return tab
}
