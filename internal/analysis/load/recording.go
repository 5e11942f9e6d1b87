package load

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/event"
)

var errNotRecording = errors.New("is JSON, but not a gonvtx recording: it does not begin with gonvtx's header event")

// readRecording reads the recorder's JSON. A file that is cut short gives what it holds.
func readRecording(ctx context.Context, in io.Reader) (*model.Report, error) {
	b := newBuilder(ctx)
	return b.finish(b.readRecording(in))
}

func (b *builder) readRecording(in io.Reader) error {
	s := &eventScanner{in: bufio.NewReaderSize(in, maxEventBytes)}
	if err := s.open(); err != nil {
		return err
	}
	return b.interpret(func(q *queue) error {
		r := &recording{builder: b, queue: q, async: map[asyncKey]annotation{}, stacks: map[stackKey][]annotation{}}
		r.heads, r.lastHead = new(usualHeads), new(usualHead)
		return r.read(s)
	})
}

func (r *recording) read(s *eventScanner) error {
	for count := 0; ; count++ {
		if count > 0 {
			buffered, _ := s.in.Peek(s.in.Buffered())
			usual, length := r.readUsual(buffered)
			count += usual
			s.discard(length)
		}
		object, err := s.next()
		switch {
		case (err == io.EOF || err == io.ErrUnexpectedEOF) && count > 0:
			r.endOpenRanges()
			r.report.CutShort = err != io.EOF
			return nil
		case err == io.ErrUnexpectedEOF:
			return errors.New("is cut short before its first event")
		case err == io.EOF:
			return errNotRecording
		case err == nil && count == 0:
			header, err := readHeader(object)
			if err != nil {
				return err
			}
			r.report.Origin = header.Start
		case err == nil:
			err = r.event(s.members)
		}
		if err != nil {
			return fmt.Errorf("event %d, near byte %d: %w", count+1, s.offset, err)
		}
		if r.ctx.Err() != nil {
			return r.ctx.Err()
		}
	}
}

func readHeader(object []byte) (h Header, _ error) {
	var header struct {
		PID  float64
		Args struct {
			Format, Start string
			Version       float64
		}
	}
	switch err := json.Unmarshal(object, &header); {
	case err != nil || header.Args.Format != event.FormatName || header.Args.Version < 1:
		return h, errNotRecording
	case header.Args.Version > event.FormatVersion:
		return h, fmt.Errorf("has format version %v, and this gonvtx reads up to %d; update gonvtx",
			header.Args.Version, event.FormatVersion)
	}
	// Without its start, a recording only cannot be set beside another process's.
	h.Start, _ = time.Parse(time.RFC3339Nano, header.Args.Start)
	h.PID = uint32(header.PID)
	return h, nil
}

// A recording pairs the halves of ranges. Threads are written out one after
// another, so an end can come before its start.
type recording struct {
	*builder
	queue  *queue
	async  map[asyncKey]annotation // halves that wait for the other; isRange marks a start
	stacks map[stackKey][]annotation
	pushed int // the ranges in stacks
	last   int64
	spare  [][]byte // buffers for the fields of halves that wait

	// newest is the last start, if hasNewest says that it is not in async yet.
	newest    annotation
	newestKey asyncKey
	hasNewest bool

	heads    *usualHeads
	lastHead *usualHead
}

type asyncKey struct {
	pid uint32
	id  uint64
}

type stackKey struct {
	pid, tid uint32
	domain   model.Name
}

// noID stands for a pid or tid that an event leaves out.
var noID = []byte("0")

func (r *recording) event(object []member) error {
	var phase, name, domain, args, id, ts []byte
	pid, tid := noID, noID
	for _, m := range object {
		switch value := m.value; string(m.key) {
		case "ph":
			phase = unquote(value)
		case "name":
			name = unquote(value)
		case "cat":
			domain = unquote(value)
		case "ts":
			ts = value
		case "id":
			id = unquote(value)
		case "args":
			args = value
		case "pid":
			pid = value
		case "tid":
			tid = value
		}
	}
	if len(phase) != 1 {
		return errors.New(`not an event: it has no "ph"`)
	}
	if !isAnnotation(phase[0]) {
		return nil
	}
	at, isTime := parseMicros(ts)
	if !isTime {
		return fmt.Errorf(`"ts" is %.40q, which is not a time`, ts)
	}
	process, isProcess := parseUint(pid)
	thread, isThread := parseUint(tid)
	if !isProcess || !isThread {
		return fmt.Errorf(`"pid" and "tid" are %.40q and %.40q, which are not both ids`, pid, tid)
	}
	h := r.headOf(phase[0], name, domain)
	if h.domain == natives { // its message is data, and no name to keep
		args = name
	}
	var number uint64
	if h.isPaired() {
		var err error
		number, err = strconv.ParseUint(string(id), 0, 64)
		if err != nil {
			return fmt.Errorf(`"id" is %.40q, which is not a range's id`, id)
		}
	}
	r.add(&h, at, uint32(process), uint32(thread), number, args)
	return nil
}

