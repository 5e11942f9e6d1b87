package page

import (
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/modeltest"
	"github.com/gonvtx/gonvtx/internal/event"
)

const (
	µs, ms, mib        = 1000, 1000_000, 1 << 20
	launcher, producer = 1, 7
	launcherThread     = 11
)

func span(start, end int64) interval.Span { return interval.Span{Start: start, End: end} }

// A story is a made-up report, whose right answers can be worked out by hand.
type story struct {
	model.Report
	processes []*modeltest.Process
	frames    map[event.Frame]*event.Frame // equal frames are one, as in a loaded report
}

func newStory() *story {
	return &story{Report: model.Report{Names: []string{""}}, frames: map[event.Frame]*event.Frame{}}
}

func (s *story) name(text string) model.Name {
	if !slices.Contains(s.Names, text) {
		s.Names = append(s.Names, text)
	}
	return model.Name(slices.Index(s.Names, text))
}

func (s *story) model() *model.Report {
	r := s.Report
	for _, p := range s.processes {
		r.Processes = append(r.Processes, p.Model())
	}
	return &r
}

func (s *story) findings() *analysis.Findings {
	return analysis.Analyze(s.model(), analysis.Options{MinGap: analysis.DefaultMinGap})
}

// An actor is a process of a story, all of which the hooks saw.
type actor struct {
	*modeltest.Process
	*story
}

func (s *story) process(pid uint32, end int64) actor {
	p := modeltest.Hooked(pid)
	p.Decoded = []model.Decoded{{Span: span(0, end), MaxProcs: 4, GC: true, Sched: true}}
	p.Moves = []model.Move{{Goroutine: launcher, TID: launcherThread}}
	s.processes = append(s.processes, p)
	return actor{p, s}
}

// stack takes functions from the innermost, which is at that line. The others are at line 1.
// Those of net and net/http are the system's.
func (a actor) stack(line int, functions ...string) model.StackID {
	n := model.StackID(event.FirstStack) + model.StackID(len(a.Stacks))
	for _, name := range functions {
		frame := event.Frame{Function: name, File: "app/main.go", Line: line, Origin: event.MainModule}
		if strings.HasPrefix(name, "net") {
			frame.File, frame.Origin = "net/net.go", event.System
		}
		if a.frames[frame] == nil {
			a.frames[frame] = &frame
		}
		a.Stacks[n] = append(a.Stacks[n], a.frames[frame])
		line = 1
	}
	return n
}

// launch adds a kernel, with a call that takes 2 µs and ends as it starts.
func (a actor) launch(name string, s interval.Span, stack model.StackID) {
	correlation, call := uint32(len(a.Work)+1), span(s.Start-2*µs, s.Start)
	a.Work = append(a.Work, model.Work{Span: s, Correlation: correlation, Name: a.name(name)})
	a.Calls = append(a.Calls, model.Call{Span: call, Correlation: correlation, TID: launcherThread, Name: a.name("cuLaunchKernel")})
	if stack != 0 {
		a.CCalls = append(a.CCalls, model.CCall{Span: call, Goroutine: launcher, Stack: stack, Count: 1})
	}
}

func (a actor) lose(kind model.LossKind, goroutine uint64, s interval.Span, stack model.StackID) *model.Loss {
	a.Losses = append(a.Losses, model.Loss{Span: s, Busy: s.Len(), Goroutine: goroutine, Stack: stack, Kind: kind})
	return &a.Losses[len(a.Losses)-1]
}

// pipeline is 100 steps of 10 ms from 10 ms on, each a kernel of 2 ms and a gap.
// In the first 50, the launcher waits from 2 to 9 ms for a producer, which
// assists from 4 to 8. In the rest, it waits from 2 to 5 ms for a cycle that it
// forced. The kernel at 210 ms takes only 1 ms, so the gap after it is the longest.
// The report ends at 1.02 s, in a cycle that began at 1.01 s.
func pipeline() *story {
	s := newStory()
	a := s.process(100, 1020*ms)
	a.Decoded[0].Marking = 10 * ms
	a.Settings = []model.Settings{{GCPercent: 100, MemoryLimit: 300 * mib, MaxProcs: 4}}
	infer, receive, send := a.stack(12, "main.infer", "main.main"), a.stack(20, "main.receive", "main.main"), a.stack(31, "main.produce")
	decode, checkpoint := a.stack(42, "main.decode", "main.produce"), a.stack(55, "main.checkpoint", "main.main")
	for step := range int64(100) {
		t := (step + 1) * 10 * ms
		kernel, name := span(t, t+2*ms), []string{"matmul", "softmax"}[step%2]
		if t == 210*ms {
			kernel.End -= ms
		}
		a.launch(name, kernel, infer)
		cycle := model.Cycle{Span: span(t+3*ms, t+8*ms), Exact: true, HeapBefore: 180 * mib, Live: 100 * mib, Goal: 200 * mib, NextGoal: 200 * mib}
		if step < 50 {
			wait := a.lose(model.Blocked, launcher, span(kernel.End, t+9*ms), receive)
			wait.Waker, wait.WakerStack, wait.Reason = producer, send, s.name("chan receive")
			a.lose(model.Assist, producer, span(t+4*ms, t+8*ms), decode)
		} else {
			cycle.Span, cycle.Forced, cycle.Stack = span(t+2*ms, t+5*ms), true, checkpoint
			a.lose(model.WaitingForGC, launcher, cycle.Span, checkpoint)
		}
		a.Cycles = append(a.Cycles, cycle)
		a.Pauses = append(a.Pauses, model.Pause{Span: span(cycle.End, cycle.End+20*µs), Goroutine: 3, Kind: model.PauseGC, Reason: s.name("GC mark termination")})
		r := model.Range{Span: span(t-3*µs, t+9*ms), Name: s.name("step"), TID: launcherThread}
		if t == 310*ms {
			r.End += 500 * µs
		}
		a.Ranges = append(a.Ranges, r)
	}
	return s
}

// launchBound is n kernels of 100 µs, one every 200 µs on average. Half of the gaps
// are short, at 50 µs. The others take 150 µs, of which the launcher sweeps for 3.
// The sweeps have that many different stacks.
func launchBound(n int64, stacks int) *story {
	s := newStory()
	a := s.process(100, (n+2)*200*µs)
	var sweeps []model.StackID
	for i := range stacks {
		functions := make([]string, 12)
		for depth := range functions {
			functions[depth] = "main.f" + string(rune('a'+depth)) + string(rune('a'+i>>(2*(len(functions)-1-depth))&3))
		}
		sweeps = append(sweeps, a.stack(i, functions...))
	}
	for i := range n {
		t := 200*µs + i*200*µs - i%2*50*µs
		a.launch("tiny", span(t, t+100*µs), 0)
		a.Ranges = append(a.Ranges, model.Range{Span: span(t-3*µs, t+100*µs), Name: s.name("step"), TID: launcherThread})
		if i%2 == 1 {
			a.lose(model.Sweep, launcher, span(t+120*µs, t+123*µs), sweeps[int(i/2)%stacks])
		}
	}
	return s
}
