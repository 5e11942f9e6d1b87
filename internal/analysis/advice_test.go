package analysis

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/advice"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/modeltest"
	"github.com/gonvtx/gonvtx/internal/analysis/verdict"
)

const (
	loopSteps  = 100
	loopPeriod = 100 // between two CPU samples
)

// loop is a run on 8 CPUs in which goroutine 1 launches kernels of one length,
// with gaps of another. each is called with the start of a gap, and the time of the launch that ends it.
func loop(kernel, gap int64, each func(r *modeltest.Run, from, to int64)) *modeltest.Run {
	return growingLoop(kernel, gap, 0, each)
}

// growingLoop is a loop in which each gap is longer than the last by growth.
func growingLoop(kernel, gap, growth int64, each func(r *modeltest.Run, from, to int64)) *modeltest.Run {
	r := modeltest.OneGap()
	r.Work, r.Calls, r.Cycles, r.Moves = nil, nil, nil, nil
	r.Settings = []model.Settings{{GCPercent: 100, CPUs: 8, MaxProcs: 8, SamplePeriod: loopPeriod * 1000}}
	r.Births = []model.Birth{{Goroutine: 999, Creator: 1}} // which shows that the hooks record chains
	at, launch := int64(100), r.Stack("main.launch", "main.main")
	for i := range uint32(loopSteps) {
		gap += growth
		r.Moves = append(r.Moves, model.Move{At: (at - 1) * 1000, Goroutine: 1, TID: 7, Repeated: i > 0})
		r.Calls = append(r.Calls, model.Call{Span: span(at-1, at), Correlation: i + 1, TID: 7})
		r.CCalls = append(r.CCalls, model.CCall{Span: span(at-1, at+kernel), Goroutine: 1, Stack: launch, Count: 1})
		r.Work = append(r.Work, model.Work{Span: span(at, at+kernel), Correlation: i + 1})
		if i < loopSteps-1 {
			each(r, at+kernel, at+kernel+gap-1)
		}
		at += kernel + gap
	}
	r.Decoded[0].Span, r.Decoded[0].MaxProcs = span(99, at-gap), 8
	return r
}

func runs(r *modeltest.Run, goroutine uint64, from, to int64, functions ...string) {
	stack := r.Stack(functions...)
	for at := from + loopPeriod/2; at < to; at += loopPeriod {
		r.Samples = append(r.Samples, model.Sample{At: at * 1000, Goroutine: goroutine, Stack: stack})
	}
}

func running(functions ...string) func(*modeltest.Run, int64, int64) {
	return func(r *modeltest.Run, from, to int64) { runs(r, 1, from, to, append(functions, "main.main")...) }
}

func waits(r *modeltest.Run, goroutine uint64, from, to int64, reason string, functions ...string) *model.Loss {
	l := r.Lose(goroutine, model.Blocked, from, to, functions...)
	l.Reason, l.IsTimer = r.Name(reason), reason == "sleep" || reason == "select"
	return l
}

// waiting gives each wait a stack of its own, so that they have no rhythm.
func waiting(reason string, functions ...string) func(*modeltest.Run, int64, int64) {
	return func(r *modeltest.Run, from, to int64) {
		waits(r, 1, from, to, reason, append(functions, "main.main")...)
	}
}

// receives has the launcher wait on a channel for a goroutine that runs main.produce.
func receives(r *modeltest.Run, goroutine uint64, from, to int64) {
	l := waits(r, 1, from, to, "chan receive", "main.main")
	l.Waker, l.WakerStack = goroutine, r.Stack("main.produce")
}

func analyzed(r *modeltest.Run) *Findings { return Analyze(r.Model(), Options{MinGap: DefaultMinGap}) }

