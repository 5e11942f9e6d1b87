package attribute

import (
	"iter"
	"runtime"
	"sync"

	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// This file has the two ways in which a pass through the stretches uses more than one CPU.

// maxWorkers bounds the stretches that are in memory at once, on a machine of any size.
const maxWorkers = 4

// inParallel calls work for each of a process's stretches, and add with each result. The results
// come in any order, and one at a time. A result may use its room, which is not reused until add returns.
func inParallel[T any](p *Process, work func(interval.Span, *room) T, add func(T)) {
	stretches := make(chan interval.Span)
	var workers sync.WaitGroup
	var adding sync.Mutex
	for range min(runtime.GOMAXPROCS(0), maxWorkers, len(p.stretches)) {
		workers.Go(func() {
			r := new(room)
			for stretch := range stretches {
				result := work(stretch, r)
				adding.Lock()
				add(result)
				adding.Unlock()
			}
		})
	}
	for _, stretch := range p.stretches {
		stretches <- stretch
	}
	close(stretches)
	workers.Wait()
}

// readAhead is for a pass that must go in order. It yields each stretch with what read put into a
// batch, which is good until the next. Meanwhile another goroutine reads the next into a second batch.
func readAhead[Batch any](stretches []interval.Span, read func(interval.Span, *Batch)) iter.Seq2[interval.Span, *Batch] {
	return func(yield func(interval.Span, *Batch) bool) {
		var reading sync.WaitGroup
		defer reading.Wait()
		current, next := new(Batch), new(Batch)
		read(stretches[0], current)
		for i, stretch := range stretches {
			if i+1 < len(stretches) {
				reading.Go(func() { read(stretches[i+1], next) })
			}
			if !yield(stretch, current) {
				return
			}
			reading.Wait()
			current, next = next, current
		}
	}
}
