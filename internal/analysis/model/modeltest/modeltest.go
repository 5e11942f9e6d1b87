// Package modeltest makes up small reports for tests. Its times are microseconds.
package modeltest

import (
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/series"
	"github.com/gonvtx/gonvtx/internal/event"
)

// Span returns the time from start to end.
func Span(start, end int64) interval.Span { return interval.Span{Start: start * 1000, End: end * 1000} }

// Loss returns a solid loss.
func Loss(goroutine uint64, kind model.LossKind, start, end int64, waker uint64) model.Loss {
	return model.Loss{Span: Span(start, end), Busy: (end - start) * 1000, Goroutine: goroutine, Kind: kind, Waker: waker}
}

// A Process is a model.Process whose events are plain lists, which a test can change.
type Process struct {
	model.Process
	Ranges      []model.Range
	Work        []model.Work
	Calls       []model.Call
	StreamWaits []model.StreamWait
	Overhead    []model.Call
	Memory      []model.MemoryChange
	Pauses      []model.Pause
	Losses      []model.Loss
	Moves       []model.Move
	Births      []model.Birth
	CCalls      []model.CCall
	CallCounts  []model.CallCount
	Samples     []model.Sample
	Throttles   []model.Throttle
	Pagings     []model.Paging
	Allocs      []model.Alloc

	NativeSamples []model.NativeSample
}

// Model returns the process as package load would.
func (p *Process) Model() *model.Process {
	m := p.Process
	m.Ranges = series.Of(p.Ranges...)
	m.Work = series.Of(p.Work...)
	m.Calls = series.Of(p.Calls...)
	m.StreamWaits = series.Of(p.StreamWaits...)
	m.Overhead = series.Of(p.Overhead...)
	m.Memory = series.Of(p.Memory...)
	m.Pauses = series.Of(p.Pauses...)
	m.Losses = series.Of(p.Losses...)
	m.Moves = series.Of(p.Moves...)
	m.Births = series.Of(p.Births...)
	m.CCalls = series.Of(p.CCalls...)
	m.CallCounts = series.Of(p.CallCounts...)
	m.Samples = series.Of(p.Samples...)
	m.Throttles = series.Of(p.Throttles...)
	m.Pagings = series.Of(p.Pagings...)
	m.Allocs = series.Of(p.Allocs...)
	m.NativeSamples = series.Of(p.NativeSamples...)
	return &m
}

// A Run is a report and its first process.
type Run struct {
	*Process
	Others []*Process
	Report *model.Report // without its processes
	frames event.Frames
}

// Model returns the report as package load would.
func (r *Run) Model() *model.Report {
	report := *r.Report
	report.Processes = []*model.Process{r.Process.Model()}
	for _, p := range r.Others {
		report.Processes = append(report.Processes, p.Model())
	}
	return &report
}

// Hooked returns a process with the hooks on, and no events.
func Hooked(pid uint32) *Process {
	return &Process{Process: model.Process{
		PID: pid, Traced: true, UsesUs: true, Shutdown: true, Stacks: map[model.StackID]event.Stack{},
	}}
}

// NewRun returns a report of one process.
func NewRun(p *Process) *Run {
	return &Run{Process: p, Report: &model.Report{Names: []string{""}}, frames: event.Frames{}}
}

// OneGap is a process whose goroutine 1 ends a gap from 1000 to 2000 with a
// launch from 1990 to 1995, on thread 8. A cycle marks from 1500 on.
func OneGap() *Run {
	p := Hooked(0)
	p.Work = []model.Work{{Span: Span(100, 1000), Correlation: 1}, {Span: Span(2000, 2100), Correlation: 2}}
	p.Calls = []model.Call{{Span: Span(90, 95), Correlation: 1, TID: 7}, {Span: Span(1990, 1995), Correlation: 2, TID: 8}}
	p.Moves = []model.Move{{At: 80e3, Goroutine: 1, TID: 7}, {At: 1989e3, Goroutine: 1, TID: 8}}
	p.Cycles = []model.Cycle{{Span: Span(1500, 3000), Exact: true}}
	p.Decoded = []model.Decoded{{Span: Span(0, 5000), GC: true, Sched: true}}
	return NewRun(p)
}

// Name returns the number of a text.
func (r *Run) Name(text string) model.Name {
	if !slices.Contains(r.Report.Names, text) {
		r.Report.Names = append(r.Report.Names, text)
	}
	return model.Name(slices.Index(r.Report.Names, text))
}

var standard = []string{
	"runtime", "runtime/debug", "testing", "sync", "time", "os", "syscall", "net", "net/http", "slices",
	"compress/gzip", "compress/flate", "encoding/json", "reflect", "internal/poll", "encoding/binary", "log", "regexp",
	"bufio", "text/template", "text/template/parse", "crypto/tls", "crypto/ecdsa", "crypto/ecdh", "math",
}

// Stack defines a stack by its functions, innermost first. Those of a few standard
// packages are the system's, those under example.com a dependency's, and the rest the main module's.
func (r *Run) Stack(functions ...string) model.StackID {
	var stack event.Stack
	for _, name := range functions {
		frame := event.Frame{Function: name, File: "/src/code.go", Line: len(name), Origin: event.MainModule}
		switch pkg, _, _ := strings.Cut(name, "."); {
		case slices.Contains(standard, pkg):
			frame.Origin = event.System
		case pkg == "example" || pkg == "golang":
			frame.Origin = event.Dependency
		}
		stack = append(stack, r.frames.Intern(frame))
	}
	id := model.StackID(int(event.FirstStack) + len(r.Stacks))
	r.Stacks[id] = stack
	return id
}

// CStack defines a stack of C functions, innermost first. One that is not in that library is "LIBRARY:FUNCTION".
func (r *Run) CStack(library string, functions ...string) model.StackID {
	var stack event.Stack
	for _, name := range functions {
		frame := event.Frame{Function: name, File: library, Origin: event.Native}
		if other, function, ok := strings.Cut(name, ":"); ok {
			frame.File, frame.Function = other, function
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