// wantFirst checks the kind, the place and the words of the first remedy, and that all remedies are whole.
func wantFirst(t *testing.T, f *Findings, kind, function string, says ...string) *advice.Remedy {
	t.Helper()
	all := f.Verdict.Remedies
	if len(all) == 0 || all[0].Kind != kind || all[0].Place.Function() != function {
		t.Fatalf("got %s\n%v\nwant %s at %q first", f.Verdict, all, kind, function)
	}
	for _, want := range says {
		if got := f.Verdict.String() + " " + all[0].String(); !strings.Contains(got, want) {
			t.Errorf("got %s\nwant %q in it", got, want)
		}
	}
	for _, r := range all {
		isPredicted := r.Speedup != nil && 1 <= r.Speedup.Low && r.Speedup.Low <= r.Speedup.High && r.NextLimit != ""
		if strings.ContainsAny(r.String(), "{}") || r.Speedup != nil && !isPredicted {
			t.Errorf("got %q with %v, want all its words, and a range with a next limit", r, r.Speedup)
		}
	}
	return all[0]
}

func hasKind(f *Findings, kinds ...string) bool {
	return slices.ContainsFunc(f.Verdict.Remedies, func(r *advice.Remedy) bool { return slices.Contains(kinds, r.Kind) })
}

// TestPredictions has loops whose speedup is a matter of arithmetic.
func TestPredictions(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	decodes := running("main.decode")
	twoCPUs := loop(1000, 9000, decodes)
	twoCPUs.Settings[0].CPUs = 2
	for name, c := range map[string]struct {
		run            *modeltest.Run
		kind, function string
		speedup        float64
		next, says     string
	}{
		"turns with the GPU": {loop(2000, 1000, decodes), "overlap", "main.decode", 1.5, "the GPU", "on 1 goroutine of its own"},
		"far slower":         {loop(1000, 4000, decodes), "overlap", "main.decode", 5, "the GPU", "runtime.LockOSThread"},
		"too few CPUs":       {twoCPUs, "overlap", "main.decode", 2.2, "", "on 2 goroutines"},
		"a sleep":            {loop(1000, 3000, waiting("sleep", "time.Sleep", "main.poll")), "timer", "main.poll", 3.9, "the GPU", "unless it sets a pace"},
		"a slow read": {
			loop(1000, 11000, waiting("syscall", "os.ReadFile", "main.load")), "io", "main.load", 11, "the GPU", "goroutines of its own",
		},
		"a producer that never rests": {loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
			runs(r, 1, from, from+1600, "main.pack", "main.main")
			receives(r, 2, from+1600, to)
			runs(r, 2, from-1000, to, "main.decode", "main.produce")
		}), "parallelize", "main.decode", 4 / 2.6, "main.pack, which takes turns with the GPU", "needs 4.00 ms a step on 1 goroutine"},
		// The GPU waits only for the second stage, which is done long before the first has the next item.
		"a slow stage that is on no chain": {loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
			receives(r, 2, from, to)
			waits(r, 2, from-1000, from, "chan receive", "main.produce").Waker = 3
			runs(r, 2, from, to, "main.scale", "main.produce")
			runs(r, 3, from-1000, to, "main.decode", "main.read")
		}), "parallelize", "main.decode", 4.0 / 3, "main.scale", "The slowest stage is where main.decode"},
	} {
		t.Run(name, func(t *testing.T) {
			r := wantFirst(t, analyzed(c.run), c.kind, c.function, c.says)
			if s := r.Speedup; s == nil || s.Low > c.speedup || s.High < c.speedup || s.High > 1.5*s.Low || c.next != "" && r.NextLimit != c.next {
				t.Errorf("got %v and the next limit %q, want a narrow range around %.2f, and %q", s, r.NextLimit, c.speedup, c.next)
			}
		})
	}
}

func TestNoPredictionFromAModelThatDoesNotFit(t *testing.T) {
	r := loop(1000, 3000, running("main.decode"))
	r.Dropped = []model.Dropped{{Span: span(1000, 160_000)}}
	if first := wantFirst(t, analyzed(r), "overlap", "main.decode", "does not reproduce this run"); first.Speedup != nil {
		t.Errorf("got the speedup %v, want none", first.Speedup)
	}
}

