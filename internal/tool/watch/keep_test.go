package watch

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestKeeperHoldsTheWorstWithinItsLimits(t *testing.T) {
	dir, now := t.TempDir(), time.Now()
	files := func() int {
		entries, err := os.ReadDir(dir)
		check(t, err)
		return len(entries)
	}
	check(t, os.WriteFile(filepath.Join(dir, "window-notes.html"), make([]byte, 9999), 0o600))
	k, err := openKeeper(dir, 1000)
	check(t, err)
	for i := range 50 {
		check(t, k.offer(make([]byte, 10), now.Add(time.Duration(i)*time.Second), float64(1+i*7%50)/100))
	}
	equal(t, "files, with the user's", files(), maxKept+1)
	equal(t, "the worst", k.pages[0].Badness, 0.5)
	equal(t, "the least bad", k.pages[maxKept-1].Badness, 0.31)

	k, err = openKeeper(dir, 35)
	check(t, err)
	equal(t, "files after a restart with less room", files(), 3+1)
	equal(t, "the worst after it", k.pages[0].Badness, 0.5)

	check(t, k.offer(make([]byte, 30), now.Add(48*time.Hour), 0.1))
	equal(t, "files after a mild window two days later", files(), 1+1)
	equal(t, "that window", k.pages[0].Badness, 0.1)

	equal(t, "a page over the limit is refused", k.offer(make([]byte, 36), now, 1) != nil, true)
}
