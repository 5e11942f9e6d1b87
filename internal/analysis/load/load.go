package load

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/gonvtx/gonvtx/internal/analysis/load/sqlite"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Options are what a caller may lend to File. The zero value reads recordings and exports.
type Options struct {
	// Export calls read with the path of a SQLite export of a .nsys-rep, and
	// may do so again with another if that fails.
	Export func(ctx context.Context, report io.Reader, read func(path string) error) error
	// Trace reads a Go execution trace.
	Trace    TraceDecoder
	Progress *Progress
	// Findings reads an input that is the JSON of gonvtx stalls. That is no profile, so File then returns ErrFindings.
	Findings func(io.Reader) error
}

// ErrFindings says that an input holds the findings of a profile, and not the profile.
var ErrFindings = errors.New("is the JSON of a report's findings; only gonvtx diff reads that, so name the report")

// Name returns what messages call the input at path.
func Name(path string) string {
	if path == Stdin {
		return "standard input"
	}
	return path
}

// File reads the profile at path, which may be gzipped and may be a pipe. It
// returns when ctx ends, even if nothing is writing to the pipe.
func File(ctx context.Context, path string, options Options) (*model.Report, error) {
	file := os.Stdin
	if path != Stdin {
		var err error
		if file, err = open(ctx, path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	options.Progress = cmp.Or(options.Progress, new(Progress))
	r, err := (&loader{options, ctx}).file(file)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, fmt.Errorf("%s: %w", Name(path), err)
	}
	return r, nil
}

type loader struct {
	Options
	ctx context.Context
}

func (l *loader) file(file *os.File) (*model.Report, error) {
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("is a folder; name the report inside it")
	case info.Size() > maxFileSize:
		return nil, errTooLarge
	case !info.Mode().IsRegular():
		in, stop := abandonable(l.ctx, file)
		defer stop()
		l.Progress.begin("reading", 0)
		return l.stream(l.Progress.counting(in), 0)
	}
	head := make([]byte, len(sqlite.Magic))
	if file.ReadAt(head, 0); string(head) == sqlite.Magic {
		if err := checkSettled(file.Name()); err != nil {
			return nil, err
		}
		return l.database(file)
	}
	l.Progress.begin("reading", info.Size())
	return l.stream(l.Progress.counting(file), 0)
}

// maxLayers allows for a file that was gzipped again on its way, and stops at
// one that unpacks to itself.
const maxLayers = 3

// stream reads input from under that many layers of gzip.
func (l *loader) stream(from io.Reader, layers int) (*model.Report, error) {
	in := bufio.NewReaderSize(&bounded{ctx: l.ctx, in: from}, maxEventBytes)
	head, err := in.Peek(headBytes)
	if err != nil && err != io.EOF && (err != io.ErrUnexpectedEOF || len(head) == 0) {
		return nil, err
	}
	switch format := formatOf(in); {
	case format == findingsFormat:
		return nil, l.findings(in)
	case format == recordingFormat:
		return l.recording(in)
	case format == exportFormat:
		return l.spooled(in)
	case format == traceFormat:
		return l.trace(in)
	case format == nsysFormat:
		return l.nsysReport(in)
	case format == gzipFormat && layers < maxLayers:
		return l.gzipped(in, layers)
	}
	return nil, whyUnknown(in)
}

func (l *loader) recording(in *bufio.Reader) (*model.Report, error) {
	head, _ := in.Peek(in.Buffered())
	mayBePyTorch := isPyTorch(head)
	r, err := readRecording(l.ctx, in)
	if mayBePyTorch && errors.Is(err, errNotRecording) {
		return nil, errPyTorch
	}
	return r, err
}

// whyUnknown says what to do about an input of no format that gonvtx reads.
func whyUnknown(in *bufio.Reader) error {
	head, _ := in.Peek(headBytes)
	head = bytes.Clone(head) // isPprof reads on
	starts := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	switch {
	case starts("\xff\xfe") || starts("\xfe\xff") || starts("[\x00") || starts("\x00["):
		return errors.New("is UTF-16 text; save it as UTF-8, as gonvtx wrote it")
	case isArchive(head):
		return errors.New("is an archive; unpack it, and name the report inside")
	case starts("\x28\xb5\x2f\xfd") || starts("\xfd7zXZ") || starts("BZh"):
		return errors.New("is compressed, and not with gzip; unpack it, or pipe it to gonvtx stalls -")
	case starts("version https://git-lfs"):
		return errors.New("is a Git LFS pointer; fetch the report with git lfs pull")
	case isPprof(in):
		return errPprof
	}
	return fmt.Errorf("is not an nsys report (.nsys-rep), its SQLite export, a gonvtx recording (JSON), "+
		"or a Go execution trace: it begins with %.20q", trimText(head))
}

func (l *loader) findings(in *bufio.Reader) error {
	if l.Findings == nil {
		return ErrFindings
	}
	head, _ := in.Peek(in.Buffered())
	in.Discard(len(head) - len(trimText(head)))
	return cmp.Or(l.Findings(in), ErrFindings)
}

func (l *loader) gzipped(packed io.Reader, layers int) (*model.Report, error) {
	damaged := func(err error) error {
		return fmt.Errorf("is compressed with gzip, and damaged or cut short (%w)", err)
	}
	unpacker, err := gzip.NewReader(packed)
	if err != nil {
		return nil, damaged(err)
	}
	in := &bounded{ctx: l.ctx, in: unpacker}
	r, err := l.stream(in, layers+1)
	if err == nil {
		io.Copy(io.Discard, in) // the checksum is at the end
	}
	switch {
	case in.err == nil || in.err == io.EOF || in.err == errTooLarge:
		return r, err
	case in.err == io.ErrUnexpectedEOF && err == nil && r.CutShort: // and it says so
		return r, nil
	}
	return nil, damaged(in.err)
}

// spooled reads an export from a copy, since its pages cannot be read in order.
func (l *loader) spooled(in io.Reader) (*model.Report, error) {
	file, err := os.CreateTemp("", "gonvtx-export-")
	if err == nil {
		defer os.Remove(file.Name())
		defer file.Close()
		_, err = io.Copy(file, in)
	}
	if err != nil {
		return nil, fmt.Errorf("copying the export to a temporary file: %w", err)
	}
	return l.database(file)
}

func (l *loader) database(file *os.File) (*model.Report, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	l.Progress.begin("reading", info.Size())
	r, err := readExport(l.ctx, l.Progress.countingAt(file), info.Size())
	if errors.Is(err, sqlite.ErrDamaged) {
		err = fmt.Errorf("%w; export the report again", err)
	}
	return r, err
}

func (l *loader) nsysReport(in io.Reader) (r *model.Report, err error) {
	if l.Export == nil {
		return nil, errors.New("is a .nsys-rep or a .qdstrm, and there is no nsys to export it")
	}
	l.Progress.begin("exporting", unmeasured)
	err = l.Export(l.ctx, in, func(path string) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		r, err = l.database(file)
		return err
	})
	return r, err
}
