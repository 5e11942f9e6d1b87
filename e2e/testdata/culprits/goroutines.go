package main

import (
	"compress/gzip"
	"io"
	"iter"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// rounds of arithmetic take a few milliseconds.
const rounds = 4_000_000

var graph uint64

func buildGraph() {
	for range rounds {
		graph = graph*graph + 12345
	}
}

// freshLauncher's launcher does not exist while its graph is built.
func freshLauncher() {
	done := make(chan struct{})
	for range steps {
		buildGraph()
		go func() {
			kernel(2 * time.Millisecond)
			done <- struct{}{}
		}()
		<-done
	}
}

var solutions [2]uint64

func solve(part int) {
	x := uint64(part)
	for range rounds {
		x = x*x + 12345
	}
	solutions[part] = x
}

func waitGroup() {
	for range steps {
		var all sync.WaitGroup
		for part := range solutions {
			all.Go(func() { solve(part) })
		}
		all.Wait()
		kernel(2 * time.Millisecond)
	}
}

// wait is how long a culprit sleeps, which is long beside a wait for a CPU.
const wait = 20 * time.Millisecond

func fetchCached() { time.Sleep(wait / 20) }
func fetchRemote() { time.Sleep(wait) }

// fanOut closes a channel once all tasks have ended, as users of errgroup do. Only the slowest is at fault.
func fanOut() {
	for range steps {
		var all sync.WaitGroup
		for _, task := range []func(){fetchCached, fetchRemote, fetchCached} {
			all.Go(task)
		}
		done := make(chan struct{})
		go func() {
			all.Wait()
			close(done)
		}()
		<-done
		kernel(2 * time.Millisecond)
	}
}

var calls, returns = make(chan func()), make(chan struct{})

func own() {
	runtime.LockOSThread()
	for call := range calls {
		call()
		returns <- struct{}{}
	}
}

func do(call func()) {
	calls <- call
	<-returns
}

func score(values []uint32) {
	for i := range values {
		values[i] = (values[i] + uint32(i)) * 2654435761
	}
	slices.Sort(values)
}

// ownerThread has one goroutine make all calls for the others, as several bindings do.
func ownerThread() {
	go own()
	values := make([]uint32, 100_000)
	for range steps {
		score(values)
		do(func() { kernel(time.Millisecond) })
	}
}

func pack(yield func(int) bool) {
	data := make([]byte, 128<<10)
	for i := range data {
		data[i] = byte(rand.IntN(16))
	}
	packer := gzip.NewWriter(io.Discard)
	for yield(must(packer.Write(data))) {
	}
}

func iterator() {
	next, stop := iter.Pull(pack)
	defer stop()
	for range steps {
		next()
		kernel(2 * time.Millisecond)
	}
}

func source(out chan<- int) {
	for {
		time.Sleep(wait)
		out <- 1
	}
}

func stage(in <-chan int, out chan<- int) {
	for item := range in {
		out <- item
	}
}

// deep has seven goroutines between the launcher and the source.
func deep() {
	items := make(chan int)
	go source(items)
	for range 7 {
		next := make(chan int)
		go stage(items, next)
		items = next
	}
	for range steps {
		<-items
		kernel(2 * time.Millisecond)
	}
}

type queue struct {
	sync.Mutex
	changed *sync.Cond
	length  int
}

func refill(q *queue) {
	for {
		time.Sleep(wait)
		q.Lock()
		q.length++
		q.changed.Signal()
		q.Unlock()
	}
}

func take(q *queue) {
	q.Lock()
	defer q.Unlock()
	for q.length == 0 {
		q.changed.Wait()
	}
	q.length--
}

func cond() {
	q := new(queue)
	q.changed = sync.NewCond(q)
	go refill(q)
	for range steps {
		take(q)
		kernel(2 * time.Millisecond)
	}
}

var hits atomic.Int64

func reload(state sync.Locker) {
	state.Lock()
	defer state.Unlock()
	time.Sleep(wait)
}

func count(state sync.Locker) {
	state.Lock()
	defer state.Unlock()
	hits.Add(1)
}

func every(period time.Duration, f func(sync.Locker), state sync.Locker) {
	for {
		f(state)
		time.Sleep(period)
	}
}

// convoy's launcher gets the lock from one of the brief holders that queued before it.
func convoy() {
	state := new(sync.Mutex)
	go every(wait, reload, state)
	for range 4 {
		go every(2*time.Millisecond, count, state)
	}
	for range steps {
		count(state)
		kernel(5 * time.Millisecond)
	}
}

func rwMutex() {
	state := new(sync.RWMutex)
	go every(wait/2, reload, state)
	for range steps {
		count(state.RLocker())
		kernel(2 * time.Millisecond)
	}
}