func TestNamesAreNoEvidence(t *testing.T) {
	adviceFor := func(name string) string {
		return strings.ReplaceAll(fmt.Sprint(analyzed(loop(1000, 3000, running("example."+name, "main.prepare"))).Verdict.Remedies), name, "")
	}
	want := adviceFor("Tokenize")
	for _, name := range []string{"NewTensor", "MustCompile", "Encode", "Save", "Write"} {
		if got := adviceFor(name); got != want {
			t.Errorf("%s: got %s\nwant %s", name, got, want)
		}
	}
}

func TestALibrarysOwnGrowthIsNotTheUsers(t *testing.T) {
	wantFirst(t, analyzed(loop(1000, 1000, running("runtime.growslice", "main.prepare"))), "slice_growth", "main.prepare")
	wantFirst(t, analyzed(loop(1000, 1000, running("runtime.growslice", "example.Decode", "main.prepare"))), "overlap", "main.prepare")
}

func TestSimplerChangeGoesFirstOnlyIfItGainsAlike(t *testing.T) {
	saves := func(compressing int64) *Findings {
		return analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
			runs(r, 1, from, from+compressing, "compress/flate.(*compressor).deflate", "compress/gzip.(*Writer).Write", "encoding/binary.Write", "main.save", "main.main")
			runs(r, 1, from+compressing, to, "main.save", "main.main")
		}))
	}
	wantFirst(t, saves(2500), "running", "main.save", "turn compression off", "gzip.(*Writer).Write")
	wantFirst(t, saves(1000), "overlap", "main.save")
}

func TestPlace(t *testing.T) {
	t.Run("comparisons are a part of the sort", func(t *testing.T) {
		for _, less := range []string{"main.rank.func1", "main.byScore.Less"} {
			f := analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
				runs(r, 1, from, from+1000, "slices.SortFunc", "main.rank", "main.main")
				runs(r, 1, from+1000, to, less, "slices.SortFunc", "main.rank", "main.main")
			}))
			wantFirst(t, f, "running", "main.rank", "(100%) is that main.rank", "It spent 297 ms sorting")
		}
	})
	t.Run("a whole piece of work moves, and not its innermost helper", func(t *testing.T) {
		f := analyzed(loop(1000, 3000, running("app/raster.accumulate", "app/raster.Draw", "main.render", "main.snapshot")))
		wantFirst(t, f, "overlap", "main.snapshot", "is that main.render")
	})
	t.Run("two functions on one goroutine", func(t *testing.T) {
		f := analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
			runs(r, 1, from, from+2000, "main.decode", "main.main")
			runs(r, 1, from+2000, to, "main.scale", "main.main")
		}))
		wantFirst(t, f, "overlap", "main.decode", "Move main.scale (code.go:10) too")
	})
	t.Run("a library's timer is named by the call that waits for it", func(t *testing.T) {
		f := analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
			l := waits(r, 1, from, to, "chan receive", "example.(*DB).Batch", "main.put", "main.main")
			l.Waker, l.WakerStack = 2, r.Stack("example.flush")
			waits(r, 2, from-1000, from, "chan receive", "example.flush").Waker = 1
			waits(r, 2, from, to-1, "select", "example.delay", "example.flush")
		}))
		wantFirst(t, f, "timer", "main.put", "look for its option")
	})
}

func TestWorkThatGrows(t *testing.T) {
	wantFirst(t, analyzed(growingLoop(1000, 200, 80, running("main.look"))), "running", "main.look", "Find what grows", "last quarter")
	wantFirst(t, analyzed(growingLoop(1000, 3000, 10, running("main.look"))), "overlap", "main.look")
}

