//go:build linux && cgo

package e2e

import (
	"bufio"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

func fixture(name string) string {
	return filepath.Join(testenv.Root(), "internal", "analysis", "testdata", name+".sqlite.gz")
}

// shell runs a script in which gonvtx is the command under test.
func shell(t *testing.T, j job, script string) *outcome {
	t.Helper()
	j.args = append([]string{"bash", "-euo", "pipefail", "-c", script, "script"}, j.args...)
	j.env = append(j.env, "PATH="+filepath.Dir(command(t))+":"+os.Getenv("PATH"))
	return j.run(t)
}

// waitsIn reports whether a thread of the process sleeps in a kernel function with one of these in its name.
func waitsIn(p *os.Process, functions ...string) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/wchan", p.Pid))
	for _, path := range threads {
		name, _ := os.ReadFile(path)
		for _, function := range functions {
			if strings.Contains(string(name), function) {
				return true
			}
		}
	}
	return false
}

func TestInterruptAtAPipe(t *testing.T) {
	t.Parallel()
	export, err := os.ReadFile(testenv.Export(t, "gcstall"))
	check(t, err)
	// More than a pipe holds, so the command has begun to read when the write returns.
	recording := "[" + strings.Repeat(" ", 1<<20)
	feed := func(content string) func(*testing.T, string, *os.Process) {
		return func(t *testing.T, fifo string, _ *os.Process) {
			w, err := os.OpenFile(fifo, os.O_WRONLY, 0)
			check(t, err)
			t.Cleanup(func() { w.Close() })
			_, err = w.WriteString(content)
			check(t, err)
		}
	}
	opening := func(t *testing.T, _ string, p *os.Process) {
		// Not every kernel says where a thread sleeps, so this may run to its end.
		for end := time.Now().Add(10 * time.Second); time.Now().Before(end) && !waitsIn(p, "wait_for_partner", "fifo_open"); {
			time.Sleep(20 * time.Millisecond)
		}
	}
	readLittle := func(t *testing.T, fifo string, _ *os.Process) {
		r, err := os.Open(fifo)
		check(t, err)
		t.Cleanup(func() { r.Close() })
		_, err = r.Read(make([]byte, 1))
		check(t, err)
	}
	for _, c := range []struct {
		name, args string
		await      func(*testing.T, string, *os.Process)
	}{
		{"opening", "stalls fifo", opening},
		{"reading a recording", "stalls fifo", feed(recording)},
		{"reading an export", "diff fifo $1", feed(string(export[:len(export)/2]))},
		{"reading standard input", "stalls - <fifo", feed(recording)},
		{"opening the output", "stalls -o fifo $1", opening},
		{"writing the output", "stalls --format json -o fifo $1", readLittle},
		{"writing standard output", "stalls --format json $1 >fifo", readLittle},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir, temp := t.TempDir(), t.TempDir()
			fifo := filepath.Join(dir, "fifo")
			check(t, syscall.Mkfifo(fifo, 0o666))
			shell(t, job{dir: dir, args: []string{fixture("gcstall")}, env: []string{"TMPDIR=" + temp}, status: 130, started: func(p *os.Process) {
				c.await(t, fifo, p)
				check(t, p.Signal(os.Interrupt))
			}}, "exec gonvtx "+strings.ReplaceAll(c.args, "$1", `"$1"`))
			equal(t, "temporary files left", len(snapshot(t, temp)), 0)
		})
	}
}

func TestExportIsReused(t *testing.T) {
	t.Parallel()
	b, dir, cache := toolNamed(t, "2026.1"), t.TempDir(), t.TempDir()
	record := func(steps string) {
		job{dir: dir, env: []string{"GO_NVTX_CALLBACKS=all"}, args: []string{
			b.nsys.Path, "profile", "--trace=nvtx", "--sample=none", "--cpuctxsw=none", "--force-overwrite=true", "-o", "run", example(t, "gcstall"), "-steps=" + steps,
		}}.run(t)
	}
	counting := filepath.Join(t.TempDir(), "nsys")
	check(t, os.WriteFile(counting, fmt.Appendf(nil, "#!/bin/sh\n[ \"$2\" = --type=sqlite ] && echo >>\"$0.exports\"\nexec '%s' \"$@\"\n", b.nsys.Path), 0o777))
	run := func(what, script, want string, exports int) string {
		t.Helper()
		before := snapshot(t, dir)
		o := shell(t, job{dir: dir, args: []string{counting}, env: []string{"GONVTX_CACHE=" + cache}}, script+` --format json --nsys "$1"`)
		contains(t, o.stdout, want)
		log, _ := os.ReadFile(counting + ".exports")
		equal(t, "exports so far, "+what, len(log), exports)
		if after := snapshot(t, dir); !maps.Equal(before, after) {
			t.Errorf("%s: the report's folder has changed", what)
		}
		return o.stdout
	}
	record("20")
	check(t, os.WriteFile(filepath.Join(dir, "run.sqlite"), []byte("the user's own"), 0o666))
	first := run("at first", "gonvtx stalls run.nsys-rep", `"work_count": 20`, 1)
	equal(t, "the second report", run("again", "gonvtx stalls run.nsys-rep", `"source": "trace"`, 1), first)
	equal(t, "the report from a pipe", run("gzipped, from a pipe", "gzip -c run.nsys-rep | gonvtx stalls -", "", 1), first)

	kept, _ := filepath.Glob(filepath.Join(cache, "*", "*.sqlite"))
	equal(t, "exports kept", len(kept), 1)
	testenv.SQL(t, kept[0], "UPDATE NVTX_EVENTS SET jsonText = NULL")
	equal(t, "the report after the export was edited", run("after an edit", "gonvtx stalls run.nsys-rep", "", 2), first)
	run("with no cache", "GONVTX_CACHE=off gonvtx stalls run.nsys-rep", "", 3)
	run("with a cache that cannot be written", "GONVTX_CACHE=/dev/null/cache gonvtx stalls run.nsys-rep", "", 4)

	info, err := os.Stat(filepath.Join(dir, "run.nsys-rep"))
	check(t, err)
	record("30")
	check(t, os.Chtimes(filepath.Join(dir, "run.nsys-rep"), info.ModTime(), info.ModTime()))
	run("for another report of the same name and time", "gonvtx stalls run.nsys-rep", `"work_count": 30`, 5)
}

