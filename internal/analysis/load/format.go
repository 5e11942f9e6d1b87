package load

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/load/sqlite"
)

// A format is what an input is, going by its first bytes.
type format uint8

const (
	unknownFormat format = iota
	gzipFormat
	// recordingFormat is any JSON but findings. Only reading it shows whether it is a recording.
	recordingFormat
	findingsFormat
	exportFormat
	traceFormat
	nsysFormat // a .nsys-rep, or a raw capture
)

// headBytes holds the mark of every format but JSON.
const headBytes = 512

// formatOf looks at the start of in, and consumes nothing.
func formatOf(in *bufio.Reader) format {
	head, _ := in.Peek(headBytes)
	starts := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	switch text := trimText(head); {
	case len(text) == 0 || text[0] == '{':
		all, _ := in.Peek(in.Size())
		if isFindings(trimText(all)) {
			return findingsFormat
		}
		return recordingFormat
	case text[0] == '[' && !starts("[\x00"):
		return recordingFormat
	case starts(sqlite.Magic):
		return exportFormat
	case isTrace(head):
		return traceFormat
	case starts("\x1f\x8b"):
		return gzipFormat
	case starts("NVIDIA Tegra Profiler Report"):
		return nsysFormat
	case !isArchive(head) && bytes.Contains(head, []byte("NVIDIA Nsight Systems Stream")):
		return nsysFormat
	}
	return unknownFormat
}

// trimText skips what an editor may have put before JSON, such as a byte order mark.
func trimText(head []byte) []byte {
	return bytes.TrimLeft(bytes.TrimPrefix(head, []byte(byteOrderMark)), " \t\r\n")
}

func isArchive(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || len(head) > 262 && string(head[257:262]) == "ustar"
}

// findingsKeys are in the JSON that gonvtx writes about reports. They include
// each key whose value can be too long to look past, since the keys may come in any order.
var findingsKeys = []string{
	"verdict", "totals", "gaps", "devices", "sites", "gpu_sites", "ranges", "allocations", "allocation_sites", "gpu",
	"short_gaps", "reports",
}

// isFindings takes the start of a JSON object.
func isFindings(text []byte) bool {
	in := json.NewDecoder(bytes.NewReader(text))
	if first, _ := in.Token(); first != json.Delim('{') {
		return false
	}
	for {
		token, _ := in.Token()
		key, ok := token.(string)
		if slices.Contains(findingsKeys, key) {
			return true
		}
		if !ok || key == "traceEvents" || in.Decode(new(json.RawMessage)) != nil {
			return false
		}
	}
}

// A Header is what a recording says of itself first.
type Header struct {
	PID   uint32
	Start time.Time // zero if it is unknown
}

// HeaderOf returns the header of the recording at path, if that is one.
func HeaderOf(path string) (_ Header, ok bool) {
	f, h := sniffFile(path)
	return h, f == recordingFormat
}

// IsReport reports whether path is a plain file that begins as a profile does, whole or not.
func IsReport(path string) bool {
	f, _ := sniffFile(path)
	return f != unknownFormat && f != findingsFormat
}

func sniffFile(path string) (format, Header) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return unknownFormat, Header{}
	}
	file, err := os.Open(path)
	if err != nil {
		return unknownFormat, Header{}
	}
	defer file.Close()
	return sniff(file, 0)
}

// sniff is formatOf, but it looks under gzip, and takes only JSON with gonvtx's header for a recording.
func sniff(from io.Reader, layers int) (format, Header) {
	in := bufio.NewReaderSize(from, maxEventBytes)
	switch f := formatOf(in); f {
	case gzipFormat:
		if unpacker, err := gzip.NewReader(in); err == nil && layers < maxLayers {
			return sniff(unpacker, layers+1)
		}
	case recordingFormat:
		if s := (&eventScanner{in: in}); s.open() == nil {
			first, _ := s.next()
			if h, err := readHeader(first); err != errNotRecording {
				return f, h
			}
		}
	default:
		return f, Header{}
	}
	return unknownFormat, Header{}
}
