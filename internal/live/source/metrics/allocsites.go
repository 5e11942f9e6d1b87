package metrics

import (
	"hash/maphash"
	"math"
	"runtime"
	"strings"
	"time"
	"unsafe"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

const (
	// The memory profile is read at most this often, and less often if it is
	// long, since the runtime's lock on it is held meanwhile.
	sitesPeriod     = int64(time.Second)
	periodPerRecord = int64(200 * time.Microsecond)
)

// allocSites turns the runtime's memory profile into AllocSite events. That
// profile changes when a cycle ends, and holds samples from the process's start.
type allocSites struct {
	out *outlet.Outlet
	*profileCopy
	seed   maphash.Seed
	readAt int64
	cycles uint64 // at that time
}

// A profileCopy is room for the memory profile, which one capture leaves to the next.
type profileCopy struct {
	records []profileRecord
	// Every GC cycle marks these, so they have no pointers.
	sites  []allocSite
	places map[uint64]int // in sites, by the hash of the stack
}

var spareCopy sys.Spare[profileCopy]

// An allocSite is a stack's totals as last emitted, and as just read.
type allocSite struct {
	before, now allocated
	record      int // one of its own in the last reading
	id          event.StackID
	whose       allocator
}

type allocated struct{ bytes, objects, live uint64 }

type allocator uint8

const (
	unnamed allocator = iota
	program
	library
	tracer // the trace source counts these bytes exactly
)

func newAllocSites(out *outlet.Outlet, now Reading) allocSites {
	a := allocSites{out: out, profileCopy: spareCopy.Take(), seed: maphash.MakeSeed(), readAt: now.At, cycles: now.Cycles}
	a.sites = a.sites[:0]
	clear(a.places)
	if a.places == nil {
		a.places = map[uint64]int{}
	}
	// What came before the capture is not its own. Before the first cycle there
	// is next to nothing, and the runtime gives an early look only once.
	if now.Cycles > 0 && out.Wants(event.AllocSite) {
		a.read()
		for i := range a.sites {
			s := &a.sites[i]
			s.before, s.before.live = s.now, 0
		}
	}
	return a
}

func (a *allocSites) heap() uint64 {
	return uint64(uintptr(cap(a.records))*unsafe.Sizeof(profileRecord{}) + uintptr(len(a.sites))*(unsafe.Sizeof(allocSite{})+outlet.BytesPerMapEntry))
}

func (a *allocSites) read() {
	n, ok := readHeapProfile(a.records[:cap(a.records)], true)
	for !ok {
		a.records = sys.UnscannedSlice[profileRecord](n + n/4 + 16) // the runtime never frees their stacks
		n, ok = readHeapProfile(a.records, true)
	}
	a.records = a.records[:n]
	for i := range a.sites {
		s := &a.sites[i]
		s.now = allocated{}
	}
	// There is a record for each stack and size.
	for i := range a.records {
		sampled, pcs := a.records[i].contents()
		if sampled.objects == 0 {
			continue
		}
		s := a.siteOf(pcs)
		s.record = i
		weight := sampleWeight(float64(sampled.bytes)/float64(sampled.objects), runtime.MemProfileRate)
		s.now.bytes += uint64(weight * float64(sampled.bytes))
		s.now.objects += uint64(weight * float64(sampled.objects))
		s.now.live += uint64(weight * float64(sampled.live))
	}
}

func (a *allocSites) siteOf(pcs []uintptr) *allocSite {
	var hash maphash.Hash
	hash.SetSeed(a.seed)
	for _, pc := range pcs {
		maphash.WriteComparable(&hash, pc)
	}
	i, isKnown := a.places[hash.Sum64()]
	if !isKnown {
		i = len(a.sites)
		a.sites = append(a.sites, allocSite{})
		a.places[hash.Sum64()] = i
	}
	return &a.sites[i]
}

// sampleWeight returns how many objects of a size one sample stands for. The
// runtime samples bytes at random, on average one in rate.
func sampleWeight(size float64, rate int) float64 {
	if rate <= 1 {
		return 1
	}
	return -1 / math.Expm1(-size/float64(rate))
}

// emit sends the sites that have changed, and returns the bytes that gonvtx allocated.
func (a *allocSites) emit(now Reading, flush bool) (own uint64) {
	due := now.Cycles != a.cycles && now.At-a.readAt >= max(sitesPeriod, int64(len(a.records))*periodPerRecord)
	if !a.out.Wants(event.AllocSite) || !due && !flush {
		return 0
	}
	a.readAt, a.cycles = now.At, now.Cycles
	a.read()
	for i := range a.sites {
		s := &a.sites[i]
		if s.now == s.before {
			continue
		}
		if s.whose == unnamed {
			a.name(s)
		}
		bytes, objects := s.now.bytes-min(s.before.bytes, s.now.bytes), s.now.objects-min(s.before.objects, s.now.objects)
		if s.before = s.now; s.whose == library {
			own += bytes
		} else if s.whose == program {
			a.out.Emit(event.Event{Kind: event.AllocSite, Start: now.At, End: now.At, Stack: s.id, Bytes: bytes, Count: objects, LiveBytes: s.now.live})
		}
	}
	return own
}

func (a *allocSites) name(s *allocSite) {
	var stack event.Stack
	s.whose = program
	_, pcs := a.records[s.record].contents()
	frames := runtime.CallersFrames(pcs)
	for more, inSystem := true, true; more; {
		var f runtime.Frame
		if f, more = frames.Next(); f.Function == "" || f.Function == "runtime.goexit" || f.Function == "runtime.main" {
			continue
		}
		frame := a.out.Frame(f.Function, f.File, f.Line)
		stack, inSystem = append(stack, frame), inSystem && frame.Origin == event.System
		switch {
		case !inSystem || s.whose != program:
		case strings.HasPrefix(f.Function, "runtime/trace.(*traceMultiplexer).startLocked.func"):
			s.whose = tracer
		case outlet.IsLibrary(f.Function) || strings.HasPrefix(f.Function, "runtime.trace"):
			s.whose = library
		}
	}
	if s.whose == program {
		s.id = a.out.StackID(stack)
	}
}
