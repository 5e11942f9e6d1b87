package threads

import (
	"fmt"
	"runtime/metrics"
	"strconv"
	"sync"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/sink"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

const (
	// The runtime announces no new threads, so they are looked for this often,
	scanPeriod = 100 * time.Millisecond
	// or less often where that would take over about 0.5% of a core.
	periodPerThread = 2 * time.Millisecond
)

var names namer

type namer struct {
	// scanMu is held for a whole scan, and guards the fields down to mu.
	scanMu    sync.Mutex
	scheme    func(tid uint32, index int) string
	inherited sys.ThreadName // what the kernel calls a thread that nobody named
	lister    sys.ThreadLister
	tids      []uint32
	sightings []sink.Sighting
	threads   map[uint32]*thread
	count     int
	round     uint64
	goThreads [1]metrics.Sample

	mu    sync.Mutex
	given map[uint32]string
	sink  sink.Sink // nil between captures; written under both locks
}

type thread struct {
	osName  sys.ThreadName
	round   uint64 // of the last scan that saw it
	ended   bool
	isGo    bool
	counted time.Time // since when all unnamed threads have been Go's
	index   int       // once it has needed one
	shown   string    // the name last sent
	stale   bool      // the name needs working out again
}

func (n *namer) give(tid uint32, name string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.given == nil {
		n.given = map[uint32]string{}
	}
	n.given[tid] = name
	if n.sink != nil {
		n.sink.NameThread(tid, sink.NewText(name))
	} else if count := len(n.given); count >= 256 && count&(count-1) == 0 {
		// No scan is running to forget the threads that have ended.
		for tid := range n.given {
			if !sys.ThreadAlive(tid) {
				delete(n.given, tid)
			}
		}
	}
}

func (n *namer) setScheme(scheme func(uint32, int) string) {
	n.scanMu.Lock()
	n.scheme = scheme
	for _, t := range n.threads {
		t.stale = true
	}
	n.scanMu.Unlock()
	n.scan()
}

func (n *namer) start(c *capture.Capture) capture.Part {
	n.scanMu.Lock()
	n.threads, n.count = map[uint32]*thread{}, 0
	n.goThreads[0].Name = "/sched/threads/total:threads"
	n.inherited = n.lister.ProgramName()
	n.setSink(c.Sink)
	n.scanMu.Unlock()
	n.scan()

	stop, stopped := make(chan struct{}), make(chan struct{})
	sys.Go(func() {
		defer close(stopped)
		timer := time.NewTimer(scanPeriod)
		defer timer.Stop()
		for {
			select {
			case <-stop:
				return
			case <-timer.C:
				n.scan()
				timer.Reset(n.period())
			}
		}
	})
	return capture.Part{Flush: n.scan, Stop: func() error {
		close(stop)
		<-stopped
		n.scan()
		n.scanMu.Lock()
		defer n.scanMu.Unlock()
		if n.sink == c.Sink { // unless this has taken so long that another capture has begun
			n.setSink(nil)
		}
		return nil
	}}
}

func (n *namer) setSink(s sink.Sink) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.sink = s; s != nil {
		for tid, name := range n.given {
			s.NameThread(tid, sink.NewText(name))
		}
	}
}

func (n *namer) period() time.Duration {
	n.scanMu.Lock()
	defer n.scanMu.Unlock()
	return max(scanPeriod, time.Duration(len(n.tids))*periodPerThread)
}

func (n *namer) scan() {
	n.scanMu.Lock()
	defer n.scanMu.Unlock()
	if n.sink == nil {
		return
	}
	n.round++
	// Threads that have recorded something count even if they have ended since.
	n.sightings = n.sink.Sightings(n.sightings[:0])
	for _, s := range n.sightings {
		t := n.see(s.TID, s.Name)
		t.stale, t.isGo = t.stale || !t.isGo, true
	}
	n.tids = n.lister.List(n.tids[:0])
	candidates := 0
	for _, tid := range n.tids {
		if name, ok := n.lister.Name(tid); ok {
			t := n.see(tid, name)
			if t.isGo = t.isGo || t.osName != n.inherited && n.lister.WaitsInGo(tid); t.isGo || t.osName == n.inherited {
				candidates++
			}
		}
	}
	// If the runtime has as many threads as are unnamed or known to be its own,
	// they are all Go's. Otherwise some are a C library's, and each needs proof.
	metrics.Read(n.goThreads[:])
	allGo := n.goThreads[0].Value.Kind() != metrics.KindUint64 || uint64(candidates) <= n.goThreads[0].Value.Uint64()
	for _, tid := range n.tids {
		t := n.threads[tid]
		if t != nil && !t.isGo && t.osName == n.inherited {
			// The runtime counts a thread before it exists, so the numbers must agree for a while.
			if !allGo {
				t.counted = time.Time{}
			} else if t.counted.IsZero() {
				t.counted = time.Now()
			}
			t.isGo = allGo && time.Since(t.counted) >= scanPeriod || sys.IsMainThread(tid) || n.lister.WaitsInGo(tid)
			t.stale = true
		}
		n.show(tid, t)
	}
	for tid, t := range n.threads {
		n.show(tid, t)
		switch {
		case t.round == n.round:
			t.ended = false
		case !t.ended: // kept for one more scan, which may bring its last sighting
			t.ended = !sys.ThreadAlive(tid)
		default: // its id may be used again
			delete(n.threads, tid)
			n.mu.Lock()
			delete(n.given, tid)
			n.mu.Unlock()
		}
	}
}

func (n *namer) see(tid uint32, osName sys.ThreadName) *thread {
	t := n.threads[tid]
	if t == nil {
		t = &thread{osName: n.inherited}
		n.threads[tid] = t
	}
	if osName != (sys.ThreadName{}) && osName != t.osName {
		t.osName, t.stale = osName, true
	}
	t.round = n.round
	return t
}

// show sends a Go thread's name to the sink, if it has changed.
func (n *namer) show(tid uint32, t *thread) {
	if t == nil || !t.stale || !t.isGo {
		return
	}
	t.stale = false
	n.mu.Lock()
	_, given := n.given[tid]
	n.mu.Unlock()
	if given {
		return
	}
	name := t.osName.String()
	if t.osName == n.inherited {
		if t.index == 0 && !sys.IsMainThread(tid) {
			n.count++
			t.index = n.count
		}
		name = n.byScheme(tid, t.index) // without mu, so that it may call Name
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if _, given := n.given[tid]; !given && name != t.shown {
		t.shown = name
		n.sink.NameThread(tid, sink.NewText(name))
	}
}

func (n *namer) byScheme(tid uint32, index int) (name string) {
	defer func() {
		if failure := recover(); failure != nil {
			sys.Warn(fmt.Sprintf("the function given to threads.NameAll panicked, so default names are used: %v", failure))
			n.scheme = nil
		}
		if name == "" && index == 0 {
			name = "go main"
		} else if name == "" {
			name = "go thread " + strconv.Itoa(index)
		}
	}()
	if n.scheme != nil {
		name = n.scheme(tid, index)
	}
	return name
}
