package attribute

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/modeltest"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

// nonsense returns a report of that length in which everything overlaps.
func nonsense(seed uint64, length int64) *modeltest.Run {
	random := rand.New(rand.NewPCG(seed, 1))
	// some returns a span of up to that many thousandths of the report.
	some := func(longest int64) interval.Span {
		start := random.Int64N(length)
		return interval.Span{Start: start, End: start + random.Int64N(longest*length/1000)}
	}
	r := modeltest.NewRun(modeltest.Hooked(1))
	r.Shutdown = false
	r.Decoded = []model.Decoded{{Span: some(1000), GC: seed%3 > 0, Sched: true}, {Span: some(1000), GC: true, Sched: true}}
	stacks := []model.StackID{
		0, r.Stack("main.a", "main.main"), r.Stack("main.b", "main.worker"), r.Stack("main.free", "runtime.runCleanups"),
		r.Stack("sync.(*Mutex).Lock", "main.c"), r.Stack("main.ask.func1", "main.owner"),
	}
	stack := func() model.StackID { return stacks[random.IntN(len(stacks))] }
	goroutine := func() uint64 { return random.Uint64N(3 + seed%4) }
	reasons := []model.Name{r.Name("sleep"), r.Name("select"), r.Name("select"), r.Name("network")}
	other := modeltest.Hooked(2)
	other.Stacks, r.Others = r.Stacks, []*modeltest.Process{other}
	for i := range uint32(30) {
		kind := []model.WorkKind{model.Migration, model.Kernel, model.Kernel, model.Copy}[i%4]
		r.Work = append(r.Work, model.Work{Span: some(30), Correlation: i, Device: i % 2, Stream: i % 3, Kind: kind})
		class := model.CallClass(random.IntN(int(model.HostFunctionCall) + 1))
		r.Calls = append(r.Calls, model.Call{Span: some(10), Correlation: i, TID: i % 4, Name: model.Name(i % 3), Class: class})
		r.CCalls = append(r.CCalls, model.CCall{Span: some(40), Goroutine: goroutine(), Stack: stack(), Count: 1})
		r.Throttles = append(r.Throttles, model.Throttle{Span: some(200), Off: random.Int64N(1e6), On: random.Int64N(1e6), TID: i % 3})
		r.Pagings = append(r.Pagings, model.Paging{Span: some(50), Running: 1e6, Faulting: random.Int64N(1e6), TID: i % 3})
		r.Ranges = append(r.Ranges, model.Range{Span: some(200), TID: i % 4, Name: reasons[i%2]})
		r.Moves = append(r.Moves, model.Move{
			At: some(1).Start, Goroutine: goroutine(), TID: i % 3, Stack: stack(), Repeated: i%2 == 0,
			Age: int64(i%10/9) * length / 10, Creator: goroutine(),
		})
		r.Pauses = append(r.Pauses, model.Pause{
			Span: some(10), Goroutine: goroutine(), Kind: model.PauseKind(i % 3), Holder: goroutine(), Stopping: length / 200,
		})
		r.Cycles = append(r.Cycles, model.Cycle{Span: some(50), Exact: true})
		for range 4 {
			l := model.Loss{
				Span: some(100), Goroutine: goroutine(), Waker: goroutine(), Stack: stack(), WakerStack: stack(),
				Reason: reasons[random.IntN(len(reasons))], Holder: goroutine() * (seed % 2), Late: random.Uint32N(2) * 1e6,
				Kind: min(model.LossKind(random.IntN(2*int(model.LossKinds))), model.LossKinds) % model.LossKinds,
			}
			if random.IntN(2) == 0 {
				l.Kind = model.Blocked
			}
			l.Busy = l.Len() / (1 + random.Int64N(2))
			r.Losses = append(r.Losses, l)
			r.Samples = append(r.Samples, model.Sample{At: some(1).Start, Goroutine: goroutine(), Stack: stack(), TID: i % 3})
			other.Samples = append(other.Samples, model.Sample{At: some(1).Start, Goroutine: 1, Stack: stack()})
		}
	}
	inC := []model.StackID{0, r.CStack("a.so", "run"), r.CStack("a.so", "libc.so.6:pthread_cond_wait", "wait")}
	for i := range r.CCalls {
		r.CCalls[i].TID = uint32(i % 5)
		for range 4 * (seed % 2) {
			span := some(100)
			s := model.NativeSample{Span: span, Weight: span.Len(), TID: random.Uint32N(5), Stack: inC[random.IntN(len(inC))]}
			s.End = s.Start + s.Len()*random.Int64N(2)
			s.WaitsIn = r.Name("futex") * model.Name(random.IntN(2))
			r.NativeSamples = append(r.NativeSamples, s)
		}
	}
	if seed%5 == 0 {
		other.Work = []model.Work{{Span: some(100)}, {Span: some(100)}}
	}
	return r
}

