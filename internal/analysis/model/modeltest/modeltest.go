// Package modeltest makes up small reports for tests. Its times are microseconds.
package modeltest

import (
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/event"
)

// Span returns the time from start to end.
func Span(start, end int64) interval.Span { return interval.Span{Start: start * 1000, End: end * 1000} }

// Loss returns a solid loss.
func Loss(goroutine uint64, kind model.LossKind, start, end int64, waker uint64) model.Loss {
	return model.Loss{Span: Span(start, end), Busy: (end - start) * 1000, Goroutine: goroutine, Kind: kind, Waker: waker}
}

// A Run is a report and its first process.
type Run struct {
	*model.Process
	Report *model.Report
	frames event.Frames
}

// OneGap is a process whose goroutine 1 ends a gap from 1000 to 2000 with a
// launch from 1990 to 1995, on thread 8. A cycle marks from 1500 on.
func OneGap() *Run {
	p := &model.Process{
		Traced: true, UsesUs: true, Shutdown: true, Stacks: map[model.StackID]event.Stack{},
		Work:    []model.Work{{Span: Span(100, 1000), Correlation: 1}, {Span: Span(2000, 2100), Correlation: 2}},
		Calls:   []model.Call{{Span: Span(90, 95), Correlation: 1, TID: 7}, {Span: Span(1990, 1995), Correlation: 2, TID: 8}},
		Moves:   []model.Move{{At: 80e3, Goroutine: 1, TID: 7}, {At: 1989e3, Goroutine: 1, TID: 8}},
		Cycles:  []model.Cycle{{Span: Span(1500, 3000), Exact: true}},
		Decoded: []model.Decoded{{Span: Span(0, 5000), GC: true, Sched: true}},
	}
	return &Run{p, &model.Report{Processes: []*model.Process{p}, Names: []string{""}}, event.Frames{}}
}

// Name returns the number of a text.
func (r *Run) Name(text string) model.Name {
	if !slices.Contains(r.Report.Names, text) {
		r.Report.Names = append(r.Report.Names, text)
	}
	return model.Name(slices.Index(r.Report.Names, text))
}

// Stack defines a stack by its functions, innermost first. Those of packages
// runtime and testing are the system's, and the rest the main module's.
func (r *Run) Stack(functions ...string) model.StackID {
	var stack event.Stack
	for _, name := range functions {
		frame := event.Frame{Function: name, File: "/src/code.go", Line: len(name), Origin: event.MainModule}
		if strings.HasPrefix(name, "runtime") || strings.HasPrefix(name, "testing.") {
			frame.Origin = event.System
		}
		stack = append(stack, r.frames.Intern(frame))
	}
	id := model.StackID(int(event.FirstStack) + len(r.Stacks))
	r.Stacks[id] = stack
	return id
}

// Lose adds a solid loss with a stack, and returns it to be changed.
func (r *Run) Lose(goroutine uint64, kind model.LossKind, start, end int64, functions ...string) *model.Loss {
	l := Loss(goroutine, kind, start, end, 0)
	l.Stack = r.Stack(functions...)
	r.Losses = append(r.Losses, l)
	return &r.Losses[len(r.Losses)-1]
}

// CallC adds a goroutine's call to C.
func (r *Run) CallC(goroutine uint64, start, end int64, functions ...string) {
	r.CCalls = append(r.CCalls, model.CCall{Span: Span(start, end), Goroutine: goroutine, Stack: r.Stack(functions...), Count: 1})
}
