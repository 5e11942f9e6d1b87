package load

import (
	"cmp"
	"context"
	"io"
	"sync"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
)

// Values of NVTX_EVENTS.eventType.
const (
	eventMark     = 34
	eventPushPop  = 59
	eventStartEnd = 60
	eventDomain   = 75
)

func pidOf(global int64) uint32 { return uint32(global >> 24 & 0xffffff) }
func tidOf(global int64) uint32 { return uint32(global & 0xffffff) }

// An export is a SQLite export that is being read.
type export struct {
	session
	db      *database
	strings map[int64]string
}

// An exportReader is one goroutine's share of reading an export.
type exportReader struct {
	*export
	*lookup
	used memo[namedText] // the strings that it has asked for
}

type namedText struct {
	name model.Name
	text string
}

// readExport reads an export of nsys 2022.4 or later.
func readExport(ctx context.Context, in io.ReaderAt, size int64) (*model.Report, error) {
	b := newBuilder(ctx)
	return b.finish(b.readExport(in, size))
}

func (b *builder) readExport(in io.ReaderAt, size int64) error {
	db, err := openDatabase(b.ctx, in, size)
	if err != nil {
		return err
	}
	x := &export{db: db, strings: map[int64]string{}}
	x.session, err = readSession(db)
	if err != nil {
		return err
	}
	err = db.scan("StringIds", "id value", func(r row) {
		x.strings[r.Int(0)] = string(r.Text(1))
		b.countText(len(r.Text(1)))
	})
	if err != nil {
		return err
	}

	// The three largest kinds of table fill different lists, so they are read at once.
	newReader := func() *exportReader { return &exportReader{export: x, lookup: b.newLookup()} }
	cuda := newReader()
	var callsErr, workErr error
	var reading sync.WaitGroup
	reading.Go(func() { callsErr = newReader().readCalls() })
	reading.Go(func() { workErr = cmp.Or(cuda.readWork(), cuda.readStreamWaits(), cuda.readMemory()) })
	nvtxErr := b.interpret(newReader().readAnnotations)
	reading.Wait()
	if err := cmp.Or(callsErr, workErr, nvtxErr); err != nil {
		return err
	}
	if err := cmp.Or(cuda.readOverhead(), cuda.readGPUs(), cuda.readMPS()); err != nil {
		return err
	}
	b.report.IsWindow, err = readIsWindow(db)
	if err != nil {
		return err
	}
	b.report.Warnings, err = readWarnings(db)
	return err
}

func (x *exportReader) stringByID(id int64) namedText {
	found, ok := x.used.at(uint64(id))
	if !ok {
		found.name, found.text = x.name([]byte(x.strings[id]))
	}
	return *found
}

// These are the columns of NVTX_EVENTS that are read.
const annotationColumns = "start end eventType globalTid domainId? textId? text? " +
	"category? uint64Value? jsonText? jsonTextId?"

const (
	colEnd = iota + 1
	colType
	colThread
	colDomain
	colTextID
	colText
	colCategory
	colPayload
	colJSON
	colJSONID
)

func (x *exportReader) messageOf(r row) (message namedText) {
	if r.IsNull(colTextID) {
		message.name, message.text = x.name(r.Text(colText))
		return message
	}
	return x.stringByID(r.Int(colTextID))
}

func (x *exportReader) readAnnotations(q *queue) error {
	domains := domainTable{exportReader: x, classes: map[domainKey]domainClass{}}
	var stillOpen []annotation // the capture's end is known last
	end := x.duration
	err := x.db.scan("NVTX_EVENTS", annotationColumns, func(r row) {
		kind, thread := r.Int(colType), r.Int(colThread)
		isRange := kind == eventPushPop || kind == eventStartEnd
		if kind == eventDomain {
			domains.define(r)
		}
		if kind != eventMark && !isRange {
			return
		}
		a := annotation{Span: x.spanOf(r), pid: pidOf(thread), tid: tidOf(thread), isRange: isRange}
		a.domain = domains.classOf(r)
		if a.domain == natives { // its message is data, and no name to keep
			a.End, a.fields = a.Start, r.Text(colText)
			if !r.IsNull(colTextID) {
				a.fields = []byte(x.strings[r.Int(colTextID)])
			}
			q.add(&a)
			return
		}
		// The program's own marks say nothing to the analysis, so their names are not kept.
		if isRange || a.domain != programs {
			message := x.messageOf(r)
			a.name, a.message = message.name, message.text
		}
		isOpen := isRange && (r.IsNull(colEnd) || x.endsOpenRange(a.End))
		if !isRange || isOpen {
			a.End = a.Start
		}
		if plausible(a.Span) {
			end = max(end, a.End)
		}
		if isOpen {
			if a.domain == programs && x.duration > 0 {
				stillOpen = append(stillOpen, a)
			}
			if len(stillOpen) > maxOpen {
				x.refuse(errOpen)
			}
			return
		}
		if a.domain != programs {
			a.category, a.payload, a.fields = uint64(r.Int(colCategory)), uint64(r.Int(colPayload)), r.Text(colJSON)
			if !r.IsNull(colJSONID) {
				a.fields = []byte(x.strings[r.Int(colJSONID)])
			}
		}
		q.add(&a)
	})
	for _, a := range stillOpen {
		a.End = end
		q.add(&a)
	}
	return err
}

// A domainKey is a process's id above a domain's, which nsys counts up from 0.
type domainKey uint64

func domainOf(r row) domainKey {
	return domainKey(pidOf(r.Int(colThread)))<<40 ^ domainKey(r.Int(colDomain))
}

// A domainTable says whose each NVTX domain of an export is.
type domainTable struct {
	*exportReader
	classes map[domainKey]domainClass
	recent  memo[domainClass]
	hasAll  bool // every row that defines one has been read
}

func (t *domainTable) define(r row) {
	class, _ := t.recent.at(uint64(domainOf(r)))
	*class = domainNamed(t.messageOf(r).text)
	t.classes[domainOf(r)] = *class
}

func (t *domainTable) classOf(r row) domainClass {
	if class, ok := t.recent.at(uint64(domainOf(r))); ok {
		return *class
	}
	found := t.find(r)
	class, _ := t.recent.at(uint64(domainOf(r)))
	*class = found
	return found
}

// find looks ahead for a domain whose row comes after its first events.
func (t *domainTable) find(r row) domainClass {
	key := domainOf(r)
	class, ok := t.classes[key]
	if ok || t.hasAll || r.Int(colDomain) == 0 {
		return class
	}
	ctx, found := context.WithCancel(t.db.ctx)
	defer found()
	// If the table is damaged, the scan that asked comes to the same place and says so.
	(&database{ctx, t.db.file}).scan("NVTX_EVENTS", annotationColumns, func(later row) {
		if later.Int(colType) != eventDomain {
			return
		}
		t.define(later)
		if domainOf(later) == key {
			found()
		}
	})
	t.hasAll = ctx.Err() == nil
	return t.classes[key]
}
