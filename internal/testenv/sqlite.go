package testenv

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// SQLite is run as a program. As a module it would enter the module graph of
// everyone who imports gonvtx, though only tests use it.

// SQL runs statements on the database at path, and returns what they print.
func SQL(t testing.TB, path, statements string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(Program(t, "sqlite3"), "-batch", "-bail", "-init", os.DevNull, path)
	cmd.Stdin, cmd.Stderr = strings.NewReader(statements+"\n;"), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("sqlite3: %v: %.500s\nin: %.500s", err, &stderr, statements)
	}
	return out
}

// Query returns the rows of one query, each decoded from a JSON object whose
// keys are the names of the columns.
func Query[Row any](t testing.TB, path, query string) (rows []Row) {
	t.Helper()
	if out := SQL(t, path, ".mode json\n"+query); len(out) > 0 {
		if err := json.Unmarshal(out, &rows); err != nil {
			t.Fatalf("the rows of %.500s: %v", query, err)
		}
	}
	return rows
}

// Database returns the path and the content of the file that statements make.
func Database(t testing.TB, statements string) (path string, content []byte) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "made.sqlite")
	SQL(t, path, "PRAGMA synchronous = off;\n"+statements)
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return path, content
}
