package testenv

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"
)

// Export unpacks the export of a GPU run that internal/stalls/testdata holds
// under that name, and returns its path.
func Export(t testing.TB, name string) string {
	t.Helper()
	packed, err := os.Open(filepath.Join(Root(), "internal", "stalls", "testdata", name+".sqlite.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer packed.Close()
	var content []byte
	in, err := gzip.NewReader(packed)
	if err == nil {
		content, err = io.ReadAll(in)
	}
	path := filepath.Join(t.TempDir(), name+".sqlite")
	if err == nil {
		err = os.WriteFile(path, content, 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}
