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

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/event"
)

var errNotRecording = errors.New("is JSON, but not a gonvtx recording: it does not begin with gonvtx's header event")

// readRecording reads the recorder's JSON. A file that is cut short gives what it holds.
func readRecording(ctx context.Context, in io.Reader) (*model.Report, error) {
	return newBuilder().readRecording(ctx, in)
}

func (b *builder) readRecording(ctx context.Context, in io.Reader) (*model.Report, error) {
	s := &eventScanner{in: bufio.NewReaderSize(in, maxEventBytes)}
	if err := s.open(); err != nil {
		return nil, err
	}
	r := &recording{builder: b, async: map[asyncKey]annotation{}, stacks: map[stackKey][]annotation{}}
	for count := 0; ; count++ {
		object, err := s.next()
		switch {
		case (err == io.EOF || err == io.ErrUnexpectedEOF) && count > 0:
			r.endOpenRanges()
			result := r.finish()
			result.CutShort = err != io.EOF
			return result, nil
		case err == io.ErrUnexpectedEOF:
			return nil, errors.New("is cut short before its first event")
		case err == io.EOF:
			return nil, errNotRecording
		case err == nil && count == 0:
			if err := checkHeader(object); err != nil {
				return nil, err
			}
		case err == nil:
			err = r.event(s.members)
		}
		if err != nil {
			return nil, fmt.Errorf("event %d, near byte %d: %w", count+1, s.offset, err)
		}
		if count%4096 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
}

func checkHeader(object []byte) error {
	var header struct {
		Args struct {
			Format  string
			Version float64
		}
	}
	switch err := json.Unmarshal(object, &header); {
	case err != nil || header.Args.Format != event.FormatName || header.Args.Version < 1:
		return errNotRecording
	case header.Args.Version > event.FormatVersion:
		return fmt.Errorf("has format version %v, and this gonvtx reads up to %d; update gonvtx", header.Args.Version, event.FormatVersion)
	}
	return nil
}

// A recording pairs the halves of ranges. Threads are written out one after
// another, so an end can come before its start.
type recording struct {
	*builder
	async  map[asyncKey]annotation // halves that wait for the other; isRange marks a start
	stacks map[stackKey][]annotation
	last   int64
	spare  [][]byte // buffers for the fields of halves that wait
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
	var a annotation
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
	if !slices.Contains([]byte("ibeBE"), phase[0]) {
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
	a.pid, a.tid = uint32(process), uint32(thread)
	a.Start, a.End, a.name, r.last = at, at, r.name(name), max(r.last, at)
	if a.domain = domainNamed(string(domain)); a.domain != programs {
		a.fields = args
	}
	a.isRange = phase[0] == 'b' || phase[0] == 'B'
	switch phase[0] {
	case 'i':
		return r.add(&a)
	case 'b', 'e':
		n, err := strconv.ParseUint(string(id), 0, 64)
		if err != nil {
			return fmt.Errorf(`"id" is %.40q, which is not a range's id`, id)
		}
		return r.pair(asyncKey{a.pid, n}, &a)
	default:
		key := stackKey{a.pid, a.tid, r.name(domain)}
		if stack := r.stacks[key]; a.isRange {
			r.stacks[key] = append(stack, r.keep(&a))
		} else if top := len(stack) - 1; top >= 0 {
			stack[top].End = a.End
			r.stacks[key] = stack[:top]
			return r.addKept(&stack[top])
		}
	}
	return nil
}

// keep returns a copy of a that outlives the scanner's buffer.
func (r *recording) keep(a *annotation) annotation {
	kept := *a
	if kept.fields = nil; len(a.fields) > 0 {
		if last := len(r.spare) - 1; last >= 0 {
			kept.fields, r.spare = r.spare[last], r.spare[:last]
		}
		kept.fields = append(kept.fields, a.fields...)
	}
	return kept
}

func (r *recording) addKept(a *annotation) error {
	if a.fields != nil {
		r.spare = append(r.spare, a.fields[:0])
	}
	return r.add(a)
}

func (r *recording) pair(key asyncKey, half *annotation) error {
	other, ok := r.async[key]
	if !ok || other.isRange == half.isRange {
		r.async[key] = r.keep(half)
		return nil
	}
	delete(r.async, key)
	if half.isRange {
		half.End = other.End
		return r.add(half)
	}
	other.End = half.End
	return r.addKept(&other)
}

// endOpenRanges lets the program's ranges that were open when it died run to
// the end of the file.
func (r *recording) endOpenRanges() {
	open := slices.Concat(slices.Collect(maps.Values(r.stacks))...)
	open = slices.AppendSeq(open, maps.Values(r.async))
	for _, a := range open {
		if a.isRange && a.domain == programs {
			a.End = r.last
			r.addRange(&a, 0)
		}
	}
}
