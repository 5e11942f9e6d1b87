//go:build linux && cgo

package bench

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A daemon is a run that goes on until it is stopped.
type daemon struct {
	*exec.Cmd
	b   *testing.B
	log string // the file with its stdout and stderr
}

func (r run) start(b *testing.B) *daemon {
	dir := b.TempDir()
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		b.Fatal(err)
	}
	defer log.Close()
	d := &daemon{exec.Command("env", r...), b, log.Name()}
	d.Dir, d.Stdout, d.Stderr = dir, log, log
	if err := d.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(d.stop)
	return d
}

func (d *daemon) stop() {
	d.Process.Signal(syscall.SIGTERM)
	d.Wait()
}

func (d *daemon) output() string {
	text, _ := os.ReadFile(d.log)
	return string(text)
}

// await returns the pattern's group, once the daemon has printed it.
func (d *daemon) await(pattern string) string {
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(10 * time.Millisecond) {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(d.output()); match != nil {
			return match[1]
		}
	}
	d.b.Fatalf("%s did not print %s:\n%s", d.Cmd, pattern, d.output())
	return ""
}

// metrics is the value of each series of gonvtx watch.
type metrics map[string]float64

func (d *daemon) scrape() metrics {
	response, err := http.Get(d.await(`see (http://\S+)\n`) + "metrics")
	if err != nil {
		d.b.Fatalf("%v\n%s", err, d.output())
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	m := metrics{}
	for line := range strings.Lines(string(text)) {
		if cut := strings.LastIndex(line, " "); line[0] != '#' {
			m[line[:cut]], _ = strconv.ParseFloat(strings.TrimSpace(line[cut:]), 64)
		}
	}
	return m
}

// sum adds up the series that have all of the parts in their names and labels.
func (m metrics) sum(parts ...string) (sum float64) {
	for series, value := range m {
		lacks := func(part string) bool { return !strings.Contains(series, part) }
		if !slices.ContainsFunc(parts, lacks) {
			sum += value
		}
	}
	return sum
}

// afterWindows returns the metrics once that many windows have been tried.
func (d *daemon) afterWindows(count int) metrics {
	for ; ; time.Sleep(50 * time.Millisecond) {
		if m := d.scrape(); m.sum("gonvtx_windows_total") >= float64(count) {
			return m
		}
	}
}
