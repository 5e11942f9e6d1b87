package run

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestReserveAtOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	reports := make([]*Report, 8)
	var wg sync.WaitGroup
	for i := range reports {
		wg.Go(func() {
			var err error
			if reports[i], err = Reserve(Naming{Program: "app", Ext: RecorderExt, Wall: true, Overwrite: i%2 == 0}); err != nil {
				t.Error(err)
			}
		})
	}
	if wg.Wait(); t.Failed() {
		return
	}
	names := map[string]bool{}
	for _, r := range reports {
		names[r.path()] = true
		r.Release()
	}
	if len(names) != len(reports) {
		t.Errorf("got the names %v, want %d", names, len(reports))
	}
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("got %v left behind, want nothing", left)
	}
}

func TestReserveAndFolders(t *testing.T) {
	t.Chdir(t.TempDir())
	os.Mkdir("out.json", 0o777)
	if _, err := Reserve(Naming{Asked: "out", Ext: RecorderExt, Overwrite: true}); err == nil || !strings.Contains(err.Error(), "is a folder") {
		t.Errorf("overwriting a folder: got %v, want a refusal", err)
	}
	r, err := Reserve(Naming{Asked: "out.json/", Program: "app", Ext: RecorderExt})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Release()
	if got, want := r.display(r.path()), filepath.Join("out.json", "gonvtx-app.json"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestReserveRefuses(t *testing.T) {
	for _, c := range []struct{ file, running, asked, want, wantForced string }{
		{file: "run.json", asked: "run", want: "run.json exists"},
		{file: "run.123.json", asked: "run.json", want: "run.123.json exists"},
		{file: "run.wall.pprof", asked: "run", want: "run.wall.pprof exists"},
		{file: "run.json", asked: "run.2"},
		{running: "run", asked: "run", want: "another gonvtx", wantForced: "another gonvtx"},
		{running: "run", asked: "run.2", want: "another gonvtx", wantForced: "another gonvtx"},
		{running: "run.2", asked: "run", want: "another gonvtx", wantForced: "another gonvtx"},
		{running: "run.2", asked: "run.3"},
	} {
		t.Chdir(t.TempDir())
		if c.file != "" {
			os.WriteFile(c.file, []byte("old"), 0o666)
		} else if other, err := Reserve(Naming{Asked: c.running, Ext: RecorderExt}); err != nil {
			t.Fatal(err)
		} else {
			defer other.Release()
		}
		before, _ := filepath.Glob("*")
		for force, want := range map[bool]string{false: c.want, true: c.wantForced} {
			got := ""
			if r, err := Reserve(Naming{Asked: c.asked, Ext: RecorderExt, Wall: true, Overwrite: force}); err != nil {
				got = err.Error()
			} else {
				if written := r.written(r.path()); len(written) > 0 {
					t.Errorf("%+v: got %q as this run's, want none", c, written)
				}
				r.Release()
			}
			if !strings.HasPrefix(got, want) || want == "" && got != "" {
				t.Errorf("%+v, force %v: got %q, want %q", c, force, got, want)
			}
		}
		if after, _ := filepath.Glob("*"); !slices.Equal(before, after) {
			t.Errorf("%+v: got the files %q, want %q", c, after, before)
		}
		if content, _ := os.ReadFile(c.file); c.file != "" && string(content) != "old" {
			t.Errorf("%+v: got %q in the file, want it unchanged", c, content)
		}
	}
}
