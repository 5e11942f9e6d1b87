package hooks

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/gonvtx/gonvtx/gcwatch"
	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// settings is the environment as of the first time that a hook was switched on.
var settings = sync.OnceValue(func() (s struct {
	askedForMetrics bool
	allocMin        uint64
}) {
	switch source := os.Getenv("GO_NVTX_SOURCE"); strings.ToLower(capture.Unquote(source)) {
	case "", "auto", "trace":
	case "metrics":
		s.askedForMetrics = true
	default:
		sys.Warn(fmt.Sprintf("GO_NVTX_SOURCE=%.64q is not auto, trace or metrics; using auto", source))
	}
	s.allocMin = gcwatch.DefaultAllocMin
	if text := capture.Unquote(os.Getenv("GO_NVTX_ALLOC_MIN")); text != "" {
		if size, ok := parseSize(text); ok {
			s.allocMin = max(size, 1)
		} else {
			sys.Warn(fmt.Sprintf("GO_NVTX_ALLOC_MIN=%.64q is not a size such as 512KiB (the units are B, KiB, MiB, GiB and TiB); using 1MiB", text))
		}
	}
	return s
})

func configFromEnv() gcwatch.Config {
	config := gcwatch.Config{AllocMin: settings().allocMin}
	if settings().askedForMetrics {
		config.Source = gcwatch.Metrics
	} else if !capture.Backend.Deferred() {
		config.Source = gcwatch.Metrics
		warnOfFallback("this profiler takes no deferred events (nsys does from 2025.2)")
	}
	return config
}

func warnOfFallback(why string) {
	sys.Warn(why + "; falling back to runtime/metrics, so times are approximate, and pauses, assists and sched are missing")
}

// warnOfLimits speaks up where the user's settings cannot all be honoured.
func warnOfLimits(topics gcwatch.Topics, source gcwatch.Source) {
	if topics&gcwatch.Sched != 0 && settings().askedForMetrics {
		sys.Warn("GO_NVTX_SOURCE=metrics: " + errNoSched.Error())
	}
	if topics&gcwatch.Allocs != 0 && source == gcwatch.Trace && settings().allocMin < gcwatch.SmallestAllocMin {
		sys.Warn("GO_NVTX_ALLOC_MIN is raised to 81KiB: below that, the trace cannot tell one allocation from many small ones")
	}
}

// parseSize reads a number of bytes as GOMEMLIMIT spells it, in any letter case.
func parseSize(text string) (uint64, bool) {
	digits := len(text) - len(strings.TrimLeft(text, "0123456789"))
	n, err := strconv.ParseUint(text[:digits], 10, 64)
	shift, ok := map[string]int{"": 0, "b": 0, "kib": 10, "mib": 20, "gib": 30, "tib": 40}[strings.ToLower(strings.TrimSpace(text[digits:]))]
	return n << shift, ok && err == nil && n <= math.MaxInt64>>shift
}
