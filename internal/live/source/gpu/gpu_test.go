package gpu

import (
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/gonvtx/gonvtx/internal/event"
)

func TestShortNames(t *testing.T) {
	for symbol, want := range map[string]string{
		"spin":                   "spin",
		"_Z4workPfi":             "work",
		"_Z3add6float4":          "add",
		"_ZL6hiddenv":            "hidden",
		"_ZN4demoL6hiddenEv":     "hidden",
		"_Z6reduceILi128EfEvPT0": "reduce",
		"_ZN2at6native18elementwise_kernelILi4ENS0_11FillFunctorIfEEEEviT0_": "elementwise_kernel",
		"_ZN43_GLOBAL__N__0a1b2c3d_10_softmax_cu_0a1b2c3d7softmaxEPf":        "softmax",
		"_ZN4demo6taggedB5cxx11Ev":                                           "tagged",
		"_Z":                                                                 "_Z",
		"_Z99short":                                                          "_Z99short",
		"_ZN99999999999999999999aE":                                          "_ZN99999999999999999999aE",
	} {
		if got := shortName(symbol); got != want {
			t.Errorf("got %q for %s, want %q", got, symbol, want)
		}
	}
}

func TestCopiesAreFoundInOrder(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("CUPTI is loaded only on Linux")
	}
	root, _ := filepath.EvalSymlinks(t.TempDir())
	want := []string{
		"odd [folder]/libcupti.so.12",
		"toolkit/extras/CUPTI/lib64/libcupti.so.12",
		"venv/lib/python3.12/site-packages/nvidia/cuda_cupti/lib/libcupti.so.12",
		"conda/targets/x86_64-linux/lib/libcupti.so.12.9.79",
	}
	unwanted := []string{"toolkit/lib64/libcupti.so.11.8", "toolkit/lib64/libcupti.so.13", "here/libcupti.so.12"}
	for _, file := range slices.Concat(want, unwanted) {
		os.MkdirAll(filepath.Join(root, filepath.Dir(file)), 0o777)
		os.WriteFile(filepath.Join(root, file), nil, 0o666)
	}
	os.Symlink("libcupti.so.12.9.79", filepath.Join(root, "conda/targets/x86_64-linux/lib/libcupti.so.12"))
	t.Chdir(root)
	t.Setenv("LD_LIBRARY_PATH", "here::"+filepath.Join(root, "odd [folder]"))
	t.Setenv("CUDA_HOME", filepath.Join(root, "toolkit"))
	t.Setenv("VIRTUAL_ENV", filepath.Join(root, "venv"))
	t.Setenv("PATH", filepath.Join(root, "conda/bin"))
	var got []string
	for path := range Copies(12) {
		if relative, _ := filepath.Rel(root, path); filepath.IsLocal(relative) {
			got = append(got, relative)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

type written []event.GPURecord

func (w *written) Write(r *event.GPURecord) { *w = append(*w, *r) }
func (w *written) Flush()                   {}

func TestLedger(t *testing.T) {
	var got written
	l := ledger{out: &got, seenTo: 10}
	work := func(stream uint64, start, end int64) *event.GPURecord {
		return &event.GPURecord{Stream: stream, Start: start, End: end}
	}
	l.advance(100)
	l.dropped.add(120, 200, 7)
	l.advance(300)                 // an open loss holds the account back
	l.work(work(1, 210, 220), 150) // it was launched while records were being dropped
	l.work(work(1, 400, 410), 201)
	l.advance(500)
	l.work(work(2, 600, 700), 550)
	l.leftUnfinished(work(2, 0, 0), 560) // it waits behind its stream's last work
	l.leftUnfinished(work(3, 0, 0), 800)
	l.finish(900)
	want := written{
		{Kind: event.GPUSeen, Start: 10, End: 100},
		{Kind: event.GPUSeen, Start: 100, End: 120},
		{Kind: event.GPULost, Start: 120, End: 400, Count: 7, Name: event.GPULostDropped},
		{Kind: event.GPUSeen, Start: 120, End: 500},
		{Kind: event.GPULost, Start: 700, End: 900, Count: 2, Name: event.GPULostUnfinished},
		{Kind: event.GPUSeen, Start: 500, End: 900},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestAuditCountsALaunchOnce(t *testing.T) {
	a := audit{until: 1}
	launch := func(correlation uint32) { a.noteCall(launchesKernel, &event.GPURecord{Correlation: correlation}) }
	const first = 1<<32 - 100_000 // so that they wrap around
	for range 2 {                 // the second records come late, the earliest after they are forgotten
		for i := range uint32(200_000) {
			launch(first + i)
		}
	}
	if a.launches != 200_000 {
		t.Errorf("got %d launches, want 200000", a.launches)
	}
}

func TestGraphJoiner(t *testing.T) {
	// Each launch is the correlation of its work, and its own. An earlier capture reached 100.
	for name, c := range map[string]struct {
		launches [2][2]uint32
		isRight  bool
	}{
		"right":               {[2][2]uint32{{102, 102}, {103, 103}}, true},
		"none":                {[2][2]uint32{{0, 0}, {0, 0}}, false},
		"stale":               {[2][2]uint32{{7, 7}, {7, 7}}, false},
		"only work is stale":  {[2][2]uint32{{7, 102}, {7, 103}}, false},
		"of the earlier call": {[2][2]uint32{{101, 101}, {101, 101}}, false},
	} {
		j := graphJoiner{newest: 100}
		j.beginCapture()
		j.noteCall(launchesNothing, &event.GPURecord{Correlation: 101})
		seen := map[uint32]bool{0: true, 101: true}
		for _, given := range c.launches {
			first, second := event.GPURecord{Graph: 1, Correlation: given[0]}, event.GPURecord{Graph: 1, Correlation: given[0]}
			call := event.GPURecord{Correlation: given[1]}
			j.noteWork(&first)
			j.noteWork(&second)
			j.noteCall(roleOf("cudaGraphLaunch_v10000"), &call)
			got := call.Correlation
			if first.Correlation != got || second.Correlation != got || seen[got] || c.isRight != (got == given[1]) {
				t.Errorf("%s: got work of %d and %d for launch %d, want one correlation of their own",
					name, first.Correlation, second.Correlation, got)
			}
			seen[got] = true
		}
	}
}

func TestAudit(t *testing.T) {
	a := audit{from: 10, until: 20}
	for id := range uint32(100) {
		a.noteCall(roleOf("cudaLaunchKernel_v7000"), &event.GPURecord{Start: 10, End: 11, Correlation: 1 + id})
		a.noteCall(roleOf("cuLaunchKernel"), &event.GPURecord{Start: 10, End: 11, Correlation: 1 + id})
		a.noteCall(roleOf("cuLaunchHostFunc"), &event.GPURecord{Start: 10, End: 11, Correlation: 1000 + id})
		a.noteCall(launchesKernel, &event.GPURecord{Start: 21, End: 22, Correlation: 3000 + id})
		a.noteKernel(&event.GPURecord{Graph: uint64(id % 2)})
	}
	if got := a.missing(); got != 50 {
		t.Errorf("got %d kernels missing, want 50", got)
	}
	a.noteCall(roleOf("cuStreamBeginCapture_v2"), &event.GPURecord{Start: 10, End: 11, Correlation: 2000})
	if got := a.missing(); got != 0 {
		t.Errorf("got %d kernels missing while a stream was captured, want none", got)
	}
}
