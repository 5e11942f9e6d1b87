//go:build unix

package outfile

import (
	"os"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOldFileStaysUntilKeep(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("target", []byte("old"), 0o600))
	must(t, os.Symlink("target", "link"))
	want := func(when, content string) {
		t.Helper()
		if got, _ := os.ReadFile("target"); string(got) != content {
			t.Errorf("%s: got %q, want %q", when, got, content)
		}
	}
	start := func() *File {
		f, err := Create("link", 0o666)
		must(t, err)
		_, err = f.WriteString("new")
		must(t, err)
		want("while writing", "old")
		return f
	}
	start().Discard()
	want("after Discard", "old")
	f := start()
	must(t, f.Keep())
	f.Discard()
	want("after Keep", "new")

	entries, err := os.ReadDir(".")
	must(t, err)
	if len(entries) != 2 || entries[0].Type() != os.ModeSymlink {
		t.Errorf("got %v, want only the link and its target", entries)
	}
	if info, err := os.Stat("target"); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v and %v, want the old file's mode", info, err)
	}
}

func TestLinkToANewFile(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Symlink("target", "link"))
	f, err := Create("link", 0o666)
	must(t, err)
	must(t, f.Keep())
	_, err = os.Lstat("target")
	must(t, err)
}
