package watch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/live/sys"
	"github.com/gonvtx/gonvtx/internal/tool/outfile"
)

const (
	// DefaultKeepSize holds maxKept pages of a busy server.
	DefaultKeepSize = 100 << 20
	// maxKept is about as many as a person will look through.
	maxKept = 20
	// halfLife is the time in which a kept window's claim to its place halves.
	// Otherwise last week's incident would leave no room for today's.
	halfLife = 6 * time.Hour
	// leastBadness is the idle share under which a window has nothing to show.
	leastBadness = 0.01
)

// A keeper holds the pages of the worst windows in a folder. All that it knows of a
// page is in the file's name, so it takes up the pages of an earlier run, and touches no other file.
type keeper struct {
	dir   string
	limit int64
	pages []keptPage // worst first
}

type keptPage struct {
	Name    string
	End     time.Time
	Badness float64
	size    int64
}

const nameTime = "20060102T150405.000Z"

var keptName = regexp.MustCompile(`^window-(\d{8}T\d{6}\.\d{3}Z)-idle-(\d{1,3}\.\d)\.html$`)

// claim orders pages as their badness does, once it has been halved for each halfLife of their age.
func (p keptPage) claim(now time.Time) float64 {
	return p.Badness * math.Exp2(-float64(now.Sub(p.End))/float64(halfLife))
}

func openKeeper(dir string, limit int64) (*keeper, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	probe, err := os.CreateTemp(dir, ".probe-")
	if err != nil {
		return nil, err
	}
	probe.Close()
	os.Remove(probe.Name())
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	k := &keeper{dir: dir, limit: limit}
	for _, entry := range entries {
		match := keptName.FindStringSubmatch(entry.Name())
		info, err := entry.Info()
		if match == nil || err != nil || !info.Mode().IsRegular() {
			continue
		}
		end, _ := time.Parse(nameTime, match[1])
		percent, _ := strconv.ParseFloat(match[2], 64)
		k.pages = append(k.pages, keptPage{entry.Name(), end, percent / 100, info.Size()})
	}
	return k, k.trim(time.Now())
}

// threshold returns the least badness with which a new window could be kept.
func (k *keeper) threshold(now time.Time) float64 {
	if len(k.pages) < maxKept {
		return leastBadness
	}
	return max(leastBadness, k.pages[len(k.pages)-1].claim(now))
}

// offer keeps a page if it is among the worst. It makes room first, so the limit holds at every moment.
func (k *keeper) offer(content []byte, end time.Time, badness float64) error {
	if int64(len(content)) > k.limit {
		return fmt.Errorf("a page is larger than --keep-size, which is %s", words.Bytes(uint64(k.limit)))
	}
	name := fmt.Sprintf("window-%s-idle-%.1f.html", end.UTC().Format(nameTime), 100*badness)
	offered := keptPage{name, end, badness, int64(len(content))}
	k.pages = append(k.pages, offered)
	err := k.trim(end)
	if !slices.Contains(k.pages, offered) {
		return err
	}
	path := filepath.Join(k.dir, name)
	if err == nil {
		err = writeWhole(path, content)
	}
	if err != nil {
		k.pages = slices.DeleteFunc(k.pages, func(p keptPage) bool { return p == offered })
	}
	return err
}

// writeWhole never shows half of a page under its name.
func writeWhole(path string, content []byte) error {
	file, err := outfile.Create(path, sys.OwnerOnly)
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := file.Write(content); err != nil {
		return err
	}
	return file.Keep()
}

// trim removes the pages that do not fit beside worse ones.
func (k *keeper) trim(now time.Time) (err error) {
	slices.SortStableFunc(k.pages, func(a, b keptPage) int { return cmp.Compare(b.claim(now), a.claim(now)) })
	var staying []keptPage
	var size int64
	for _, p := range k.pages {
		if len(staying) < maxKept && size+p.size <= k.limit {
			staying = append(staying, p)
			size += p.size
			continue
		}
		if failure := os.Remove(filepath.Join(k.dir, p.Name)); !errors.Is(failure, fs.ErrNotExist) {
			err = cmp.Or(err, failure)
		}
	}
	k.pages = staying
	return err
}
