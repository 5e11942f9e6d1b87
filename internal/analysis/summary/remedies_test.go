package summary

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/modeltest"
)

// wantFirst checks the kind and the words of the first advice, and that all advice is whole and honest.
func wantFirst(t *testing.T, f *Findings, kind string, says ...string) {
	t.Helper()
	if len(f.Advice) == 0 || f.Advice[0].Kind != kind {
		t.Fatalf("got the advice %v, want %s first", f.Advice, kind)
	}
	for _, want := range says {
		if got := f.Verdict + " " + f.Advice[0].String(); !strings.Contains(got, want) {
			t.Errorf("got %s\nwant %q in it", got, want)
		}
	}
	for _, a := range f.Advice {
		if regexp.MustCompile(`\{\w+\}`).MatchString(a.String()) || a.Saves <= 0 || a.Saves > f.RunSpan().Len() {
			t.Errorf("got %q with %d ns at stake, want all its facts, and a part of the run", a, a.Saves)
		}
	}
}

func hasKind(f *Findings, kind string) bool {
	return slices.ContainsFunc(f.Advice, func(a Advice) bool { return a.Kind == kind })
}

// TestRemediesOfRecordings reads recordings of small programs, each with one fault.
func TestRemediesOfRecordings(t *testing.T) {
	for name, c := range map[string]struct {
		first, also string
		says        []string
	}{
		"pixel-calls":   {"c_calls", "", []string{"called by main.toTensor", "16,384 C calls for each launch"}},
		"pixel-garbage": {"garbage", "gogc", []string{"In main.toTensor (main.go:24), use the image's Pix slice"}},
		"pointer-check": {"pointer_check", "", []string{"In main.bind (main.go:27)"}},
		"pool-miss":     {"pool_miss", "garbage", []string{"main.newStaging"}},
		"pointer-cache": {"garbage", "pointers", []string{"main.prepare (main.go:31) allocates"}},
		"held-pause":    {"long_copy", "", []string{"In main.copyPiece (main.go:24)"}},
		"late-return":   {"cpus", "", []string{"of their time to the Go runtime", "called by main.compress"}},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := load.File(t.Context(), "testdata/"+name+".json.gz", load.Options{})
			if err != nil {
				t.Fatal(err)
			}
			defer r.Store.Close()
			f := Analyze(r, Options{MinGap: DefaultMinGap})
			wantFirst(t, f, c.first, c.says...)
			if !hasKind(f, cmp.Or(c.also, c.first)) {
				t.Errorf("got %v, want %s too", f.Advice, c.also)
			}
			if name == "pointer-cache" && !strings.Contains(fmt.Sprint(f.Advice), "what main.fill (main.go:26) keeps alive") {
				t.Errorf("got %v, want the pointers to be main.fill's", f.Advice)
			}
		})
	}
}

const (
	loopSteps  = 100
	loopPeriod = 100 // between two CPU samples
)

// loop is a run on 8 CPUs in which goroutine 1 launches kernels of one length,
// with gaps of another. each is called with the start of a gap, and the time of the launch that ends it.
func loop(kernel, gap int64, each func(r *modeltest.Run, from, to int64)) *modeltest.Run {
	r := modeltest.OneGap()
	r.Work, r.Calls, r.Cycles, r.Moves = nil, nil, nil, nil
	r.Settings = []model.Settings{{GCPercent: 100, CPUs: 8, MaxProcs: 8, SamplePeriod: loopPeriod * 1000}}
	at := int64(100)
	for i := range uint32(loopSteps) {
		r.Moves = append(r.Moves, model.Move{At: (at - 1) * 1000, Goroutine: 1, TID: 7, Repeated: i > 0})
		r.Calls = append(r.Calls, model.Call{Span: span(at-1, at), Correlation: i + 1, TID: 7})
		r.Work = append(r.Work, model.Work{Span: span(at, at+kernel), Correlation: i + 1})
		if i < loopSteps-1 {
			each(r, at+kernel, at+kernel+gap-1)
		}
		at += kernel + gap
	}
	r.Decoded[0].Span, r.Decoded[0].MaxProcs = span(0, at), 8
	return r
}

func runs(r *modeltest.Run, goroutine uint64, from, to int64, functions ...string) {
	stack := r.Stack(functions...)
	for at := from + loopPeriod/2; at < to; at += loopPeriod {
		r.Samples = append(r.Samples, model.Sample{At: at * 1000, Goroutine: goroutine, Stack: stack})
	}
}

