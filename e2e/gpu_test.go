//go:build linux && cgo

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	vocabulary "github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

var fakeCUDABuilt sync.Once

// fakeCUDA returns the folder of the fake driver and the fake CUPTI.
func fakeCUDA(t *testing.T) string {
	dir := filepath.Join(binDir, "fakecuda")
	fakeCUDABuilt.Do(func() {
		check(t, os.Mkdir(dir, 0o777))
		testenv.FakeCUDA(t, dir)
	})
	return dir
}

// withFakeCUDA returns the variables with which a program finds the fakes. Its
// start of CUDA waits for gonvtx to attach, however loaded the machine is.
func withFakeCUDA(t *testing.T, more ...string) []string {
	return append([]string{"LD_LIBRARY_PATH=" + fakeCUDA(t), "FAKE_CUDA_START_MS=60000"}, more...)
}

// neverAttaches is for the runs in which the fake driver would wait in vain.
const neverAttaches = "FAKE_CUDA_START_MS=300"

func cudaProgram(t *testing.T, args ...string) []string {
	return append([]string{built(t, "cuda", "go", "build", "./testdata/cuda")}, args...)
}

// A gpuRecording is what a recording has of the GPU.
type gpuRecording struct {
	records []vocabulary.GPURecord
	// lanes counts the slices of each named lane, by their names.
	lanes map[string]map[string]int
}

func readGPU(t *testing.T, path string) gpuRecording {
	content, err := os.ReadFile(path)
	check(t, err)
	var lines []struct {
		Name, Cat, Ph string
		TS            float64
		TID           int64
		Args          struct {
			Name    string
			Records []byte
		}
	}
	check(t, json.Unmarshal(content, &lines))
	r, names := gpuRecording{lanes: map[string]map[string]int{}}, map[int64]string{}
	for _, line := range lines {
		switch {
		case line.Name == "thread_name":
			names[line.TID] = line.Args.Name
		case line.Ph == "X":
			lane := names[line.TID]
			if r.lanes[lane] == nil {
				r.lanes[lane] = map[string]int{}
			}
			r.lanes[lane][line.Name]++
		case line.Cat == vocabulary.GPUDomain:
			at := int64(math.Round(line.TS * 1000))
			check(t, vocabulary.UnpackGPU(at, line.Args.Records, func(record *vocabulary.GPURecord) {
				r.records = append(r.records, *record)
			}))
		}
	}
	return r
}

func (r gpuRecording) of(kind vocabulary.GPUKind) []vocabulary.GPURecord {
	return slices.DeleteFunc(slices.Clone(r.records), func(record vocabulary.GPURecord) bool {
		return record.Kind != kind
	})
}

func TestGPURecords(t *testing.T) {
	t.Parallel()
	o := tool{}.profile(t, job{args: cudaProgram(t, "mixed"), env: withFakeCUDA(t, allCallbacks...)})
	o.wantWarnings()
	r := readGPU(t, o.report)
	calls := map[uint32]vocabulary.GPURecord{}
	for _, call := range r.of(vocabulary.GPUCall) {
		calls[call.Correlation] = call
	}
	counts := map[string]int{}
	for _, w := range r.records {
		switch {
		case w.Kind.IsWork():
			counts[fmt.Sprintf("%s(%s) on %d, %d bytes %d:%d>%d, graph %d",
				calls[w.Correlation].Name, w.Name, w.Stream, w.Bytes, w.Direction, w.From, w.To, w.Graph)]++
		case w.Wait == vocabulary.StreamWaitsForEvent:
			counts[fmt.Sprintf("%s on %d", calls[w.Correlation].Name, w.Stream)]++
		case w.Kind == vocabulary.GPUDevice, w.Kind == vocabulary.GPULost:
			counts[w.Name]++
		}
	}
	equal(t, "records", fmt.Sprint(counts), fmt.Sprint(map[string]int{
		"cuLaunchKernel(spin) on 8, 0 bytes 0:0>0, graph 0":       50,
		"cuMemcpyHtoDAsync_v2() on 8, 65536 bytes 1:1>3, graph 0": 50,
		"cuMemsetD8Async() on 8, 4096 bytes 0:0>0, graph 0":       50,
		"cuGraphLaunch() on 9, 0 bytes 0:0>0, graph 2":            50,
		"cuStreamWaitEvent on 9":                                  50,
		"a0a0a0a0-a0a0-a0a0-a0a0-a0a0a0a0a0a0":                    1,
	}))
	equal(t, "the first stream's lane", fmt.Sprint(r.lanes["GPU 0 stream 8"]), "map[memcpy:50 memset:50 spin:50]")
	equal(t, "the second stream's lane", fmt.Sprint(r.lanes["GPU 0 stream 9"]), "map[graph:50]")
	within(t, "C calls in the main goroutine's lane", int64(r.lanes["goroutine 1"]["in C"]), 1, 1000)
}

