package load

import (
	"bytes"
	"cmp"
	"context"
	"io"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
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
	*builder
	session
	db      *database
	strings map[int64]string
	named   map[int64]model.Name // the strings that are in use
}

// readExport reads an export of nsys 2022.4 or later.
func readExport(ctx context.Context, in io.ReaderAt, size int64) (*model.Report, error) {
	return newBuilder().readExport(ctx, in, size)
}

func (b *builder) readExport(ctx context.Context, in io.ReaderAt, size int64) (*model.Report, error) {
	db, err := openDatabase(ctx, in, size)
	if err != nil {
		return nil, err
	}
	x := &export{builder: b, db: db, strings: map[int64]string{}, named: map[int64]model.Name{}}
	if x.session, err = readSession(db); err != nil {
		return nil, err
	}
	// The calls are about half of the rows, so they are read meanwhile.
	calls, callsRead := &callReader{builder: newBuilder(), session: x.session}, make(chan error)
	go func() { callsRead <- calls.read(db) }()
	readStrings := func() error {
		return db.scan("StringIds", "id value", func(r row) { x.strings[r.Int(0)] = string(r.Text(1)) })
	}
	for _, read := range []func() error{readStrings, x.readWork, x.readMemory, x.readGPUs, x.readAnnotations} {
		if err == nil {
			err = read()
		}
	}
	if err = cmp.Or(err, <-callsRead); err != nil {
		return nil, err
	}
	x.adopt(calls)
	r := x.finish()
	r.IsWindow, err = readIsWindow(db)
	if err != nil {
		return nil, err
	}
	r.Warnings, err = readWarnings(db)
	return r, err
}

func (x *export) nameByID(id int64) model.Name {
	n, ok := x.named[id]
	if !ok {
		n = x.name([]byte(x.strings[id]))
		x.named[id] = n
	}
	return n
}

// A domainKey is a process's id above a domain's, which nsys counts up from 0.
type domainKey uint64

func domainOf(pid uint32, id int64) domainKey { return domainKey(pid)<<40 ^ domainKey(id) }

func (x *export) readAnnotations() error {
	const columns = "start end eventType globalTid domainId? textId? text? category? uint64Value? jsonText? jsonTextId?"
	const (
		colType = iota + 2
		colThread
		colDomain
		colTextID
		colText
		colCategory
		colPayload
		colJSON
		colJSONID
	)
	// A domain's row can come after its events, and the capture's end is known last.
	type waiting struct {
		annotation
		in     domainKey
		isOpen bool
	}
	var later []waiting
	var damage error
	classes, end := map[domainKey]domainClass{}, x.duration
	err := x.db.scan("NVTX_EVENTS", columns, func(r row) {
		kind, thread := r.Int(colType), r.Int(colThread)
		a := annotation{Span: x.spanOf(r), pid: pidOf(thread), tid: tidOf(thread), isRange: kind == eventPushPop || kind == eventStartEnd}
		if kind != eventDomain && kind != eventMark && !a.isRange {
			return
		}
		if r.IsNull(colTextID) {
			a.name = x.name(r.Text(colText))
		} else {
			a.name = x.nameByID(r.Int(colTextID))
		}
		domain := domainOf(a.pid, r.Int(colDomain))
		if kind == eventDomain {
			classes[domain] = domainNamed(x.names[a.name])
			return
		}
		isOpen := a.isRange && (r.IsNull(1) || x.endsOpenRange(a.End))
		if !a.isRange || isOpen {
			a.End = a.Start
		}
		if plausible(a.Span) {
			end = max(end, a.End)
		}
		var known bool
		a.domain, known = classes[domain]
		if known = known || domain == domainOf(a.pid, 0); a.domain != programs || !known {
			a.category, a.payload, a.fields = uint64(r.Int(colCategory)), uint64(r.Int(colPayload)), r.Text(colJSON)
			if !r.IsNull(colJSONID) {
				a.fields = []byte(x.strings[r.Int(colJSONID)])
			}
		}
		if known && !isOpen {
			damage = cmp.Or(damage, x.add(&a))
		} else {
			a.fields = bytes.Clone(a.fields)
			later = append(later, waiting{a, domain, isOpen})
		}
	})
	for _, w := range later {
		if w.domain = classes[w.in]; !w.isOpen {
			damage = cmp.Or(damage, x.add(&w.annotation))
		} else if w.domain == programs && x.duration > 0 {
			w.Span = interval.Span{Start: w.Start, End: end}
			x.addRange(&w.annotation, 0)
		}
	}
	return cmp.Or(err, damage)
}