func running(functions ...string) func(*modeltest.Run, int64, int64) {
	return func(r *modeltest.Run, from, to int64) { runs(r, 1, from, to, functions...) }
}

func waiting(reason string, functions ...string) func(*modeltest.Run, int64, int64) {
	return func(r *modeltest.Run, from, to int64) {
		l := r.Lose(1, model.Blocked, from, to, functions...)
		l.Reason, l.IsTimer = r.Name(reason), reason == "sleep" || reason == "select"
	}
}

func analyzed(r *modeltest.Run) *Findings { return Analyze(r.Model(), Options{MinGap: DefaultMinGap}) }

func TestMechanisms(t *testing.T) {
	for _, c := range []struct {
		kind  string
		stack []string
	}{
		{"slice_growth", []string{"runtime.memmove", "runtime.growslice"}},
		{"map_growth", []string{"internal/runtime/maps.(*table).rehash", "runtime.mapassign"}},
		{"stack_growth", []string{"runtime.copystack", "runtime.newstack"}},
		{"conversion", []string{"runtime.mallocgc", "runtime.slicebytetostring"}},
		{"garbage", []string{"runtime.memclrNoHeapPointers", "runtime.mallocgc", "runtime.makeslice"}},
		{"garbage", []string{"runtime.newobject", "compress/flate.NewWriter", "compress/gzip.(*Writer).Write"}},
		{"io", []string{"syscall.read", "os.(*File).Read"}},
		{"logging", []string{"syscall.write", "os.(*File).Write", "log.(*Logger).output", "log.Printf"}},
		{"setup", []string{"regexp.compile", "regexp.MustCompile"}},
		{"setup", []string{"runtime.makeslice", "bufio.NewReaderSize"}},
		{"setup", []string{"text/template/parse.Parse", "text/template.(*Template).Parse"}},
		{"setup", []string{"crypto/tls.(*Conn).clientHandshake", "crypto/tls.Dial"}},
		{"setup", []string{"syscall.read", "time.LoadLocation"}},
		{"overlap", []string{"example.NewFromString"}},
		// A name that only begins like a constructor's is none.
		{"overlap", []string{"math.Newton"}},
		// The program cannot change how a library grows its slices.
		{"overlap", []string{"runtime.memmove", "runtime.growslice", "compress/flate.(*Writer).Write"}},
	} {
		t.Run(c.kind, func(t *testing.T) {
			r := loop(1000, 1000, running(append(c.stack, "main.prepare", "main.main")...))
			for _, stack := range r.Stacks {
				if strings.HasPrefix(stack[0].Function, "internal/") {
					stack[0].Origin = stack[1].Origin
				}
			}
			wantFirst(t, analyzed(r), c.kind, "main.prepare (code.go:12)")
		})
	}
}

func TestEncoderIsNotBlamedForItsDestination(t *testing.T) {
	f := analyzed(loop(1000, 1000, running("compress/flate.(*compressor).deflate", "compress/flate.(*Writer).Write",
		"compress/gzip.(*Writer).Write", "encoding/binary.Write", "main.save", "main.main")))
	if !strings.Contains(f.Verdict, "in gzip.(*Writer).Write") {
		t.Errorf("got %s, want the compressor in it", f.Verdict)
	}
	if hasKind(f, "reflection") || !strings.Contains(fmt.Sprint(f.Advice), "Compress less in main.save") {
		t.Errorf("got %v, want advice on the compression, and none on binary.Write", f.Advice)
	}
}

func TestWorkersInLineForALock(t *testing.T) {
	workers := func(locksIn string) *Findings {
		return analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
			l := r.Lose(1, model.Blocked, from, to, "main.main")
			l.Reason, l.Waker, l.WakerStack = r.Name("chan receive"), 2, r.Stack("main.produce")
			if len(r.Births) == 0 {
				r.Births = []model.Birth{{Goroutine: 2, Creator: 1, StartStack: r.Stack("main.produce")}}
			}
			runs(r, 2, from-1000, to, "main.split", "main.encode", "main.produce")
			for _, other := range []uint64{3, 4} {
				r.Lose(other, model.Blocked, from-1000, to, "sync.(*Mutex).Lock", locksIn, "main.produce")
			}
		}))
	}
	f := workers("main.encode")
	wantFirst(t, f, "lock", "the slow work of main.encode", "only one at a time ran main.split")
	if hasKind(f, "parallelize") {
		t.Errorf("got %v, want no more goroutines", f.Advice)
	}
	wantFirst(t, workers("main.elsewhere"), "parallelize", "Run main.split")
}

