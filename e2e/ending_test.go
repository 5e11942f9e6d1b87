//go:build linux && cgo

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
	"github.com/gonvtx/gonvtx/internal/testenv/browser"
)

var endings = map[string]int{"return": 0, "panic": 2, "exit": 3, "signal": 128 + int(syscall.SIGTERM)}

func (o *outcome) wantNoCExitHandler() {
	o.t.Helper()
	equal(o.t, "the program's C exit handler ran", o.facts()["c_exit_handler"], 0)
}

func TestNothingLostAtExit(t *testing.T) {
	under(t, everyTool(), func(t *testing.T, b tool) {
		for how, status := range endings {
			o := b.profile(t, job{args: []string{scenario(t), "ending", how}, env: []string{"GO_NVTX_CALLBACKS=gc"}, status: status})
			o.wantCount("work", 1000)
			o.wantCount("shutdown", 1)
			above(t, "cycles", len(o.named("GC")), 0)
			o.wantNoCExitHandler()
		}
	})
}

func TestEndingsWithNoProfiler(t *testing.T) {
	t.Parallel()
	for how, status := range endings {
		job{args: []string{scenario(t), "ending", how}, status: status}.run(t).wantNoCExitHandler()
	}
}

func TestShutdownUnderRunningGoroutines(t *testing.T) {
	under(t, everyTool(), func(t *testing.T, b tool) {
		libraries := []string{built(t, "statics.so", testenv.Program(t, "g++"), "-shared", "-fPIC", "testdata/statics.cc")}
		if !b.isRecorder() {
			libraries = append(libraries, neighbourLibrary(t))
		}
		o := b.play(t, "all", append([]string{"ending", "busy"}, libraries...)...)
		o.wantFacts(map[string]int64{"survived": 1})
		o.wantCount("work", 1000)
		o.wantCount("shutdown", 1)
	})
}

// With no GPU, another library's buffered NVTX events stand in for kernels:
// Shutdown must save nsys's data though gonvtx itself never attached.
func TestSavesWithoutAttaching(t *testing.T) {
	under(t, everyNsys(), func(t *testing.T, b tool) {
		const hide = `export LATE_TOOL="$NVTX_INJECTION64_PATH"; unset NVTX_INJECTION64_PATH; exec "$0" unattached "$1"`
		o := b.profile(t, job{args: []string{"/bin/sh", "-c", hide, scenario(t), neighbourLibrary(t)}})
		o.wantCount("c busy", 100)
		o.wantCount("shutdown", 0)

		o = b.profile(t, job{args: []string{scenario(t), "ending", "exit"}, nsysFlags: []string{"--trace=cuda", "--sample=none", "--cpuctxsw=none"}, status: 3})
		o.wantWarnings()
		o.wantNoCExitHandler()
	})
}

func TestChildProcesses(t *testing.T) {
	under(t, bothKinds(), func(t *testing.T, b tool) {
		o := b.play(t, "gc", "parent")
		o.one("parent before")
		o.one("parent after")
		if !b.isRecorder() {
			o.wantCount("work", 1000) // the bare environment has no nsys in it
			o.wantCount("shutdown", 2)
			equal(t, "complete", stalls(t, 0, o.report).Complete, true)
			return
		}
		o.wantCount("work", 0)
		for _, child := range []string{"child_0", "child_1"} {
			own := b.read(t, fmt.Sprintf("%s.%d.json", strings.TrimSuffix(o.report, ".json"), o.fact(child)))
			equal(t, "ranges of "+child, len(own.named("work")), 1000)
		}
	})
}

func TestRecorderAfterKill(t *testing.T) {
	t.Parallel()
	o := tool{}.profile(t, job{args: []string{scenario(t), "ending", "kill"}, env: []string{"GO_NVTX_CALLBACKS=all"}, status: 128 + 9})
	o.wantCount("work", 1000)
	o.one("open")
	found := stalls(t, 0, o.report)
	equal(t, "complete", found.Complete, false)
	contains(t, strings.Join(found.Notes, " "), "never reached gonvtx.Shutdown")
}

func TestRecorderFaults(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	fifo := filepath.Join(dir, "fifo")
	check(t, syscall.Mkfifo(fifo, 0o666))
	for path, warning := range map[string]string{"/no/such/folder/run.json": "no such file", dir: "is a directory", "/dev/full": "no space left", fifo: "no such device"} {
		job{args: []string{scenario(t), "ending", "return"}, env: []string{"GO_NVTX_OUTPUT=" + path, "GO_NVTX_CALLBACKS=all"}}.run(t).wantWarnings(warning)
	}

	// The disk fills in mid-run, and what was written stays whole.
	o := tool{}.profile(t, job{args: []string{"/bin/sh", "-c", `ulimit -f 200; exec "$0" load-messages 50000`, scenario(t)}})
	o.wantWarnings("recording has stopped")
	// Which ones depends on the threads that the goroutine ran on.
	above(t, "items", count(o.events, func(e event) bool { return strings.HasPrefix(e.message, "item") }), 0)
	o.wantCount("shutdown", 0)

	job{dir: dir, args: []string{scenario(t), "parent"}, env: []string{"GO_NVTX_OUTPUT=100%%-%p.json"}}.run(t)
	files, _ := filepath.Glob(filepath.Join(dir, "100%-[0-9]*.json"))
	equal(t, "files named by pid", len(files), 3)
}

// Chrome's own trace importer comes with Go, for go tool trace.
func TestChromeReadsRecording(t *testing.T) {
	t.Parallel()
	static := filepath.Join(strings.TrimSpace(testenv.Run(t, "", "go", "env", "GOROOT")), "src/internal/trace/traceviewer/static")
	read := func(path string) string {
		content, err := os.ReadFile(path)
		check(t, err)
		return string(content)
	}
	o := tool{}.profile(t, job{args: []string{example(t, "annotate")}, env: []string{"GO_NVTX_CALLBACKS=all"}})
	page := `<!doctype html><script src="file://` + static + `/webcomponents.min.js"></script>` + read(static+"/trace_viewer_full.html") +
		`<script id="run" type="text/plain">` + read(o.report) + `</script>`
	chromium := browser.Chromium(t)
	chromium.Open(browser.File(t, []byte(page)))
	got := chromium.Eval(`
		const model = new tr.Model(), options = new tr.importer.ImportOptions();
		options.showImportWarnings = false;
		new tr.importer.Import(model, options).importTraces([document.getElementById("run").textContent]);
		const count = title => [...model.getDescendantEvents()].filter(e => e.title === title).length;
		const process = model.getAllProcesses()[0];
		return [model.importWarnings.map(w => w.message), process.name, ...["batch", "compute", "saved", "all batches", "shutdown"].map(count),
			Object.values(process.threads).some(t => t.name === "Go runtime"), Object.keys(process.counters).length];`)
	equal(t, "what Chrome read", got, `[[],"annotate",8,8,8,1,1,true,4]`)
}