func TestProgramWithoutCUDALoadsNothing(t *testing.T) {
	t.Parallel()
	o := tool{}.profile(t, job{args: cudaProgram(t, "idle"), env: withFakeCUDA(t)})
	o.wantWarnings()
	o.wantFacts(map[string]int64{"driver": 0, "cupti": 0})
	equal(t, "records", len(readGPU(t, o.report).records), 0)
}

func TestGPUFaultsGetOneLine(t *testing.T) {
	t.Parallel()
	notALibrary := filepath.Join(t.TempDir(), "libcupti.so.13")
	check(t, os.WriteFile(notALibrary, []byte("text"), 0o666))
	fake := "GO_NVTX_GPU=" + filepath.Join(fakeCUDA(t), "libcupti.so.13")
	faults := map[string][]string{
		"another profiler or debugger is using CUPTI": {"FAKE_CUPTI_FAULT=taken"},
		"CUDA_INJECTION64_PATH is set":                {"CUDA_INJECTION64_PATH=/no/such/tool"},
		"is for CUDA 13.0, and does not start with this driver, which is for CUDA 12.4": {
			fake, "FAKE_CUPTI_FAULT=mismatch", "FAKE_CUDA_VERSION=12040",
		},
		"refuses with CUPTI_ERROR_NOT_SUPPORTED": {"FAKE_CUPTI_FAULT=refuse"},
		"has API version 140000":                 {fake, "FAKE_CUPTI_VERSION=140000"},
		"the driver is for CUDA 11.8":            {"FAKE_CUDA_VERSION=11080"},
		"cannot load CUPTI: " + notALibrary:      {"GO_NVTX_GPU=" + notALibrary},
		"has no function cuptiGetVersion":        {"GO_NVTX_GPU=" + filepath.Join(fakeCUDA(t), "libcuda.so.1")},
	}
	for _, want := range slices.Sorted(maps.Keys(faults)) {
		env := withFakeCUDA(t, append(faults[want], neverAttaches)...)
		o := tool{}.profile(t, job{args: cudaProgram(t, "mixed"), env: env})
		o.wantWarnings(want)
		contains(t, fmt.Sprint(readGPU(t, o.report).of(vocabulary.GPUUnavailable)), want)
	}
	o := tool{}.profile(t, job{args: cudaProgram(t, "mixed"), env: withFakeCUDA(t, "GO_NVTX_GPU=off", neverAttaches)})
	o.wantWarnings()
	equal(t, "records when off", len(readGPU(t, o.report).records), 0)
}

// NVIDIA's own library has every function that gonvtx looks for. With no driver, it then declines to start.
func TestRealCUPTILoads(t *testing.T) {
	t.Parallel()
	library := filepath.Join(testenv.CUPTI(t, "12.9"), "lib", "libcupti.so.12")
	env := withFakeCUDA(t, "GO_NVTX_GPU="+library, neverAttaches)
	o := tool{}.profile(t, job{args: cudaProgram(t, "mixed"), env: env})
	o.wantWarnings("is for CUDA 12.6 to 12.9, and does not start with this driver")
}

func TestForkedChildGetsOneLine(t *testing.T) {
	t.Parallel()
	o := tool{}.profile(t, job{args: cudaProgram(t, "fork"), env: withFakeCUDA(t)})
	o.wantWarnings("a forked child uses CUDA")
	o.wantFacts(map[string]int64{"child": 0})
	equal(t, "the parent's kernels", len(readGPU(t, o.report).of(vocabulary.GPUKernel)), 2)
}

func TestExitInCKeepsItsStatus(t *testing.T) {
	t.Parallel()
	job{args: cudaProgram(t, "exit"), env: withFakeCUDA(t, "GO_NVTX_OUTPUT=run.json"), status: 7}.run(t).wantWarnings()
}

func TestManyKernelsAreCheap(t *testing.T) {
	t.Parallel()
	const half = 40_000
	o := tool{}.profile(t, job{args: cudaProgram(t, "flood", fmt.Sprint(half)), env: withFakeCUDA(t)})
	within(t, "allocations", o.fact("allocations"), 0, half/100)
	r := readGPU(t, o.report)
	equal(t, "kernels", len(r.of(vocabulary.GPUKernel)), 2*half)
	within(t, "slices that stand for many", int64(r.lanes["GPU 0 stream 8"]["GPU work"]), 1, half/10)
	info, err := os.Stat(o.report)
	check(t, err)
	within(t, "bytes", info.Size(), 0, 2*half*25+4<<20)
}

