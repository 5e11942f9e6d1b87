package attribute

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/modeltest"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// places lists the first device's time as "cause function microseconds", without cuda_api.
func places(r *modeltest.Run) string {
	p, sums := analyze(r.Model()).Profile, map[string]int64{}
	for _, t := range p.Of(profile.Gap).Where(p.Devices[0].Has) {
		key := t.Cause.String()
		if stack := t.Stack; len(stack) > 0 && t.Basis != profile.Between {
			key += " " + stack[0].Function
		}
		if t.Cause == profile.Unknown {
			key += fmt.Sprint(" ", t.Doubt)
		}
		if t.Cause != profile.CUDAAPI {
			sums[key] += t.Time
		}
	}
	var list []string
	for key, ns := range sums {
		list = append(list, fmt.Sprint(key, " ", (ns+500)/1000))
	}
	slices.Sort(list)
	return strings.Join(list, ", ")
}

// byC has a thread that C created make the launch.
func byC(r *modeltest.Run) { r.Calls[1].TID, r.Moves = 99, r.Moves[:1] }

// addUser adds a process that runs one kernel on a GPU, which it knows by that number.
func addUser(r *modeltest.Run, number uint32, gpu model.GPU, kernel interval.Span) {
	p := &modeltest.Process{Work: []model.Work{{Span: kernel, Device: number}}}
	p.PID, p.GPUs = uint32(len(r.Others)+2), map[uint32]model.GPU{number: gpu}
	r.Others = append(r.Others, p)
}

// behindBarrier has both kernels launched early on stream 5, with a barrier on a stream between them.
func behindBarrier(r *modeltest.Run, stream uint32) {
	r.Work[0].Stream, r.Work[1].Stream = 5, 5
	r.Calls[1].Span, r.Calls[1].TID = span(200, 205), 7
	r.CallC(1, 199, 206, "main.launch")
	r.Calls = append(r.Calls, model.Call{Span: span(150, 155), TID: 7, Correlation: 3, Class: model.BarrierCall})
	r.StreamWaits = []model.StreamWait{{At: 150e3, Correlation: 3, Stream: stream}}
	r.CallC(1, 149, 156, "main.order")
}

func sleeps(r *modeltest.Run, spans ...[2]int64) {
	stack := r.Stack("main.nap")
	for _, s := range spans {
		l := loss(1, model.Blocked, s[0], s[1], 0)
		l.Stack, l.Reason = stack, r.Name("sleep")
		r.Losses = append(r.Losses, l)
	}
}

