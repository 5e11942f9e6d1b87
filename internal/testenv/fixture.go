package testenv

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Export unpacks the export of a GPU run that internal/analysis/testdata holds
// under that name, and returns its path.
func Export(t testing.TB, name string) string {
	t.Helper()
	return Unpack(t, filepath.Join(Root(), "internal", "analysis", "testdata", name+".sqlite.gz"))
}

// Unpack returns the path of an unpacked copy of a .gz file.
func Unpack(t testing.TB, from string) string {
	t.Helper()
	packed, err := os.Open(from)
	if err != nil {
		t.Fatal(err)
	}
	defer packed.Close()
	var content []byte
	in, err := gzip.NewReader(packed)
	if err == nil {
		content, err = io.ReadAll(in)
	}
	path := filepath.Join(t.TempDir(), strings.TrimSuffix(filepath.Base(from), ".gz"))
	if err == nil {
		err = os.WriteFile(path, content, 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}