func TestCausesAddUp(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	for seed := range uint64(500) {
		r := nonsense(seed, []int64{10e6, 10e9}[seed%2])
		r.Others[0].Work = nil
		result := analyze(r.Model())
		for _, total := range result.Profile.Ranges {
			if total.Causes.Total() != total.CPU {
				t.Fatalf("seed %d: the ranges' causes add up to %d, want %d", seed, total.Causes.Total(), total.CPU)
			}
		}
		for _, d := range result.Devices {
			work := Busy([]*Device{d}, interval.Always)
			gaps := result.Profile.Of(profile.Gap).Where(d.Has)
			if got := result.Profile.Idle().Where(d.Has).Time() + work.Len(); got != d.Span.Len() {
				t.Fatalf("seed %d: gaps and work add up to %d, want %d", seed, got, d.Span.Len())
			}
			var fromPieces, fromGaps, fromSlices profile.Split
			for _, s := range gaps {
				fromSlices.Count(s.Cause, s.IsGC, s.Slices.Total())
			}
			for gap := range d.Process.Timeline().Gaps(d) {
				countAll(&fromPieces, gap.Pieces)
				for _, piece := range gap.Pieces {
					if piece.Clip(gap.Span) != piece.Span || piece.Time > piece.Len() || piece.Time <= 0 {
						t.Fatalf("seed %d: got the piece %+v, want one inside the gap %v", seed, piece, gap.Span)
					}
				}
			}
			for gap := range d.Gaps {
				fromGaps.Add(&gap.Split)
				if gap.Total() != gap.Len() || gap.GCPauses > gap.By[profile.STW] || work.Overlap(gap.Span) > 0 {
					t.Fatalf("seed %d: %+v", seed, gap)
				}
			}
			if want := *gaps.Split(); fromPieces != want || fromGaps != want || fromSlices != want {
				t.Fatalf("seed %d: got %v from the pieces, %v from the gaps and %v from the slices, want %v",
					seed, fromPieces, fromGaps, fromSlices, want)
			}
		}
	}
}

// describeAll prints all that an analysis found, a line for each figure.
func describeAll(result *Result) []string {
	text, err := json.MarshalIndent(result.Profile, "", "")
	if err != nil {
		panic(err)
	}
	return strings.Split(string(text), "\n")
}

func checkCuts(t *testing.T, name string, r *model.Report, options Options, random *rand.Rand) {
	t.Helper()
	options.MinGap, options.Window, options.Cuts = 100_000, interval.Always, []int64{}
	whole := Analyze(r, options)
	want := describeAll(whole)
	extent := whole.Processes[0].Extent
	for _, count := range []int{1, 40} {
		options.Cuts = nil
		for range count {
			options.Cuts = append(options.Cuts, extent.Start+random.Int64N(extent.Len()))
		}
		slices.Sort(options.Cuts)
		got := describeAll(Analyze(r, options))
		for i := range min(len(got), len(want)) {
			if got[i] != want[i] {
				t.Fatalf("%s, cut %d times:\ngot  %.2000s\nwant %.2000s", name, count, got[i], want[i])
			}
		}
	}
}

func TestCutsDoNotChangeTheResult(t *testing.T) {
	if testing.Short() {
		t.Skip("it analyses 300 reports several times each")
	}
	random := rand.New(rand.NewPCG(1, 2))
	for seed := range uint64(300) {
		// The longer reports have events that are out of each other's reach, and gaps of several parts.
		r := nonsense(seed, []int64{10e6, 2e9, 20e9}[seed%3])
		checkCuts(t, fmt.Sprint("seed ", seed), r.Model(), Options{Between: []string{"", "", "", "sleep"}[seed%4]}, random)
	}
	for _, name := range []string{"gomlx", "lines", "c-worker", "queued", "two-processes", "device-memory", "late-waker"} {
		r, err := load.File(t.Context(), testenv.Export(t, name), load.Options{})
		if err != nil {
			t.Fatal(err)
		}
		checkCuts(t, name, r, Options{}, random)
	}
}

// A series copies its events as words, and the collector would not see a pointer among them.
func TestEventsOfSeriesArePlainWords(t *testing.T) {
	var isPlain func(reflect.Type) bool
	isPlain = func(typ reflect.Type) bool {
		if typ.Kind() != reflect.Struct {
			return typ.Kind() <= reflect.Uint64
		}
		for field := range typ.Fields() {
			if !isPlain(field.Type) {
				return false
			}
		}
		return true
	}
	count := 0
	for _, holder := range []reflect.Type{
		reflect.TypeFor[model.Process](), reflect.TypeFor[Process](), reflect.TypeFor[goroutineTable](),
	} {
		for field := range holder.Fields() {
			touching, isSeries := reflect.PointerTo(field.Type).MethodByName("Touching")
			if !isSeries || !strings.HasPrefix(field.Type.Name(), "Series[") {
				continue
			}
			count++
			if typ := touching.Type.Out(0).Elem(); !isPlain(typ) || typ.Size()%unsafe.Sizeof(uint64(0)) != 0 {
				t.Errorf("got %v in a series, want whole words with no pointer", typ)
			}
		}
	}
	if count < 20 {
		t.Errorf("got %d series, want all of them", count)
	}
}

func TestDistribution(t *testing.T) {
	var d Distribution
	for length := range int64(1_000_000) {
		d.add(1000 * length)
	}
	for _, share := range []float64{0, 0.001, 0.5, 0.99, 1} {
		if got, want := float64(d.Quantile(share)), share*999_999_000; got > want || got < want*0.999-1000 {
			t.Errorf("got %v at %v, want %v to a part in a thousand", got, share, want)
		}
	}
}