// isAnnotation reports whether events of a phase are marks, or the halves of ranges.
func isAnnotation(phase byte) bool { return strings.IndexByte("ibeBE", phase) >= 0 }

// A head is what an event's phase, name and domain say.
type head struct {
	phase      byte
	domain     domainClass
	name       model.Name
	message    string
	domainName model.Name // of a pushed range
}

func (h *head) isStart() bool  { return h.phase == 'b' || h.phase == 'B' }
func (h *head) isPaired() bool { return h.phase == 'b' || h.phase == 'e' }

func (r *recording) headOf(phase byte, name, domain []byte) head {
	h := head{phase: phase, domain: domainNamed(string(domain))}
	// An end takes all from its start, and the program's own marks say nothing to the analysis.
	if h.isStart() || phase == 'i' && h.domain != programs && h.domain != natives {
		h.name, h.message = r.name(name)
	}
	if phase == 'B' || phase == 'E' {
		h.domainName, _ = r.name(domain)
	}
	return h
}

func (r *recording) add(h *head, at int64, pid, tid uint32, id uint64, args []byte) {
	a := annotation{pid: pid, tid: tid, name: h.name, message: h.message, domain: h.domain, isRange: h.isStart()}
	a.Start, a.End = at, at
	r.last = max(r.last, at)
	if a.domain != programs {
		a.fields = args
	}
	switch {
	case h.phase == 'i':
		r.queue.add(&a)
	case h.isPaired():
		r.pair(asyncKey{pid, id}, &a)
	default:
		key := stackKey{pid, tid, h.domainName}
		if stack := r.stacks[key]; a.isRange {
			r.stacks[key] = append(stack, r.keep(&a))
			r.pushed++
		} else if top := len(stack) - 1; top >= 0 {
			stack[top].End = a.End
			r.stacks[key] = stack[:top]
			r.pushed--
			r.addKept(&stack[top])
		}
	}
	if r.pushed+len(r.async) > maxOpen {
		r.refuse(errOpen)
	}
}

// keep returns a copy of a that outlives the scanner's buffer.
func (r *recording) keep(a *annotation) annotation {
	kept := *a
	kept.fields = nil
	if len(a.fields) > 0 {
		if last := len(r.spare) - 1; last >= 0 {
			kept.fields, r.spare = r.spare[last], r.spare[:last]
		}
		kept.fields = append(kept.fields, a.fields...)
	}
	return kept
}

func (r *recording) addKept(a *annotation) {
	r.queue.add(a)
	if a.fields != nil {
		r.spare = append(r.spare, a.fields[:0])
	}
}

func (r *recording) pair(key asyncKey, half *annotation) {
	// Most ranges end before the next starts, and so never need the map.
	if r.hasNewest && key == r.newestKey && !half.isRange {
		r.newest.End, r.hasNewest = half.End, false
		r.addKept(&r.newest)
		return
	}
	r.fileNewest()
	other, ok := r.async[key]
	switch {
	case !ok && half.isRange:
		r.newest, r.newestKey, r.hasNewest = r.keep(half), key, true
	case !ok || other.isRange == half.isRange:
		r.async[key] = r.keep(half)
	case half.isRange:
		delete(r.async, key)
		half.End = other.End
		r.queue.add(half)
	default:
		delete(r.async, key)
		other.End = half.End
		r.addKept(&other)
	}
}

func (r *recording) fileNewest() {
	if r.hasNewest {
		r.async[r.newestKey], r.hasNewest = r.newest, false
	}
}

// endOpenRanges lets the program's ranges that were open when it died run to
// the end of the file.
func (r *recording) endOpenRanges() {
	r.fileNewest()
	open := slices.Concat(slices.Collect(maps.Values(r.stacks))...)
	open = slices.AppendSeq(open, maps.Values(r.async))
	for _, a := range open {
		if a.isRange && a.domain == programs {
			a.End = r.last
			r.queue.add(&a)
		}
	}
}
