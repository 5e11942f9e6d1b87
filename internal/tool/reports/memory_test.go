package reports

import (
	"context"
	"math"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
)

func TestMemoryLimit(t *testing.T) {
	t.Setenv(memoryVariable, "32MiB")
	defer runtime.GC()
	defer debug.SetMemoryLimit(math.MaxInt64)
	_, err := WithinMemory(t.Context(), "run.json", func(ctx context.Context) ([]byte, error) {
		held := make([]byte, 32<<20)
		runtime.GC()
		<-ctx.Done()
		return held, ctx.Err()
	})
	if want := "run.json: needs more than the limit of 32.0 MiB"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}
