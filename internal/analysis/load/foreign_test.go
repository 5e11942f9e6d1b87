package load

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"runtime/pprof"
	"testing"
)

func TestOtherProfilersFilesAreNamed(t *testing.T) {
	var cpu, heap, text bytes.Buffer
	must(t, pprof.StartCPUProfile(&cpu))
	pprof.StopCPUProfile()
	must(t, pprof.Lookup("heap").WriteTo(&heap, 0))
	must(t, pprof.Lookup("goroutine").WriteTo(&text, 1))
	unpacker, err := gzip.NewReader(bytes.NewReader(heap.Bytes()))
	must(t, err)
	unpacked, err := io.ReadAll(unpacker)
	must(t, err)

	const kineto = `{"schemaVersion": 1, "deviceProperties": [], "traceEvents": [{"ph": "X", "cat": "kernel", "name": "gemm"}]}`
	for name, c := range map[string]struct {
		content []byte
		want    error
	}{
		"a CPU profile":           {cpu.Bytes(), errPprof},
		"a heap profile":          {heap.Bytes(), errPprof},
		"an unpacked profile":     {unpacked, errPprof},
		"a profile as text":       {text.Bytes(), errPprof},
		"torch.profiler":          {[]byte(kineto), errPyTorch},
		"the same, gzipped":       {gzipped([]byte(kineto)), errPyTorch},
		"the same, with no GPU":   {[]byte(`{"traceEvents": [{"ph": "X", "cat": "cpu_op", "name": "aten::mm"}]}`), errPyTorch},
		"torch.autograd":          {[]byte(`[{"name": "mm", "ph": "X", "pid": "CPU functions"}]`), errPyTorch},
		"another tool's trace":    {[]byte(`{"traceEvents": [{"ph": "X", "name": "paint"}]}`), errNotRecording},
		"a recording with a mark": {bytes.Replace(version1(t), []byte(`"args"`), []byte(`"cpu_op":1,"args"`), 1), nil},
	} {
		if _, err := loadBytes(t, c.content); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
	_, err = loadBytes(t, gzipped([]byte("some notes\n")))
	wantError(t, "gzipped text", err, `it begins with "some notes`)
}