// A change cannot speed up the init of packages that ran before the hooks started.
func TestTimeBeforeTheHooks(t *testing.T) {
	speedup := func(before int64) float64 {
		p := analyzed(loop(1000, 4000, running("main.decode"))).Profile
		p.BeforeHooks = before
		s := verdict.On(p).Remedies[0].Speedup
		return math.Sqrt(s.Low * s.High)
	}
	// The loop takes 0.5 s, and 0.1 s after the change.
	if alone, late := speedup(0), speedup(500e6); math.Abs(alone/5-1) > 0.05 || math.Abs(late*0.6-1) > 0.05 {
		t.Errorf("got %.2f, and %.2f after half a second of init; want about 5 and 1.7", alone, late)
	}
}

func TestGoroutinesOfTheStandardLibraryAreNoStage(t *testing.T) {
	f := analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
		runs(r, 1, from, to-1000, "main.decode", "main.main")
		waits(r, 1, to-1000, to, "sync", "sync.(*Cond).Wait", "main.main").Waker = 2
		waits(r, 2, from-1000, to, "network", "net/http.(*connReader).backgroundRead")
	}))
	if stages := f.Verdict.Stages; len(stages) != 1 || stages[0].Name != "main.main" {
		t.Errorf("got %d stages in %s, want main.main alone", len(stages), f.Verdict)
	}
}

func TestServerWhoseHandlersOnlyWait(t *testing.T) {
	f := analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
		runs(r, 1, from, to, "main.decode", "main.main")
		waits(r, 2, from-1000, to, "chan receive", "main.handle", "net/http.(*conn).serve").Waker = 1
	}))
	wantFirst(t, f, "overlap", "main.decode", "times the requests a second")
}

func TestOnlyGarbageIsReused(t *testing.T) {
	for live, isGarbage := range map[uint64]bool{mib: true, 100 * mib: false} {
		r := loop(1000, 3000, running("runtime.mallocgc", "runtime.newobject", "main.fill"))
		r.AllocSites = []model.AllocSite{{At: 1, Bytes: 100 * mib, Live: live, Count: 1 << 20, Stack: r.Stack("main.fill", "main.main")}}
		if f := analyzed(r); hasKind(f, "garbage") != isGarbage {
			t.Errorf("with %d MiB of 100 alive, got %v; want advice to reuse it: %t", live/mib, f.Verdict.Remedies, isGarbage)
		}
	}
}

func TestStageInLineInC(t *testing.T) {
	for waitsIn, isWidened := range map[string]bool{"libc.so.6:pthread_mutex_lock": false, "libc.so.6:read": true} {
		f := analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
			r.CallC(1, from, to, "main.open", "main.main")
			r.CCalls[len(r.CCalls)-1].TID = 7
			wait := span(from, to)
			r.NativeSamples = append(r.NativeSamples, model.NativeSample{
				Span: wait, Weight: wait.Len(), TID: 7, Stack: r.CStack("libd.so", waitsIn, "open_session"), WaitsIn: r.Name("futex"),
			})
		}))
		if hasKind(f, "overlap", "parallelize") != isWidened || !hasKind(f, "native") {
			t.Errorf("for waits in %s, got %v; want more goroutines: %t", waitsIn, f.Verdict.Remedies, isWidened)
		}
	}
}

// inLine is four workers that take turns, while the other three wait at a stack.
func inLine(waitIn ...string) *Findings {
	var step uint64
	return analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
		step++
		busy := 2 + step%4
		receives(r, busy, from, to)
		runs(r, busy, from-1000, to, "main.split", "main.encode", "main.produce")
		for other := uint64(2); other < 6; other++ {
			if other != busy {
				waits(r, other, from-1000, to, "sync", append(waitIn, "main.produce")...).Waker = busy
			}
		}
	}))
}

