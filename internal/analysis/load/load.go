// Package load reads a profile into the model of package report. It tells the
// formats apart by content, and never modifies its input.
package load

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gonvtx/gonvtx/internal/analysis/load/sqlite"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/tool/nsys"
)

// maxFileSize is far above what ten million kernels take.
const maxFileSize = 64 << 30

// File reads the profile at path. nsysPath, if not empty, names the nsys that
// exports a .nsys-rep.
func File(ctx context.Context, path, nsysPath string) (*model.Report, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r, err := read(ctx, file, nsysPath)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

func read(ctx context.Context, file *os.File, nsysPath string) (*model.Report, error) {
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("is a folder; name the report inside it")
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("is over the limit of %d GiB; capture a part of the run with nsys --duration or --capture-range", maxFileSize>>30)
	}
	in := bufio.NewReaderSize(file, 64<<10)
	head, _ := in.Peek(4096)
	starts := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	text := bytes.TrimLeft(bytes.TrimPrefix(head, []byte(byteOrderMark)), " \t\r\n")
	switch {
	case len(text) == 0:
		return nil, errors.New("is empty")
	case starts(sqlite.Magic) && info.Mode().IsRegular():
		return sqliteFile(ctx, file.Name())
	case starts(sqlite.Magic):
		return nil, errors.New("a SQLite export cannot be read from a pipe; save it to a file")
	case starts("NVIDIA Tegra Profiler Report"):
		return nsysReport(ctx, in, nsysPath)
	case text[0] == '[' || text[0] == '{':
		return readRecording(ctx, in)
	case starts("\xff\xfe") || starts("\xfe\xff"):
		return nil, errors.New("is UTF-16 text; a recording must stay UTF-8")
	case starts("\x1f\x8b") || starts("PK\x03\x04") || starts("\x28\xb5\x2f\xfd"):
		return nil, errors.New("is compressed; unpack it first (or, if it is a wall profile, open it with go tool pprof)")
	case filepath.Ext(file.Name()) == ".qdstrm":
		return nil, errors.New("is a raw capture; turn it into a report with the QdstrmImporter of the nsys version that made it")
	}
	return nil, errors.New("is not an nsys report (.nsys-rep), its SQLite export, or a gonvtx recording (JSON)")
}

func sqliteFile(ctx context.Context, path string) (*model.Report, error) {
	if log, err := os.Stat(path + "-wal"); err == nil && log.Size() > 0 {
		return nil, errors.New("has changes that are only in its -wal file; close the program that has it open")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	r, err := readExport(ctx, file, info.Size())
	if errors.Is(err, sqlite.ErrDamaged) {
		err = fmt.Errorf("%w; export the report again", err)
	}
	return r, err
}

// nsysReport exports a copy, so that nothing nsys does can touch the original.
func nsysReport(ctx context.Context, in io.Reader, nsysPath string) (*model.Report, error) {
	tools, err := nsys.All(nsysPath)
	if errors.Is(err, nsys.ErrNotFound) {
		return nil, fmt.Errorf("reading a .nsys-rep needs nsys, and %w: pass --nsys, or %s", err, nsys.HowToGet)
	} else if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "gonvtx-export-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	from, to := filepath.Join(dir, "report.nsys-rep"), filepath.Join(dir, "report.sqlite")
	copied, err := os.Create(from)
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(copied, in)
	if err = errors.Join(err, copied.Close()); err != nil {
		return nil, err
	}
	// An nsys cannot read the reports of a later one, so each gets a try.
	var first error
	for _, tool := range tools {
		err := tool.Export(ctx, from, to)
		if err == nil {
			return sqliteFile(ctx, to)
		}
		if first == nil {
			first = err
		}
	}
	return nil, first
}
