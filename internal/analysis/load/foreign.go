package load

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/google/pprof/profile"
)

// Users bring the files of other profilers, so their errors say what to record instead.
var (
	errPprof = errors.New("is a pprof profile, which has totals and no timeline, so it cannot show when the GPU was idle; " +
		"open it with go tool pprof. For gonvtx, record the program with gonvtx profile, " +
		"or take an execution trace with go test -trace or from /debug/pprof/trace")
	errPyTorch = errors.New("is a trace of PyTorch's profiler, which has no goroutines and no Go stacks; " +
		"open it in Perfetto. For gonvtx, record the Go program that feeds the GPU with gonvtx profile")
)

// maxPprofBytes bounds what is read only to name a file. A large service's profile has a few MiB.
const maxPprofBytes = 32 << 20

// isPprof consumes in. A profile begins with no mark, so only parsing it tells.
func isPprof(in io.Reader) bool {
	p, err := profile.Parse(io.LimitReader(in, maxPprofBytes))
	return err == nil && len(p.SampleType) > 0
}

// pyTorchMarks are strings near the start of what torch.profiler and the older torch.autograd.profiler export.
var pyTorchMarks = []string{`"deviceProperties"`, `"cpu_op"`, `"PyTorch Profiler`, `"CPU functions"`}

// isPyTorch takes the start of some JSON. A recording may have the same strings, as the names of ranges.
func isPyTorch(head []byte) bool {
	return slices.ContainsFunc(pyTorchMarks, func(mark string) bool { return bytes.Contains(head, []byte(mark)) })
}
