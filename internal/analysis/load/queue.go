package load

import "cmp"

// Finding the annotations in a file takes about as long as interpreting them,
// so two goroutines share the work, with a queue between them.

const (
	// A batch is handed over when it has batchAnnotations, or fields of batchBytes.
	// That is seldom enough for the handover to cost nothing, and fits a CPU's cache.
	batchAnnotations, batchBytes = 2048, 256 << 10
	// batchCount lets either side run ahead a little while the other has a slow moment.
	batchCount = 16
)

type batch struct {
	annotations []annotation
	fields      []byte // the memory of their fields
}

// A queue takes annotations to the interpreter.
type queue struct {
	filling     *batch
	full, empty chan *batch
}

// add copies a, so the caller may reuse the memory of its fields.
func (q *queue) add(a *annotation) {
	b := q.filling
	from := len(b.fields)
	b.fields = append(b.fields, a.fields...)
	b.annotations = append(b.annotations, *a)
	b.annotations[len(b.annotations)-1].fields = b.fields[from:]
	if len(b.annotations) == batchAnnotations || len(b.fields) >= batchBytes {
		q.full <- b
		q.filling = <-q.empty
	}
}

// interpret runs find on another goroutine, and puts all that it queues into the model, in order.
func (b *builder) interpret(find func(*queue) error) error {
	q := &queue{filling: new(batch), full: make(chan *batch, batchCount), empty: make(chan *batch, batchCount)}
	for range batchCount - 1 {
		q.empty <- new(batch)
	}
	var findErr, addErr error
	go func() {
		defer close(q.full)
		findErr = find(q)
		q.full <- q.filling
	}()
	in := b.newInterpreter()
	for batch := range q.full {
		for i := 0; i < len(batch.annotations) && addErr == nil; i++ {
			addErr = in.add(&batch.annotations[i])
		}
		addErr = cmp.Or(addErr, b.ctx.Err())
		batch.annotations, batch.fields = batch.annotations[:0], batch.fields[:0]
		q.empty <- batch
	}
	return cmp.Or(addErr, findErr)
}