func TestPlaces(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*modeltest.Run)
		want   string
	}{
		"a waker's assist has the waker's site": {func(r *modeltest.Run) {
			r.Lose(1, model.Blocked, 1000, 1990, "main.receive").Waker = 2
			r.Lose(2, model.Assist, 1500, 1900, "main.decode")
		}, "assist main.decode 400, blocked main.receive 590"},
		"a wait for a cleanup, by way of another goroutine": {func(r *modeltest.Run) {
			r.Lose(1, model.Blocked, 1000, 1990, "main.receive").Waker = 2
			wait := r.Lose(2, model.Blocked, 1200, 1900, "main.lock")
			wait.Waker, wait.WakerStack = 3, r.Stack("main.release", "runtime.runCleanups")
		}, "blocked main.receive 290, finalizer main.release 700"},
		"a long C call is native, and a short one is not": {func(r *modeltest.Run) {
			r.CallC(1, 1100, 1400, "main.convert")
			r.CallC(1, 1500, 1540, "main.marshal")
		}, "native main.convert 300, running 690"},
		"samples split the program's own time, and those in an assist do not count": {func(r *modeltest.Run) {
			r.Lose(1, model.Assist, 1000, 1190, "main.decode", "main.main")
			a, b := r.Stack("main.a", "main.main"), r.Stack("main.b", "main.main")
			for at, stack := range map[int64]model.StackID{1100e3: b, 1200e3: a, 1300e3: a, 1400e3: a, 1500e3: b} {
				r.Samples = append(r.Samples, model.Sample{At: at, Goroutine: 1, Stack: stack})
			}
		}, "assist main.decode 190, running main.a 600, running main.b 200"},
		"a throttled thread, and another that is not its": {func(r *modeltest.Run) {
			r.Throttles = []model.Throttle{{Span: span(0, 5000), Off: 3e6, On: 1.5e6, TID: 7}, {Span: span(0, 5000), Off: 1e6, TID: 9}}
		}, "running 330, throttled 660"},
		"a thread that mostly sleeps in C": {func(r *modeltest.Run) {
			r.CallC(1, 1000, 1990, "main.await")
			r.Throttles = []model.Throttle{{Span: span(0, 5000), Off: 10e3, On: 10e3, TID: 7}}
		}, "native main.await 980, throttled main.await 10"},
		"a sleep that was due in a pause": {func(r *modeltest.Run) {
			sleeps(r, [2]int64{200, 300}, [2]int64{400, 500}, [2]int64{1000, 1910})
			r.Pauses = []model.Pause{{Span: span(1050, 1900), Goroutine: 2, Stack: r.Stack("main.dump")}}
		}, "blocked main.nap 110, running 80, stw main.dump 800"},
		"a sleep that was not": {func(r *modeltest.Run) {
			sleeps(r, [2]int64{0, 910}, [2]int64{1000, 1910})
			r.Pauses = []model.Pause{{Span: span(1050, 1900), Goroutine: 2, Stack: r.Stack("main.dump")}}
		}, "blocked main.nap 910, running 80"},
		"work that was launched early, behind an event": {func(r *modeltest.Run) {
			r.Calls[1].Span, r.Calls[1].TID = span(200, 205), 7
			r.Calls = append(r.Calls, model.Call{Span: span(150, 155), TID: 7, Name: r.Name("cuStreamWaitEvent"), Class: model.BarrierCall})
			r.CallC(1, 149, 156, "main.order")
			r.Lose(1, model.Assist, 1000, 1900, "main.decode")
		}, "queued main.order 1000"},
		"a migration ends the gap": {func(r *modeltest.Run) {
			r.Work = append(r.Work, model.Work{Span: span(1600, 1650), Kind: model.Migration})
			r.Lose(1, model.Assist, 1000, 1990, "main.decode")
		}, "assist main.decode 940"},
		"a migration is the last work": {func(r *modeltest.Run) {
			r.Work[1] = model.Work{Span: span(1600, 1650), Kind: model.Migration}
		}, "running 600"},
		"a launch that the report lacks": {func(r *modeltest.Run) { r.Calls = r.Calls[:1] }, fmt.Sprint("unknown ", profile.NoLaunch, " 1000")},
		"time that was dropped": {func(r *modeltest.Run) {
			r.Dropped = []model.Dropped{{Span: span(1100, 1400)}}
		}, fmt.Sprint("running 690, unknown ", profile.Unseen, " 300")},
		"another process has the GPU, under another number": {func(r *modeltest.Run) {
			addUser(r, 3, model.GPU{Number: 0}, span(900, 1400))
			addUser(r, 0, model.GPU{Number: 1}, span(900, 1900))
		}, "other_process 400, running 590"},
		"another process has another slice of the card": {func(r *modeltest.Run) {
			r.GPUs = map[uint32]model.GPU{0: {UUID: "MIG-1"}}
			addUser(r, 0, model.GPU{UUID: "MIG-1"}, span(900, 1400))
			addUser(r, 0, model.GPU{UUID: "MIG-2"}, span(900, 1900))
		}, "other_process 400, running 590"},
		"under MPS, processes do not take turns": {func(r *modeltest.Run) {
			r.Report.UsesMPS = true
			addUser(r, 0, model.GPU{}, span(900, 1400))
		}, "running 990"},
		"a barrier on another stream": {func(r *modeltest.Run) { behindBarrier(r, 9) }, "queued main.launch 1000"},
		"a barrier on its own stream, before one on another": {func(r *modeltest.Run) {
			behindBarrier(r, 5)
			r.Calls = append(r.Calls, model.Call{Span: span(170, 175), TID: 7, Correlation: 4, Class: model.BarrierCall})
			r.StreamWaits = append(r.StreamWaits, model.StreamWait{At: 170e3, Correlation: 4, Stream: 9})
			r.CallC(1, 169, 176, "main.other")
		}, "queued main.order 1000"},
		"a time in which the GPU was not seen": {func(r *modeltest.Run) { r.GPUUnseen = []interval.Span{span(1200, 1300)} }, ""},

		"C's thread launches for a goroutine that waits in C": {func(r *modeltest.Run) {
			byC(r)
			r.Lose(1, model.WaitingForGC, 1000, 1800, "main.collect")
			r.CallC(1, 1900, 2200, "main.execute")
			r.CallC(2, 1950, 1960, "main.free", "runtime.runFinalizers")
		}, "gc_wait main.collect 800, native main.execute 90, running 100"},
		"for one that has returned, and waits in Go": {func(r *modeltest.Run) {
			byC(r)
			r.CallC(1, 1300, 1320, "main.submit")
			r.Lose(1, model.Blocked, 1330, 2200, "main.await")
		}, "native main.submit 690, running 300"},
		"and not for one that is in C all along": {func(r *modeltest.Run) {
			byC(r)
			r.CallC(2, 0, 5000, "main.eventLoop")
			r.CallC(1, 1900, 2200, "main.execute")
		}, "native main.execute 90, running 900"},
		"or for one of two": {func(r *modeltest.Run) {
			byC(r)
			r.CallC(1, 1800, 2200, "main.execute")
			r.CallC(2, 1900, 2200, "main.execute")
		}, fmt.Sprint("native 90, unknown ", profile.ManyCallers, " 900")},
		"or for nobody": {func(r *modeltest.Run) { byC(r); r.Moves = nil }, fmt.Sprint("unknown ", profile.NoCaller, " 990")},
	} {
		t.Run(name, func(t *testing.T) {
			r := modeltest.OneGap()
			c.change(r)
			if got := places(r); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

// One goroutine asks a thread of C's for 50 launches, and collects before each.
// Another is in C for two thirds of the time, at a pace of its own.
func TestALoaderInCIsNoAsker(t *testing.T) {
	r := modeltest.OneGap()
	r.Work, r.Calls, r.Decoded[0].Span = nil, nil, span(0, 60_000)
	for i := range int64(50) {
		r.Lose(1, model.WaitingForGC, 1000*i+100, 1000*i+900, "main.collect", "main.main")
		r.CallC(1, 1000*i+900, 1000*i+1100, "main.execute", "main.main")
		r.CallC(2, 1170*i, 1170*i+780, "main.decodeJPEG", "main.loader")
		r.Calls = append(r.Calls, model.Call{Span: span(1000*i+950, 1000*i+1000), Correlation: uint32(i + 1), TID: 99})
		r.Work = append(r.Work, model.Work{Span: span(1000*i+1000, 1000*i+1100), Correlation: uint32(i + 1)})
	}
	if got, want := places(r), "gc_wait main.collect 39200, native main.execute 2450"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestPiecesAreInOrderAtTheirTrueTimes(t *testing.T) {
	r := modeltest.OneGap()
	r.Lose(1, model.Blocked, 1100, 1900, "main.receive").Waker = 2
	r.Lose(2, model.Assist, 1500, 1700, "main.decode")
	r.Births = []model.Birth{{Goroutine: 2, Creator: 1}}
	d := analyze(r.Model()).Devices[0]
	describe := func(pieces []Piece) (text string) {
		for _, p := range pieces {
			text += fmt.Sprintf("%d %s g%d, ", p.Start/1000, p.Cause, p.Goroutine)
		}
		return text
	}
	timeline := d.Process.Timeline()
	gap := slices.Collect(timeline.Gaps(d))[0]
	if got, want := describe(gap.Pieces), "1000 running g1, 1100 running g2, 1500 assist g2, 1700 running g2, 1900 running g1, 1990 cuda_api g1, 1995 cuda_api g1, "; got != want {
		t.Errorf("the gap:\ngot  %s\nwant %s", got, want)
	}
	if got, want := describe(slices.Collect(timeline.States(1))[0]), "90 cuda_api g1, 95 running g1, 1100 blocked g1, 1900 running g1, 1990 cuda_api g1, "; got != want {
		t.Errorf("the launcher's own states:\ngot  %s\nwant %s", got, want)
	}
}

// Of 100 launches of each of two kernels, one in ten has its C call in the report.
func TestSampledLaunchesTakeTheStackOfALikeOne(t *testing.T) {
	r := modeltest.OneGap()
	r.Work, r.Calls = nil, nil
	for i := range int64(200) {
		name := [...]string{"add", "multiply"}[i%2]
		r.Calls = append(r.Calls, model.Call{Span: span(100+20*i, 105+20*i), Correlation: uint32(i + 1), TID: 7})
		r.Work = append(r.Work, model.Work{Span: span(106+20*i, 110+20*i), Correlation: uint32(i + 1), Name: r.Name(name)})
		if i%20 < 2 {
			r.CallC(1, 99+20*i, 106+20*i, "main."+name, "main.main")
		}
	}
	got := map[string]int{}
	for _, total := range analyze(r.Model()).Devices[0].work {
		got[fmt.Sprint(r.Report.Names[total.Name], " ", r.Stacks[total.Stack][0].Function, " ", total.Basis)] += total.Launches
	}
	if want := "map[add main.add sampled:90 add main.add seen:10 multiply main.multiply sampled:90 multiply main.multiply seen:10]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestRanges(t *testing.T) {
	r := modeltest.OneGap()
	// The outer range starts on one thread, and its goroutine launches on two.
	r.Ranges = []model.Range{{Span: span(85, 1999), Name: r.Name("outer"), TID: 7}}
	// The regions are goroutine 2's, whichever thread wrote them. An assist slows one.
	for i := range int64(99) {
		r.Ranges = append(r.Ranges, model.Range{Span: span(10*i, 10*i+5), Name: r.Name("request"), TID: 7, Goroutine: 2})
	}
	r.Ranges = append(r.Ranges, model.Range{Span: span(1500, 1905), Name: r.Name("request"), TID: 7, Goroutine: 2})
	r.Lose(2, model.Assist, 1500, 1900, "main.decode")
	totals := analyze(r.Model()).Profile.Ranges
	outer, request := totals[0], totals[1]
	cause, by := request.Excess()
	got := fmt.Sprint(outer.GPU, outer.Launches, outer.Causes.GC(), request.Launches, request.P50, request.P99, request.Causes.GC(), cause, by, request.Slowest[0].Start)
	if want := "1000000 2 0 0 5000 405000 400000 assist 400000 1500000"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestWindow(t *testing.T) {
	r := modeltest.OneGap()
	r.Work = append(r.Work, model.Work{Span: span(3000, 3100)}, model.Work{Span: span(4000, 4100)})
	for window, want := range map[interval.Span]string{
		span(0, 2050): "{100000 2050000} 1", span(1500, 9000): "{2000000 4100000} 2", span(1100, 1900): "none",
	} {
		got := "none"
		for _, d := range Analyze(r.Model(), Options{MinGap: 1, Window: window}).Devices {
			got = fmt.Sprint(d.Span, d.GapCount)
		}
		if got != want {
			t.Errorf("in %v: got the span and gaps %s, want %s", window, got, want)
		}
	}
}