// waitFor has the launcher wait on a channel for a goroutine, one of several that run main.produce.
func waitFor(r *modeltest.Run, goroutine uint64, from, to int64) {
	l := r.Lose(1, model.Blocked, from, to, "main.main")
	l.Reason, l.Waker, l.WakerStack = r.Name("chan receive"), goroutine, r.Stack("main.produce")
	for g := uint64(2 + len(r.Births)); g < 10; g++ {
		r.Births = append(r.Births, model.Birth{Goroutine: g, Creator: 1, StartStack: r.Stack("main.produce")})
	}
}

func TestWorkersThatTakeTurns(t *testing.T) {
	var step uint64
	f := analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
		step++
		busy := 2 + step%4
		waitFor(r, busy, from, to)
		runs(r, busy, from, to, "main.decode", "main.produce")
		for other := uint64(2); other < 6; other++ {
			if other != busy {
				r.Lose(other, model.Blocked, from, to, "runtime.chanrecv1", "main.acquire", "main.produce")
			}
		}
	}))
	wantFirst(t, f, "idle_workers", "that run main.decode", "about 4 such goroutines", "mostly wait in main.acquire")
	if strings.Contains(fmt.Sprint(f.Advice), "or more goroutines") {
		t.Errorf("got %v, want no more goroutines", f.Advice)
	}
}

func TestLoadingKernelsAgainAndAgain(t *testing.T) {
	f := analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
		r.Calls = append(r.Calls, model.Call{Span: span(from+1, to-1), TID: 7, Name: r.Name("cuLibraryLoadData")})
		r.CallC(1, from, to, "main.load", "main.main")
	}))
	wantFirst(t, f, "setup", "Load the GPU code of main.load", "cuLibraryLoadData")
}

func TestConstructorIsTheCallee(t *testing.T) {
	f := analyzed(loop(1000, 1000, running("example.(*FFT).Reset", "example.NewFFT", "main.spectrum", "main.main")))
	wantFirst(t, f, "setup", "running Go code in example.NewFFT", "call example.NewFFT once")
}

func TestWakingUpIsNoLackOfCPUs(t *testing.T) {
	f := analyzed(loop(1000, 1000, func(r *modeltest.Run, from, to int64) {
		runs(r, 1, from, from+500, "main.decode", "main.main")
		r.Lose(1, model.Runnable, from+500, to, "main.main")
	}))
	if hasKind(f, "cpus") {
		t.Errorf("got %v, want no advice on CPUs while 7 of 8 are free", f.Advice)
	}
}

