// Package export has nsys turn its reports into SQLite files, which gonvtx can read.
//
// An [Exporter] tries each installed nsys, and keeps the result in a [Cache] under the report's content and that
// nsys's version. It writes nothing beside the report, and trusts no export that lies there.
package export

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/tool/nsys"
)

// An Exporter exports with whichever nsys can read the report.
type Exporter struct {
	Nsys  string // if not empty, the only nsys to try
	Cache Cache  // the zero value keeps nothing
}

// Export calls read with the path of an export of report, which may be a raw capture.
// It works on a copy, so that nothing nsys does can touch the original or its folder.
func (e Exporter) Export(ctx context.Context, report io.Reader, read func(path string) error) error {
	tools, err := nsys.Readers(e.Nsys)
	if errors.Is(err, nsys.ErrNotFound) {
		return fmt.Errorf("reading a .nsys-rep or a .qdstrm needs nsys, and %w: pass --nsys, or %s", err, nsys.HowToGet)
	} else if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "gonvtx-export-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	from, to := filepath.Join(dir, "report.nsys-rep"), filepath.Join(dir, "report.sqlite")
	in := bufio.NewReader(report)
	head, _ := in.Peek(headBytes)
	saved, rawRelease := from, releaseOfRaw(head)
	if rawRelease != "" {
		saved = filepath.Join(dir, "report.qdstrm")
		// The release that made it has the best chance, and the most telling error.
		others := slices.DeleteFunc(slices.Clone(tools), func(t nsys.Tool) bool { return t.Version() == rawRelease })
		tools = append(slices.DeleteFunc(tools, func(t nsys.Tool) bool { return t.Version() != rawRelease }), others...)
	}
	sum := sha256.New()
	if err := save(saved, io.TeeReader(in, sum)); err != nil {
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
		err := ctx.Err()
		if err == nil && rawRelease != "" {
			err = tool.Import(ctx, saved, from)
		}
		if err == nil {
			err = tool.Export(ctx, from, to)
		}
		if err != nil {
			first = cmp.Or(first, err)
			continue
		}
		if err := read(to); err != nil {
			return err
		}
		e.Cache.keep(key, to)
		return nil
	}
	if rawRelease != "" {
		return fmt.Errorf("is a raw capture of nsys %s, which needs that release's importer: %w", rawRelease, first)
	}
	return first
}

// headBytes holds the line that opens a raw capture.
const headBytes = 128

var rawHead = regexp.MustCompile(`NVIDIA Nsight Systems Stream (\d+\.\d+)`)

// releaseOfRaw returns the release of nsys that made a raw capture, or "" for any other file.
func releaseOfRaw(head []byte) string {
	if match := rawHead.FindSubmatch(head); match != nil {
		return string(match[1])
	}
	return ""
}

func save(path string, content io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Close())
}
