package reports

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestRunsOfAFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{
		"a.json", "a.nsys-rep", "a.sqlite", // one run, with its findings and its export
		"b.json.gz", "b.4711.json", // one run of two processes
		"c.1.json", "c.2.json", // two runs
		"._a.json", ".a.lock", "a.wall.pprof", "notes.txt", "folder.json/d.json",
	} {
		os.MkdirAll(filepath.Dir(name), 0o777)
		if err := os.WriteFile(name, nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	paths, err := InFolder(".")
	const want = "[[a.nsys-rep] [b.json.gz b.4711.json] [c.1.json] [c.2.json]]"
	if got := fmt.Sprint(groupRuns(paths)); got != want || err != nil {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}