func TestChainThroughOneHelper(t *testing.T) {
	r := modeltest.OneGap()
	sends := func(caller string) Step {
		return Step{At: Locate(r.Stacks[r.Stack("main.send", caller, "main.main")]), Means: ByChannel}
	}
	s := Site{Via: []Step{sends("main.render"), sends("main.blend")}, SiteKey: SiteKey{Goroutine: "main.publish"}}
	const want = "main.send (code.go:9, called by main.render) waits on a channel for " +
		"main.send (code.go:9, called by main.blend), which waits on a channel for main.publish."
	if got := s.ChainText(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHandOffs(t *testing.T) {
	receive := func(wakeUps uint32) *Findings {
		return analyzed(loop(1000, 1000, func(r *modeltest.Run, from, to int64) {
			runs(r, 1, from, to, "runtime.chanrecv", "runtime.chanrecv1", "main.gather", "main.main")
			r.Lose(2, model.Runnable, from, to, "main.produce").Count = wakeUps
		}))
	}
	wantFirst(t, receive(1000), "hand_offs", "In main.gather", "990 times for each launch")
	if f := receive(3); hasKind(f, "hand_offs") {
		t.Errorf("got %v, want no advice on a few wake-ups", f.Advice)
	}
}

func TestShapeOfTheLoop(t *testing.T) {
	decodes := running("main.decode", "main.main")
	t.Run("taking turns", func(t *testing.T) {
		wantFirst(t, analyzed(loop(2000, 1000, decodes)), "overlap",
			"Run main.decode (code.go:11) on another goroutine")
	})
	t.Run("far slower than the GPU", func(t *testing.T) {
		wantFirst(t, analyzed(loop(1000, 4800, decodes)), "overlap", "on 5 or more goroutines")
	})
	t.Run("saving results", func(t *testing.T) {
		saves := running("encoding/json.(*Encoder).Encode", "main.save", "main.main")
		wantFirst(t, analyzed(loop(2000, 1000, saves)), "overlap", "Hand the output of main.save")
	})
	t.Run("saving takes far longer than the GPU", func(t *testing.T) {
		saves := running("encoding/json.(*Encoder).Encode", "main.save", "main.main")
		wantFirst(t, analyzed(loop(1000, 2900, saves)), "overlap", "Hand the output of main.save", "3 or more such")
	})
	t.Run("two functions on one goroutine", func(t *testing.T) {
		for caller, isNamed := range map[string]bool{"main.loop": true, "main.decode": false} {
			f := analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
				runs(r, 1, from, from+2000, "main.decode", "main.main")
				runs(r, 1, from+2000, to, "main.scale", caller, "main.main")
			}))
			if got := f.Advice[0].Text; strings.Contains(got, "Do the same for main.scale") != isNamed {
				t.Errorf("got %q for a function that %s calls", got, caller)
			}
		}
	})
	t.Run("a helper deep under the loop", func(t *testing.T) {
		f := analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
			runs(r, 1, from, to, "main.invert", "main.divide", "main.column", "main.prove", "main.main")
			r.CallC(1, to, to+1, "main.launch", "main.prove", "main.main")
		}))
		wantFirst(t, f, "overlap", "Run main.column (code.go:11), which calls main.invert (code.go:11), on")
	})
	t.Run("a batch waits for its slowest goroutine", func(t *testing.T) {
		next := uint64(2)
		f := analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
			for range 8 {
				next++
				r.Lose(next, model.Runnable, from, from+5, "main.step")
			}
			r.Births = append(r.Births,
				model.Birth{At: from * 1000, Goroutine: next, Creator: 1, StartStack: r.Stack("main.step")})
			l := r.Lose(1, model.Blocked, from, to, "sync.(*WaitGroup).Wait", "main.main")
			l.Reason, l.Waker, l.WakerStack = r.Name("sync"), next, r.Stack("main.step")
			runs(r, next, from, to, "main.reset", "main.step")
		}))
		wantFirst(t, f, "idle_workers", "the work of main.reset", "starts 8 such goroutines or more")
	})
	t.Run("a server's handlers run at once already", func(t *testing.T) {
		f := analyzed(loop(1000, 3000, running("main.handle", "net/http.(*conn).serve")))
		wantFirst(t, f, "running", "Make main.handle (code.go:11) do less")
	})
	t.Run("no more goroutines than CPUs", func(t *testing.T) {
		wantFirst(t, analyzed(loop(100, 4800, decodes)), "overlap", "on 8 or more goroutines")
	})
	t.Run("work that is shared out already", func(t *testing.T) {
		f := analyzed(loop(100, 3000, func(r *modeltest.Run, from, to int64) {
			for goroutine := range uint64(6) {
				runs(r, 1+goroutine, from, to, "slices.Sort", "main.rank", "main.main")
			}
		}))
		wantFirst(t, f, "running", "Sort less in main.rank")
		if strings.Contains(fmt.Sprint(f.Advice), "or more goroutines") {
			t.Errorf("got %v, want no more goroutines", f.Advice)
		}
	})
	t.Run("no CPU to spare", func(t *testing.T) {
		r := loop(1000, 4800, decodes)
		r.Settings[0].CPUs = 1
		wantFirst(t, analyzed(r), "running", "Make main.decode (code.go:11) do less")
	})
	t.Run("a producer that never rests", func(t *testing.T) {
		f := analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
			runs(r, 1, from, from+1600, "main.pack", "main.main")
			l := r.Lose(1, model.Blocked, from+1600, to, "main.main")
			l.Reason, l.Waker, l.WakerStack = r.Name("chan receive"), 2, r.Stack("main.produce")
			if len(r.Births) == 0 {
				r.Births = []model.Birth{{Goroutine: 2, Creator: 1, StartStack: r.Stack("main.produce")}}
			}
			runs(r, 2, from-1000, to, "main.decode", "main.produce")
		}))
		// The launcher's own code takes longer, but speeding it up would only make it wait longer.
		wantFirst(t, f, "parallelize", "Run main.decode (code.go:11) on 4 or more goroutines")
	})
}

