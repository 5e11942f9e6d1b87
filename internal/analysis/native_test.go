package analysis

import (
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/modeltest"
)

// In these tests, the launcher spends the gap in one call to C on the thread caller.
const caller, worker, otherWorker = 7, 20, 21

func callC(r *modeltest.Run) {
	r.CallC(1, 1000, 1988, "main.next", "main.main")
	r.CCalls[0].TID = caller
}

// sampleC adds that many tenths of the gap, from the tenth first on. A thread that runs has a sample for each.
func sampleC(r *modeltest.Run, tid uint32, first, tenths int64, waitsIn string, stack model.StackID) {
	from := 1000 + 98*first
	if waitsIn != "" {
		wait := span(from, from+98*tenths)
		r.NativeSamples = append(r.NativeSamples, model.NativeSample{Span: wait, Weight: wait.Len(), TID: tid, Stack: stack, WaitsIn: r.Name(waitsIn)})
		return
	}
	for i := range tenths {
		at := from + 98*i + 1
		r.NativeSamples = append(r.NativeSamples, model.NativeSample{Span: span(at, at), Weight: 98e3, TID: tid, Stack: stack})
	}
}

func waitsBehindALock(r *modeltest.Run) {
	callC(r)
	sampleC(r, caller, 0, 7, "futex", r.CStack("libd.so", "libc.so.6:pthread_mutex_lock", "open_session"))
	sampleC(r, caller, 7, 3, "read", r.CStack("libd.so", "libc.so.6:read", "open_session"))
}

func TestVerdictSaysWhatCDid(t *testing.T) {
	waitsForWorkers := func(library string) func(*modeltest.Run) {
		return func(r *modeltest.Run) {
			callC(r)
			sampleC(r, caller, 0, 10, "futex", r.CStack("libd.so", "libc.so.6:pthread_cond_wait", "await"))
			sampleC(r, worker, 0, 10, "", r.CStack(library, "multiply"))
			sampleC(r, otherWorker, 0, 10, "", r.CStack(library, "multiply"))
		}
	}
	checkWordings(t, func(f *Findings) string { return f.Verdict.String() + strings.Join(f.Verdict.Notes, " ") }, map[string]wording{
		"one function runs": {func(r *modeltest.Run) {
			callC(r)
			sampleC(r, caller, 0, 8, "", r.CStack("libd.so", "libd.so+0x40", "match", "sample"))
			sampleC(r, caller, 8, 2, "", r.CStack("libd.so", "softmax", "sample"))
			sampleC(r, worker, 0, 10, "", r.CStack("libd.so", "unrelated"))
		}, "main.next (code.go:9) was running C code, mostly in match (libd.so).", "unrelated"},
		"two functions run": {func(r *modeltest.Run) {
			callC(r)
			sampleC(r, caller, 0, 6, "", r.CStack("libd.so", "match", "sample"))
			sampleC(r, caller, 6, 4, "", r.CStack("libd.so", "softmax", "sample"))
		}, "in sample (libd.so), which calls match (60%) and softmax (40%).", ""},
		"it waits": {waitsBehindALock,
			"was in C code, in open_session (libd.so), waiting for a lock (70%) and waiting in read (30%).", "running"},
		"the library's threads run": {waitsForWorkers("libd.so"),
			"was waiting for threads of C's that were running, in multiply (libd.so).", "futex"},
		"another library's threads run": {waitsForWorkers("libother.so"), "in await (libd.so), waiting in futex.", "multiply"},
		"there are no stacks": {func(r *modeltest.Run) {
			callC(r)
			sampleC(r, caller, 0, 10, "", 0)
			r.NativeLimit = "a reason"
		}, "was running C code.", ", in "},
		"less is recorded": {func(r *modeltest.Run) { callC(r); r.NativeLimit = "a reason" }, "of what C code did: a reason.", ""},
		"too little is sampled": {func(r *modeltest.Run) {
			callC(r)
			sampleC(r, caller, 0, 1, "", r.CStack("libd.so", "match"))
		}, "was waiting for C code other than CUDA", "match"},
	})
}