func TestWorkersInLine(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	for says, c := range map[string]struct {
		kind   string
		waitIn []string
	}{
		"before taking the lock":                            {"lock", []string{"sync.(*Mutex).Lock", "main.encode"}},
		"when it calls example.(*Decoder).DecodeAll":        {"lock", []string{"runtime.chanrecv1", "example.(*Decoder).DecodeAll", "main.encode"}},
		"Raise the size of the pool":                        {"held_slot", []string{"runtime.chansend1", "main.encode"}},
		"that main.encode (code.go:11) uses open 4 connect": {"io", []string{"net/http.(*Transport).getConn", "main.encode"}},
	} {
		f := inLine(c.waitIn...)
		r := wantFirst(t, f, c.kind, "main.encode", says, "Of 4 goroutines, only about 1 worked")
		if hasKind(f, "parallelize", "overlap") || r.Speedup.High < 3.8 {
			t.Errorf("got %v, want no more goroutines, and up to four times the speed", f.Verdict.Remedies)
		}
	}
}

func TestServersHandlersAreNotWidened(t *testing.T) {
	f := analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
		l := waits(r, 1, from, to, "chan receive", "main.main")
		l.Waker, l.WakerStack = 2, r.Stack("main.handle", "net/http.(*conn).serve")
		runs(r, 2, from, to, "main.handle", "net/http.(*conn).serve")
	}))
	wantFirst(t, f, "running", "main.handle", "the requests a second", "start a range in each handler")
	if hasKind(f, "parallelize", "overlap") {
		t.Errorf("got %v, want no more goroutines", f.Verdict.Remedies)
	}
}

func TestAClockSetsThePaceOnlyIfNoWorkWaits(t *testing.T) {
	ticks := func(hasBacklog bool) *Findings {
		return analyzed(loop(1000, 9000, func(r *modeltest.Run, from, to int64) {
			tick := waits(r, 1, from, to, "chan receive", "main.tick", "main.main")
			tick.Stack = r.Losses[0].Stack
			if hasBacklog {
				waits(r, 2, from-1000, to, "chan send", "main.produce").Waker = 1
			}
		}))
	}
	f := ticks(false)
	if r := wantFirst(t, f, "paced", "main.tick", "Nothing, if 100 a second"); r.Speedup != nil || len(f.Verdict.Remedies) > 1 {
		t.Errorf("got %v, want no change", f.Verdict.Remedies)
	}
	wantFirst(t, ticks(true), "timer", "main.tick")
}

func TestWaitsThatCanEnd(t *testing.T) {
	for name, c := range map[string]struct {
		each           func(*modeltest.Run, int64, int64)
		kind, function string
	}{
		"a commit":    {waiting("syscall", "os.(*File).Sync", "main.save"), "io", "main.save"},
		"no requests": {waiting("network", "net.(*conn).Read", "net/http.(*conn).readRequest"), "no_demand", ""},
		"a lock": {func(r *modeltest.Run, from, to int64) {
			l := waits(r, 1, from, to, "sync", "sync.(*Mutex).Lock", "main.main")
			l.Waker, l.WakerStack = 2, r.Stack("sync.(*Mutex).Unlock", "main.reload")
			runs(r, 2, from, to, "main.reload")
		}, "lock", "main.reload"},
		"loading kernels": {func(r *modeltest.Run, from, to int64) {
			r.Calls = append(r.Calls, model.Call{Span: span(from+1, to-1), TID: 7, Name: r.Name("cuLibraryLoadData")})
			r.CallC(1, from, to, "main.load", "main.main")
		}, "setup", "main.load"},
		"hand-offs": {func(r *modeltest.Run, from, to int64) {
			runs(r, 1, from, to, "runtime.chanrecv", "runtime.chanrecv1", "main.gather", "main.main")
			r.Lose(2, model.Runnable, from, to, "main.produce").Count = 1000
		}, "hand_offs", "main.gather"},
	} {
		t.Run(name, func(t *testing.T) { wantFirst(t, analyzed(loop(1000, 3000, c.each)), c.kind, c.function) })
	}
}