func TestWaits(t *testing.T) {
	for name, c := range map[string]struct {
		gap        int64
		each       func(*modeltest.Run, int64, int64)
		kind, says string
	}{
		"a short sleep": {1100, waiting("sleep", "time.Sleep", "main.backOff"), "timer",
			"shorter sleep last about 1 ms"},
		"a long sleep": {9001, waiting("sleep", "time.Sleep", "main.poll"), "timer",
			"slept 99 times, for 9.00 ms each"},
		"a deadline": {5001, waiting("select", "runtime.selectgo", "main.collect"), "timer", "a batch to fill"},
		"a read":     {3000, waiting("syscall", "os.ReadFile", "main.load"), "io", "Fetch the data of main.load"},
		"a write": {3000, waiting("syscall", "os.(*File).Write", "main.save"), "io",
			"Hand the output of main.save"},
		"a commit": {3000, waiting("syscall", "os.(*File).Sync", "main.save"), "io",
			"Sync to the disk less often in main.save"},
		"a rate limit": {3000, waiting("select", "golang.org/x/time/rate.(*Limiter).Wait", "main.fetch"), "timer",
			"the limiter in main.fetch"},
		"no requests": {
			50_000, waiting("network", "net.(*conn).Read", "net/http.(*conn).readRequest"), "no_demand",
			"It was not stalled",
		},
		"a lock": {3000, func(r *modeltest.Run, from, to int64) {
			l := r.Lose(1, model.Blocked, from, to, "sync.(*Mutex).Lock", "main.main")
			l.Reason, l.Waker, l.WakerStack = r.Name("sync"), 2, r.Stack("sync.(*Mutex).Unlock", "main.reload")
			if len(r.Births) == 0 {
				r.Births = []model.Birth{{Goroutine: 2, Creator: 1, StartStack: r.Stack("main.reload")}}
			}
			runs(r, 2, from, to, "main.reload")
		}, "lock", "Do the slow work of main.reload (code.go:11) before taking the lock"},
	} {
		t.Run(name, func(t *testing.T) { wantFirst(t, analyzed(loop(1000, c.gap, c.each)), c.kind, c.says) })
	}
}

func TestWhoTookTheCPU(t *testing.T) {
	for kind, cpus := range map[string]int64{"c_threads": 4, "crowded": 1} {
		r := loop(1000, 1000, running("main.decode", "main.main"))
		all := r.Decoded[0].Span
		r.Throttles = []model.Throttle{{Span: all, Off: all.Len() * 4 / 5, On: all.Len() / 5,
			CThreads: cpus * all.Len(), TID: 7}}
		wantFirst(t, analyzed(r), kind, "main.decode (code.go:11) off the CPU")
	}
}

func TestPageFaults(t *testing.T) {
	r := loop(1000, 1000, running("main.gather", "main.main"))
	all := r.Decoded[0].Span
	r.Pagings = []model.Paging{{Span: all, Running: all.Len(), Faulting: all.Len() * 9 / 10, MinorFaults: 20_000,
		TID: 7}}
	wantFirst(t, analyzed(r), "page_faults", "main.gather (code.go:11)", "20,000 page faults")
}

func TestCopiesThatFillTheGPU(t *testing.T) {
	for kind, isPageable := range map[string]bool{"pinned": true, "copies": false} {
		r := loop(1000, 10, func(*modeltest.Run, int64, int64) {})
		for i := range 80 {
			w := &r.Work[i]
			w.Kind, w.Bytes, w.IsPageable = model.Copy, mib, isPageable
		}
		wantFirst(t, analyzed(r), kind, "Copies, and not kernels, take 80.0%", "copied 80.0 MiB")
	}
}

func TestManySmallCopies(t *testing.T) {
	r := loop(2, 8, func(*modeltest.Run, int64, int64) {})
	for i := range 90 {
		w := &r.Work[i]
		w.Kind, w.Bytes, w.IsPageable = model.Copy, 256, true
	}
	f := analyzed(r)
	wantFirst(t, f, "copies", "copy that in one call", "90 copies of about 256 B")
	if hasKind(f, "launches") {
		t.Errorf("got %v, want no advice on kernels", f.Advice)
	}
}

