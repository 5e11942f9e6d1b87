package export

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func key(n int) string { return fmt.Sprintf("%064x-2026.1", n) }

func (c Cache) put(t *testing.T, n, size int, age time.Duration) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "export")
	if err := os.WriteFile(path, make([]byte, size), 0o666); err != nil {
		t.Fatal(err)
	}
	os.Chtimes(path, time.Time{}, time.Now().Add(-time.Minute))
	c.keep(key(n), path)
	os.Chtimes(filepath.Join(c.Dir, key(n)), time.Time{}, time.Now().Add(-age))
}

func (c Cache) want(t *testing.T, what, want string) {
	t.Helper()
	var got []int
	for n := range 10 {
		if _, ok := c.find(key(n)); ok {
			got = append(got, n)
		}
	}
	if fmt.Sprint(got) != want {
		t.Errorf("%s: got entries %v, want %s", what, got, want)
	}
}

func TestCacheIsBounded(t *testing.T) {
	c := Cache{Dir: t.TempDir(), Limit: 30}
	users := filepath.Join(c.Dir, "my exports")
	os.Mkdir(users, 0o777)
	os.Chtimes(users, time.Time{}, time.Now().Add(-2*maxAge))
	c.put(t, 0, 1, 2*maxAge)
	c.put(t, 1, 10, 3*time.Hour)
	c.put(t, 2, 10, 2*time.Hour)
	c.find(key(1))
	c.put(t, 3, 15, 0)
	c.put(t, 4, 31, 0)
	c.want(t, "without the old, the least recently used and the too large", "[1 3]")
	if _, err := os.Stat(users); err != nil {
		t.Errorf("a folder that is no entry: got %v, want it left alone", err)
	}
}

func TestEditedExportIsNotFound(t *testing.T) {
	c := Cache{Dir: t.TempDir(), Limit: 30}
	c.put(t, 1, 10, 0)
	c.put(t, 2, 10, 0)
	path, _ := c.find(key(1))
	os.WriteFile(path, []byte("0123456789"), 0o666)
	c.want(t, "after an edit of the same length", "[2]")
	c.put(t, 1, 10, 0)
	c.want(t, "after another export", "[1 2]")
}

func TestUserCache(t *testing.T) {
	t.Setenv("GONVTX_CACHE", "off")
	c := UserCache()
	c.put(t, 1, 0, 0)
	c.want(t, "off", "[]")
}
