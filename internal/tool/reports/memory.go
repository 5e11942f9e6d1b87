package reports

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// Package load refuses the inputs that it knows to be too large. This file catches all others, by
// the memory that they take, so that the user gets a sentence and not a crash.
const (
	memoryVariable = "GONVTX_MAX_MEMORY"
	// defaultMemory is ten times what ten million kernels take, and twice what a million names do.
	defaultMemory = 2 << 30
	// memoryPeriod is how often the memory is read. Reading a report allocates at most about 20 MiB in that time.
	memoryPeriod = 10 * time.Millisecond
	// gcPercent trades a little time for memory. A report with a million names has half a GiB of totals.
	gcPercent = 50
)

// memoryLimit returns the most that the command may hold.
func memoryLimit() (uint64, error) {
	if text := os.Getenv(memoryVariable); text != "" {
		limit, ok := capture.ParseSize(text)
		if !ok || limit == 0 {
			return 0, fmt.Errorf("%s is %q; want a size as for GOMEMLIMIT, such as 8GiB", memoryVariable, text)
		}
		return limit, nil
	}
	limit := uint64(defaultMemory)
	for _, room := range []uint64{sys.ThisContainer().Memory, addressSpace()} {
		// A list that grows has its old and its new memory at once, and the system's limit allows no excess.
		if room > 0 {
			limit = min(limit, room/2)
		}
	}
	return limit, nil
}

// WithinMemory runs f with a context that ends if the command needs more memory than it may
// hold, and then returns an error that says so. It names the input.
func WithinMemory[T any](ctx context.Context, name string, f func(context.Context) (T, error)) (result T, _ error) {
	limit, err := memoryLimit()
	if err != nil {
		return result, err
	}
	debug.SetGCPercent(gcPercent)
	debug.SetMemoryLimit(int64(min(limit, 1<<62)))
	tooLarge := fmt.Errorf("%s: needs more than the limit of %s of memory; if the machine has more, %s raises the limit",
		name, words.Bytes(limit), memoryVariable)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for ticks := time.Tick(memoryPeriod); ctx.Err() == nil; <-ticks {
			// With under a fifth of the limit free, the collector would run all the time.
			if metrics.Read(live); live[0].Value.Uint64() > limit/5*4 {
				stop(tooLarge)
			}
		}
	}()
	result, err = f(ctx)
	if err != nil && context.Cause(ctx) == tooLarge {
		err = tooLarge
	}
	return result, err
}

// addressSpace keeps the room that there was before any report took some of it.
var addressSpace = sync.OnceValue(sys.AddressSpace)