// terminal returns the two sides of a new pseudo-terminal.
func terminal(t *testing.T) (screen, device *os.File) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	check(t, err)
	t.Cleanup(func() { screen.Close() })
	check(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	check(t, err)
	device, err = os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|syscall.O_NOCTTY, 0)
	check(t, err)
	t.Cleanup(func() { device.Close() })
	return screen, device
}

func TestProgressOnATerminal(t *testing.T) {
	t.Parallel()
	screen, device := terminal(t)
	shown := new(watchedBuffer)
	go bufio.NewReader(screen).WriteTo(shown)
	cmd := exec.CommandContext(t.Context(), command(t), "stalls", "-")
	var stdout strings.Builder
	cmd.Stdout, cmd.Stderr, cmd.Env = &stdout, device, append(cmd.Environ(), "TERM=xterm")
	stdin, err := cmd.StdinPipe()
	check(t, err)
	check(t, cmd.Start())
	eventually(t, "the wait to show", func() bool { return strings.Contains(shown.String(), "waiting for standard input") })
	stdin.Write([]byte(strings.Repeat("\n", 2<<20+1<<19)))
	eventually(t, "the amount to show", func() bool { return strings.Contains(shown.String(), "reading standard input: 2 MiB") })
	recording, err := os.ReadFile("../released/testdata/recording.json")
	check(t, err)
	stdin.Write(recording)
	stdin.Close()
	check(t, cmd.Wait())
	contains(t, stdout.String(), "was idle for")
	eventually(t, "the line to be cleared", func() bool { return strings.HasSuffix(shown.String(), "\r\x1b[K") })
}

func TestMisuseOfStallsAndDiff(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	shell(t, job{dir: dir, args: []string{fixture("mixed")}}, `cp "$1" a; cp a b; ln -s a link; echo text >text`)
	before := snapshot(t, dir)
	for args, want := range map[string]string{
		"diff a": "two reports", "diff a b a": "two reports", "diff --format html a b": "text and json", "diff a none": "none: no such file",
		"diff a text": "text: is not an nsys report", "diff - - <a": "only one report", "diff -o link b a": "would overwrite",
		"stalls -o a - <a": "would overwrite", "stalls -o none/out a": "-o none/out", "stalls --format html a b": "shows one report",
		"stalls - </dev/null": "standard input: is empty", "stalls -o b a": "would overwrite a report",
		"stalls -o text a text": "would overwrite", "stalls -o out a text": "text: is not an nsys report",
	} {
		o := shell(t, job{dir: dir, status: 2}, "gonvtx "+args)
		contains(t, o.stderr, want)
		equal(t, "stdout of "+args, o.stdout, "")
	}
	if !maps.Equal(before, snapshot(t, dir)) {
		t.Error("a file has changed")
	}
}

func TestNoBinaryOnATerminal(t *testing.T) {
	t.Parallel()
	_, device := terminal(t)
	for _, to := range []string{`>"$2"`, `-o "$2"`} {
		o := shell(t, job{args: []string{fixture("mixed"), device.Name()}, status: 2}, `gonvtx stalls --format pprof "$1" `+to)
		contains(t, o.stderr, "terminal", "-o")
	}
	o := shell(t, job{args: []string{fixture("mixed")}}, `gonvtx stalls --format pprof "$1" >/dev/null; gonvtx stalls --format pprof "$1" | gzip -t`)
	equal(t, "stderr", o.stderr, "")
}
