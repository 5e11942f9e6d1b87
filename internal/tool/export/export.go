// Package export has nsys turn its reports into SQLite files, which gonvtx can read.
package export

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gonvtx/gonvtx/internal/tool/nsys"
)

// An Exporter exports with whichever nsys can read the report.
type Exporter struct {
	Nsys  string // if not empty, the only nsys to try
	Cache Cache  // the zero value keeps nothing
}

// Export calls read with the path of an export of report. It works on a copy,
// so that nothing nsys does can touch the original or its folder.
func (e Exporter) Export(ctx context.Context, report io.Reader, read func(path string) error) error {
	tools, err := nsys.All(e.Nsys)
	if errors.Is(err, nsys.ErrNotFound) {
		return fmt.Errorf("reading a .nsys-rep needs nsys, and %w: pass --nsys, or %s", err, nsys.HowToGet)
	} else if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "gonvtx-export-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	from, to := filepath.Join(dir, "report.nsys-rep"), filepath.Join(dir, "report.sqlite")
	sum := sha256.New()
	if err := save(from, io.TeeReader(report, sum)); err != nil {
		return err
	}
	// An nsys cannot read the reports of a later one, so each gets a try. Its
	// version is in the key because not all of them export payloads.
	var first error
	for _, tool := range tools {
		key := fmt.Sprintf("%x-%s", sum.Sum(nil), tool.Version())
		if kept, ok := e.Cache.find(key); ok && read(kept) == nil {
			return nil
		}
		if err := cmp.Or(ctx.Err(), tool.Export(ctx, from, to)); err != nil {
			first = cmp.Or(first, err)
			continue
		}
		if err := read(to); err != nil {
			return err
		}
		e.Cache.keep(key, to)
		return nil
	}
	return first
}

func save(path string, content io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Close())
}