// The real CUPTI can crash a program when it is attached again after cuptiFinalize.
func TestCUPTIIsNeverFinalized(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"kernels", "graphs"} {
		dir := t.TempDir()
		env := withFakeCUDA(t, "FAKE_CUPTI_LOG=log", "FAKE_CUDA_START_MS=0")
		o := job{dir: dir, args: cudaProgram(t, "captures", "10", "1", name), env: env}.run(t)
		o.wantWarnings()
		log, _ := os.ReadFile(filepath.Join(dir, "log"))
		equal(t, "CUPTI's life with "+name, string(log), strings.Repeat("subscribe\nunsubscribe\n", 10))
		// CUDA had started, and CUPTI would crash on a whole graph.
		last := readGPU(t, filepath.Join(dir, "last.json"))
		equal(t, "whole graphs with "+name, len(last.of(vocabulary.GPUGraph)), 0)
		within(t, "kernels with "+name, int64(len(last.of(vocabulary.GPUKernel))), 1, math.MaxInt64)
	}
}

// cuptiVersions are the API versions of CUDA 12.0, 12.8, 12.9, 13.0 and 13.2.
var cuptiVersions = []string{"18", "26", "27", "130000", "130200"}

func forEachCUPTI(t *testing.T, versions []string, test func(t *testing.T, dir string, env []string)) {
	t.Parallel()
	for _, version := range versions {
		t.Run(version, func(t *testing.T) {
			test(t, t.TempDir(), withFakeCUDA(t, "FAKE_CUPTI_VERSION="+version))
		})
	}
}

func TestGraphsInLaterCaptures(t *testing.T) {
	forEachCUPTI(t, cuptiVersions, func(t *testing.T, dir string, env []string) {
		job{dir: dir, args: cudaProgram(t, "graphs"), env: env}.run(t).wantWarnings()
		r := readGPU(t, filepath.Join(dir, "2.json"))
		equal(t, "losses", len(r.of(vocabulary.GPULost)), 0)
		launches, nodes := map[uint32]vocabulary.GPURecord{}, map[uint32]int{}
		for _, call := range r.of(vocabulary.GPUCall) {
			if call.Name == "cuGraphLaunch" {
				launches[call.Correlation] = call
			}
		}
		equal(t, "launches", len(launches), 10)
		for _, node := range r.of(vocabulary.GPUKernel) {
			nodes[node.Correlation]++
			atLeast(t, "a node's start", node.Start, launches[node.Correlation].Start)
		}
		for correlation := range launches {
			equal(t, "a launch's nodes", nodes[correlation], 2)
		}
		equal(t, "the stream's lane", fmt.Sprint(r.lanes["GPU 0 stream 8"]), "map[node:10]")
		equal(t, "its second row", fmt.Sprint(r.lanes["GPU 0 stream 8, row 2"]), "map[node:10]")
	})
}

func TestThreadsThatShareABufferLoseNothing(t *testing.T) {
	forEachCUPTI(t, []string{"26", "130000"}, func(t *testing.T, dir string, env []string) {
		env = append(env, "FAKE_CUDA_RUNTIME=1", "GO_NVTX_OUTPUT=run.json")
		job{dir: dir, args: cudaProgram(t, "threads"), env: env}.run(t).wantWarnings()
		r := readGPU(t, filepath.Join(dir, "run.json"))
		equal(t, "kernels", len(r.of(vocabulary.GPUKernel)), 8*100)
		equal(t, "losses", len(r.of(vocabulary.GPULost)), 0)
	})
}

func TestRunningOutOfBuffersIsOnlyALoss(t *testing.T) {
	forEachCUPTI(t, []string{"26", "27"}, func(t *testing.T, dir string, env []string) {
		const half = 100_000 // the records take 64 MiB, and the buffers have 48
		env = append(env, "FAKE_CUPTI_FAULT=hoard", "GO_NVTX_OUTPUT=run.json")
		job{dir: dir, args: cudaProgram(t, "flood", fmt.Sprint(half)), env: env}.run(t).wantWarnings()
		r := readGPU(t, filepath.Join(dir, "run.json"))
		var lost int
		for _, loss := range r.of(vocabulary.GPULost) {
			lost += int(loss.Count)
		}
		above(t, "lost records", lost, 0)
		// A launch has two records, and so has the wait after every hundred. One more is of an allocation.
		equal(t, "records, lost or not", lost+len(r.of(vocabulary.GPUKernel))+
			len(r.of(vocabulary.GPUCall))+len(r.of(vocabulary.GPUWait)), 2*(2*half+2*half/100)+1)
	})
}

func TestStopOutlivesAStuckCUPTI(t *testing.T) {
	t.Parallel()
	env := withFakeCUDA(t, "FAKE_CUPTI_FAULT=hang", "FAKE_CUDA_START_MS=0")
	o := job{args: cudaProgram(t, "captures", "10", "1", "kernels"), env: env, status: 1}.run(t)
	contains(t, o.stderr, "gave up waiting for CUPTI")
}