func TestWhoTookTheCPU(t *testing.T) {
	for kind, cpus := range map[string]int64{"c_threads": 4, "crowded": 1} {
		r := loop(1000, 1000, running("main.decode"))
		all := r.Decoded[0].Span
		r.Throttles = []model.Throttle{{Span: all, Off: all.Len() * 4 / 5, On: all.Len() / 5, CThreads: cpus * all.Len(), TID: 7}}
		wantFirst(t, analyzed(r), kind, "main.decode")
	}
}

func TestCopies(t *testing.T) {
	copying := func(kernel, gap int64, bytes uint64, isPageable bool) *Findings {
		r := loop(kernel, gap, func(*modeltest.Run, int64, int64) {})
		for i := range 80 {
			w := &r.Work[i]
			w.Kind, w.Bytes, w.IsPageable = model.Copy, bytes, isPageable
		}
		return analyzed(r)
	}
	// Without that wait, the advice would corrupt the user's data.
	wantFirst(t, copying(1000, 10, mib, true), "pinned", "main.launch", "copied 80.0 MiB", "wait for it", "before you read or refill that buffer")
	wantFirst(t, copying(1000, 10, mib, false), "copies", "main.launch", "Copies, and not kernels, take 80.0%")
	wantFirst(t, copying(2, 8, 256, false), "copies", "main.launch", "80 copies of about 256 B")
}

// collects is a loop whose gaps are all assists, for garbage from three places.
func collects(live uint64, s model.Settings, resident uint64) *Findings {
	goal := model.GoalFor(live, 100)
	if s.MemoryLimit > 0 {
		goal = min(goal, s.MemoryLimit)
	}
	r := loop(1000, 1000, func(r *modeltest.Run, from, to int64) {
		r.Lose(1, model.Assist, from, to, "main.handle", "main.main")
		r.Cycles = append(r.Cycles, model.Cycle{Span: span(from, to), Exact: true, HeapBefore: goal, Live: live, Goal: goal, NextGoal: goal})
	})
	for _, function := range []string{"main.parse", "main.reply", "main.log"} {
		r.AllocSites = append(r.AllocSites, model.AllocSite{At: 1, Bytes: 100 * mib, Count: 1 << 20, Stack: r.Stack(function)})
	}
	r.Settings[0].MemoryLimit, r.Settings[0].ContainerMemory = s.MemoryLimit, s.ContainerMemory
	r.Costs = []model.Cost{{Span: r.Decoded[0].Span, Resident: resident}}
	return analyzed(r)
}

func TestGCSettingsLeaveRoomForC(t *testing.T) {
	const container = 1024 * mib
	for name, c := range map[string]struct {
		live, limit, container, resident uint64
		want                             string
	}{
		"a small heap":                     {mib, 0, 0, 0, "map[GOGC:1600]"},
		"no container":                     {100 * mib, 0, 0, 844 * mib, "map[GOGC:400]"},
		"a container with room":            {100 * mib, 0, container, 300 * mib, "map[GOGC:400]"},
		"a container that C has filled":    {100 * mib, 0, container, 844 * mib, "map[GOGC:168]"},
		"an older report from a container": {100 * mib, 0, container, 0, "map[GOGC:126]"},
		"a full container":                 {100 * mib, 0, container, 1000 * mib, ""},
		"a limit that binds":               {100 * mib, 110 * mib, 0, 0, "map[GOMEMLIMIT:250MiB]"},
		"and C has most of the container":  {100 * mib, 110 * mib, container, 844 * mib, "map[GOMEMLIMIT:187MiB]"},
		"or all of it":                     {100 * mib, 110 * mib, container, 1000 * mib, ""},
	} {
		var got string
		for _, r := range collects(c.live, model.Settings{MemoryLimit: c.limit, ContainerMemory: c.container}, c.resident).Verdict.Remedies {
			if r.Env != nil {
				got += fmt.Sprint(r.Env)
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