func TestSmallHeapGetsGOGCFirst(t *testing.T) {
	r := loop(1000, 1000, func(r *modeltest.Run, from, to int64) {
		r.Lose(1, model.Assist, from, to, "main.handle")
		r.Cycles = append(r.Cycles, model.Cycle{
			Span: span(from, to), Exact: true, HeapBefore: 4 * mib, Live: mib, Goal: 4 * mib, NextGoal: 4 * mib,
		})
	})
	for _, function := range []string{"main.parse", "main.reply", "main.log"} {
		r.AllocSites = append(r.AllocSites,
			model.AllocSite{At: 1, Bytes: 100 * mib, Count: 1 << 20, Stack: r.Stack(function)})
	}
	f := analyzed(r)
	wantFirst(t, f, "gogc", "Set GOGC=1600")
	if got := f.Advice[0]; got.Env["GOGC"] != "1600" || got.Saves != f.Totals.GC() {
		t.Errorf("got %v and %d ns at stake, want GOGC=1600 and the GC's %d", got.Env, got.Saves, f.Totals.GC())
	}
}

func TestOneLateFreeIsNoHabit(t *testing.T) {
	r := loop(1000, 1000, running("main.decode", "main.main"))
	r.Calls = append(r.Calls, model.Call{Span: span(500, 505), TID: 9, Class: model.FreeCall})
	r.Moves = append(r.Moves, model.Move{At: 499e3, Goroutine: 5, TID: 9,
		Stack: r.Stack("main.free", "runtime.runFinalizers")})
	r.CallC(5, 499, 506, "main.free", "runtime.runFinalizers")
	f := analyzed(r)
	if f.Memory.ByFinalizers != 1 || hasKind(f, "device_memory") {
		t.Errorf("got %d frees by finalizers and %v, want one, and no advice on it", f.Memory.ByFinalizers, f.Advice)
	}
}

func TestManualHasEveryKind(t *testing.T) {
	page, err := os.ReadFile("../../../docs/remedies.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range remedies {
		if !regexp.MustCompile("(?m)^### .*`" + r.kind + "`").Match(page) {
			t.Errorf("docs/remedies.md has no section on %s", r.kind)
		}
	}
}

// thrashing is a loop under a memory limit that binds, after a start-up that made more garbage than the loop.
func thrashing() *modeltest.Run {
	r := loop(1000, 1000, func(r *modeltest.Run, from, to int64) {
		r.Lose(1, model.Assist, from, from+450, "main.featurize", "main.main")
		runs(r, 1, from+450, to, "main.featurize", "main.main")
		r.Cycles = append(r.Cycles, model.Cycle{
			Span: span(from, to), Exact: true, Live: 100 * mib, Goal: 100 * mib, NextGoal: 100 * mib,
		})
	})
	r.Settings[0].MemoryLimit = 64 * mib
	load := r.Stack("runtime.growslice", "main.load", "main.main")
	r.Samples = slices.Insert(r.Samples, 0, model.Sample{At: 1, Goroutine: 1, Stack: load})
	r.AllocSites = []model.AllocSite{
		{At: 50e6, Bytes: 500 * mib, Count: 1 << 20, Stack: load},
		{At: 50e6, Bytes: 100 * mib, Count: 1 << 20, Stack: r.Stack("main.featurize", "main.main")},
	}
	return r
}

func TestLimitThatBindsComesBeforeAPipeline(t *testing.T) {
	wantFirst(t, analyzed(thrashing()), "memory_limit", "64.0 MiB leaves too little room for the 100 MiB")
}

func TestStartUpIsNotTheLoopsGarbage(t *testing.T) {
	got := fmt.Sprint(analyzed(thrashing()).Advice)
	if strings.Contains(got, "main.load") || !strings.Contains(got, "100% of the garbage") {
		t.Errorf("got %s, want all the garbage to be main.featurize's", got)
	}
}

func TestComparisonsCountAsSorting(t *testing.T) {
	f := analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
		runs(r, 1, from, from+1000, "slices.SortFunc", "main.rank", "main.main")
		runs(r, 1, from+1000, to, "main.byScore", "slices.SortFunc", "main.rank", "main.main")
	}))
	wantFirst(t, f, "running", "Sort less in main.rank", "It spent 297 ms sorting")
}

func TestCalleeWithAPartOfTheTime(t *testing.T) {
	f := analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
		runs(r, 1, from, from+2000, "example.Resize", "main.prepare", "main.main")
		runs(r, 1, from+2000, to, "main.prepare", "main.main")
	}))
	wantFirst(t, f, "overlap", "was running Go code, mostly in example.Resize")
}
