package load

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contentOf(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

func wantError(t *testing.T, what string, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("%s: got %v, want an error with %q", what, err, part)
	}
}

func gzipped(content []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	w.Write(content)
	w.Close()
	return b.Bytes()
}

// findings returns all that a report shows. The numbers of its names differ from one reading to the next.
func findings(r *model.Report) string {
	var text strings.Builder
	render.JSON(&text, analysis.Analyze(r, analysis.Options{}))
	return text.String()
}

func TestEveryFormatThroughGzipAndPipes(t *testing.T) {
	exportPath := testenv.Export(t, "mixed")
	report := []byte("NVIDIA Tegra Profiler Report" + strings.Repeat("x", 1<<16))
	options := Options{Export: func(_ context.Context, in io.Reader, read func(string) error) error {
		if got, err := io.ReadAll(in); err != nil || !bytes.Equal(got, report) {
			t.Errorf("the exporter got %d bytes and %v, want the report's %d", len(got), err, len(report))
		}
		return read(exportPath)
	}}
	dir, temp := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temp)
	for format, plain := range map[string][]byte{"recording": version1(t), "export": contentOf(t, exportPath), "report": report} {
		path := filepath.Join(dir, format)
		must(t, os.WriteFile(path, plain, 0o666))
		want, err := File(t.Context(), path, options)
		must(t, err)
		for form, content := range map[string][]byte{
			"plain": plain, "gzipped": gzipped(plain), "gzipped twice": gzipped(gzipped(plain)),
			"gzipped in two parts": slices.Concat(gzipped(plain[:10]), gzipped(plain[10:])),
		} {
			must(t, os.WriteFile(path, content, 0o666))
			for _, from := range []string{path, Stdin} {
				if from == Stdin {
					pipeToStdin(t, content)
				}
				if got, err := File(t.Context(), from, options); err != nil || findings(got) != findings(want) {
					t.Errorf("%s, %s, from %s: got another report or the error %v, want that of the plain file", format, form, from, err)
				}
			}
		}
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("got temporary files %v, want none left", left)
	}
}

func pipeToStdin(t *testing.T, content []byte) {
	r, w, err := os.Pipe()
	must(t, err)
	go func() {
		w.Write(content)
		w.Close()
	}()
	stdin := os.Stdin
	os.Stdin = r
	t.Cleanup(func() {
		os.Stdin = stdin
		r.Close()
	})
}

func TestDamagedGzip(t *testing.T) {
	recording, export := gzipped(version1(t)), gzipped(contentOf(t, testenv.Export(t, "mixed")))
	if r, err := loadBytes(t, recording[:len(recording)/2]); err != nil || !r.CutShort {
		t.Errorf("half a recording: got %v, want what it holds, marked as cut short", err)
	}
	badSum := func(packed []byte) []byte {
		packed = slices.Clone(packed)
		packed[len(packed)-8]++
		return packed
	}
	for what, content := range map[string][]byte{
		"half an export": export[:len(export)/2], "an export's checksum": badSum(export), "a recording's checksum": badSum(recording),
	} {
		_, err := loadBytes(t, content)
		wantError(t, what, err, "gzip, and damaged or cut short")
	}
}

// Each case copies the files as they are while SQLite is at work, which is what a crash leaves.
func TestUnsettledExports(t *testing.T) {
	const change = "DELETE FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE rowid % 2 = 0;"
	for _, c := range []struct {
		name, statements, beside, want string
		work                           int // once SQLite has settled it
	}{
		{"log", "PRAGMA journal_mode = wal;" + change, "-wal", "only in its -wal file", 1000},
		{"hot journal", "PRAGMA cache_size = 1; BEGIN;" + change, "-journal", "half of a change", 2000},
		{"retired journal", "PRAGMA journal_mode = persist;" + change, "-journal", "", 1000},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			from, path, link := testenv.Export(t, "gcstall"), filepath.Join(dir, "run.sqlite"), filepath.Join(t.TempDir(), "latest")
			copyOf := func(suffix string) string {
				return "SELECT writefile('" + path + suffix + "', readfile('" + from + suffix + "'));"
			}
			testenv.SQL(t, from, "DROP TABLE IF EXISTS CUPTI_ACTIVITY_KIND_MEMCPY; DROP TABLE IF EXISTS CUPTI_ACTIVITY_KIND_MEMSET;"+c.statements+copyOf("")+copyOf(c.beside))
			must(t, os.Symlink(path, link))
			if c.want != "" {
				for _, name := range []string{path, link} {
					_, err := File(t.Context(), name, Options{})
					wantError(t, name, err, c.want)
				}
				testenv.SQL(t, path, ".tables") // as the error says
			}
			r, err := File(t.Context(), link, Options{})
			must(t, err)
			if got := r.Processes[0].Work.Len(); got != c.work {
				t.Errorf("got %d kernels, want %d", got, c.work)
			}
		})
	}
}

func TestProgress(t *testing.T) {
	var p Progress
	want := func(want string) {
		t.Helper()
		if got := p.Describe("run"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	want("waiting for run")
	path := filepath.Join(t.TempDir(), "run")
	must(t, os.WriteFile(path, []byte("NVIDIA Tegra Profiler Report"), 0o666))
	File(t.Context(), path, Options{Progress: &p, Export: func(context.Context, io.Reader, func(string) error) error { return io.EOF }})
	want("exporting run")
	_, err := File(t.Context(), "testdata/version1.json", Options{Progress: &p})
	must(t, err)
	want("reading run: 100%")
	pipeToStdin(t, append(bytes.Repeat([]byte("\n"), 3<<20), version1(t)...))
	_, err = File(t.Context(), Stdin, Options{Progress: &p})
	must(t, err)
	want("reading run: 3 MiB")
}
