package trace

import (
	"errors"
	"reflect"
	rtrace "runtime/trace"
	"sync"
	"time"
	"unsafe"

	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
)

// A recorder is the runtime's flight recorder.
type recorder interface {
	Start() error
	Stop()
	// take returns the generations that have ended since the last call. With
	// advance it ends the current one first, and it may do so anyway.
	// The caller must release them.
	take(advance bool) (fresh []generation, advanced bool, err error)
}

// newRecorder returns the kind that leaves the least on the Go heap, where it
// would change how often the program collects. The flight recorder's API only
// copies, and keeps its backlog for the next copy.
func newRecorder() recorder {
	if subscribeToTrace != nil {
		return new(divertedRecorder)
	}
	if r := newEmptiedRecorder(); r != nil {
		return r
	}
	return newCopiedRecorder()
}

// A copiedRecorder uses only the flight recorder's API.
type copiedRecorder struct {
	*rtrace.FlightRecorder
	splicer wire.Splicer
}

func newCopiedRecorder() *copiedRecorder {
	// It holds this much at all times, so more is not better.
	return &copiedRecorder{FlightRecorder: rtrace.NewFlightRecorder(rtrace.FlightRecorderConfig{MinAge: 5 * time.Second, MaxBytes: 4 << 20})}
}

func (r *copiedRecorder) take(bool) ([]generation, bool, error) {
	defer watchForDeadlock()()
	r.splicer.Begin()
	if _, err := r.WriteTo(&r.splicer); err != nil {
		return nil, false, err
	}
	spliced, err := r.splicer.End()
	var fresh []generation
	for _, g := range spliced {
		fresh = append(fresh, generation{Generation: g})
	}
	return fresh, true, err
}

// backlogBytes is how much waits for a decoder that has fallen behind.
const backlogBytes = 16 << 20

// An emptiedRecorder takes the generations out of the flight recorder. Against
// copying, that saves a busy program 10 to 15 MiB of heap. It also need not end a
// generation to get one, which with 100,000 goroutines saves three quarters of the CPU time.
type emptiedRecorder struct {
	*rtrace.FlightRecorder
	mu   *sync.Mutex
	ring *[]heldGeneration
}

// heldGeneration is the layout of a generation inside the flight recorder.
//
//lint:ignore U1000 the names are compared with the flight recorder's
type heldGeneration struct {
	gen     uint64
	size    int
	minTime int64
	batches [][]byte
}

// newEmptiedRecorder returns nil unless the flight recorder has the very
// fields, by name, type and place, that it is about to reach into.
func newEmptiedRecorder() *emptiedRecorder {
	theirs, ours := reflect.TypeFor[rtrace.FlightRecorder](), reflect.TypeFor[heldGeneration]()
	mu, _ := theirs.FieldByName("ringMu")
	ring, _ := theirs.FieldByName("ring")
	if mu.Type != reflect.TypeFor[sync.Mutex]() || ring.Type == nil || ring.Type.Kind() != reflect.Slice {
		return nil
	}
	held := ring.Type.Elem()
	if held.Kind() != reflect.Struct || held.NumField() != ours.NumField() {
		return nil
	}
	for i := range ours.NumField() {
		a, b := held.Field(i), ours.Field(i)
		if a.Name != b.Name || a.Offset != b.Offset || a.Type.Kind() != b.Type.Kind() || a.Type.Kind() == reflect.Slice && a.Type != b.Type {
			return nil
		}
	}
	r := rtrace.NewFlightRecorder(rtrace.FlightRecorderConfig{MinAge: time.Minute, MaxBytes: backlogBytes})
	return &emptiedRecorder{r, (*sync.Mutex)(unsafe.Add(unsafe.Pointer(r), mu.Offset)), (*[]heldGeneration)(unsafe.Add(unsafe.Pointer(r), ring.Offset))}
}

var errOnlyHeader = errors.New("only the header is wanted")

type headerChecker struct{}

func (headerChecker) Write(p []byte) (int, error) {
	if err := wire.CheckHeader(p); err != nil {
		return 0, err
	}
	return 0, errOnlyHeader
}

func (r *emptiedRecorder) take(advance bool) (fresh []generation, advanced bool, err error) {
	if advance {
		defer watchForDeadlock()()
		if _, err := r.WriteTo(headerChecker{}); err != errOnlyHeader {
			return nil, false, err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, held := range *r.ring {
		fresh = append(fresh, generation{Generation: wire.Generation{Number: held.gen, Batches: held.batches}})
	}
	*r.ring = nil
	return fresh, advance, nil
}
