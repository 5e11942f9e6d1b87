package load

import (
	"cmp"
	"context"
	"io"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/event"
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

func spanOf(r row) interval.Span { return interval.Span{Start: r.Int(0), End: r.Int(1)} }

// readExport reads an export of nsys 2022.4 or later.
func readExport(ctx context.Context, in io.ReaderAt, size int64) (*model.Report, error) {
	db, err := openDatabase(ctx, in, size)
	if err != nil {
		return nil, err
	}
	// The calls are about half of the rows, and need no names.
	calls, callsRead := newBuilder(), make(chan error)
	go func() { callsRead <- readCalls(db, calls) }()
	x := &export{builder: newBuilder(), db: db, strings: map[int64]string{}, named: map[int64]model.Name{}}
	err = db.scan("StringIds", "id value", func(r row) { x.strings[r.Int(0)] = string(r.Text(1)) })
	if err == nil {
		err = x.readWork()
	}
	if err == nil {
		err = x.readAnnotations()
	}
	if err = cmp.Or(err, <-callsRead); err != nil {
		return nil, err
	}
	for pid, p := range x.processes {
		from := calls.process(pid)
		p.Calls, p.Overhead = from.Calls, from.Overhead
	}
	return x.finish(), nil
}

func readCalls(db *database, b *builder) error {
	read := func(table string, list func(*model.Process) *[]model.Call) error {
		return db.scan(table, "start end globalTid correlationId?", func(r row) {
			if span, thread := spanOf(r), r.Int(2); plausible(span) {
				calls := list(b.process(pidOf(thread)))
				*calls = push(*calls, model.Call{Span: span, TID: tidOf(thread), Correlation: uint32(r.Int(3))})
			}
		})
	}
	return cmp.Or(
		read("CUPTI_ACTIVITY_KIND_RUNTIME", func(p *model.Process) *[]model.Call { return &p.Calls }),
		read("PROFILER_OVERHEAD", func(p *model.Process) *[]model.Call { return &p.Overhead }),
	)
}

type export struct {
	*builder
	db      *database
	strings map[int64]string
	named   map[int64]model.Name // the strings that are in use
}

func (x *export) nameByID(id int64) model.Name {
	n, ok := x.named[id]
	if !ok {
		n = x.name([]byte(x.strings[id]))
		x.named[id] = n
	}
	return n
}

func (x *export) readWork() error {
	for _, kind := range []struct{ table, name string }{
		{"CUPTI_ACTIVITY_KIND_KERNEL", "kernel"},
		{"CUPTI_ACTIVITY_KIND_MEMCPY", "memcpy"},
		{"CUPTI_ACTIVITY_KIND_MEMSET", "memset"},
		{"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", "graph"},
	} {
		name := x.name([]byte(kind.name))
		err := x.db.scan(kind.table, "start end globalPid deviceId correlationId? shortName?", func(r row) {
			w := model.Work{Span: spanOf(r), Device: uint32(r.Int(3)), Correlation: uint32(r.Int(4)), Name: name, IsKernel: kind.name == "kernel"}
			if !r.IsNull(5) {
				w.Name = cmp.Or(x.nameByID(r.Int(5)), name)
			}
			if plausible(w.Span) {
				p := x.process(pidOf(r.Int(2)))
				p.Work = push(p.Work, w)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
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
	// A domain's row can come after its events, which then wait for it.
	isRuntime := map[domainKey]bool{}
	early := map[domainKey][]annotation{}
	err := x.db.scan("NVTX_EVENTS", columns, func(r row) {
		kind, thread := r.Int(colType), r.Int(colThread)
		a := annotation{Span: spanOf(r), pid: pidOf(thread), tid: tidOf(thread), isRange: kind == eventPushPop || kind == eventStartEnd}
		if kind != eventDomain && kind != eventMark && !a.isRange || a.isRange && r.IsNull(1) {
			return
		}
		if r.IsNull(colTextID) {
			a.name = x.name(r.Text(colText))
		} else {
			a.name = x.nameByID(r.Int(colTextID))
		}
		domain := domainOf(a.pid, r.Int(colDomain))
		if kind == eventDomain {
			isRuntime[domain] = x.names[a.name] == event.Domain
			return
		}
		if !a.isRange {
			a.End = a.Start
		}
		var known bool
		a.inRuntime, known = isRuntime[domain]
		if known = known || domain == domainOf(a.pid, 0); a.inRuntime || !known {
			a.fields.category, a.fields.bytes = uint64(r.Int(colCategory)), uint64(r.Int(colPayload))
			if r.IsNull(colJSONID) {
				a.fields.parse(r.Text(colJSON))
			} else {
				a.fields.parse([]byte(x.strings[r.Int(colJSONID)]))
			}
		}
		if known {
			x.add(&a)
		} else {
			early[domain] = append(early[domain], a)
		}
	})
	for domain, annotations := range early {
		for _, a := range annotations {
			a.inRuntime = isRuntime[domain]
			x.add(&a)
		}
	}
	return err
}
