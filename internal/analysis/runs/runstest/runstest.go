// Package runstest makes up programs, for the tests that compare them.
package runstest

import (
	"cmp"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/modeltest"
	"github.com/gonvtx/gonvtx/internal/analysis/runs"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A Stall is what a made-up program does in every step, before its kernel.
type Stall struct {
	Kind     model.LossKind
	Micros   float64
	Function string
	Line     int
	Reason   string
}

// A Loop is a made-up program. Each step is a range "step", which holds its stalls and a kernel.
type Loop struct {
	Stalls     []Stall
	Steps      int     // 1000 if 0
	Kernel     float64 // in microseconds; 1000 if 0
	Collective float64 // the length of an NCCL kernel after it
	Seed       uint64  // if not 0, lengths vary from step to step and from run to run
	Seen       float64 // the part of the run that the hooks saw; all if 0
	Tail       float64 // seconds after the last step
	Between    string
	NoGPU      bool
	MinGap     time.Duration // the default if 0
	LostWork   bool          // the report has the launches, and no kernels
}

// Report is Findings, as a comparison takes them.
func (l Loop) Report(name string) *runs.Report {
	f := l.Findings()
	return runs.NewReport(name, f)
}

// Findings runs the program and analyses it.
func (l Loop) Findings() *analysis.Findings {
	const step, kernel, nccl = 1, 2, 3
	p := modeltest.Hooked(0)
	p.Moves, p.Stacks[99] = []model.Move{{Goroutine: 1, TID: 7}}, nil
	r := &model.Report{Names: []string{"", "step", "kernel", "ncclDevKernel_AllReduce"}}
	for i, s := range l.Stalls {
		p.Stacks[model.StackID(i+1)] = event.Stack{{Function: cmp.Or(s.Function, "main.main"), File: "main.go", Line: s.Line, Origin: event.MainModule}}
		r.Names = append(r.Names, s.Reason)
	}
	random, at := rand.New(rand.NewPCG(l.Seed, 0)), int64(1000)
	speed := 0.9 + 0.2*random.Float64()
	next := func(micros float64) interval.Span {
		at += int64(micros * 1000)
		return interval.Span{Start: at - int64(micros*1000), End: at}
	}
	launch := func(name model.Name, micros float64) {
		id := uint32(len(p.Work) + 1)
		p.Calls = append(p.Calls, model.Call{Span: next(1), Correlation: id, TID: 7, Class: model.LaunchCall})
		p.Work = append(p.Work, model.Work{Span: next(micros), Correlation: id, Name: name})
	}
	for range cmp.Or(l.Steps, 1000) {
		start := at
		for i, s := range l.Stalls {
			if l.Seed != 0 {
				s.Micros *= speed * random.ExpFloat64()
			}
			span := next(s.Micros)
			p.Losses = append(p.Losses, model.Loss{Span: span, Busy: span.Len(), Goroutine: 1, Kind: s.Kind, Stack: model.StackID(i + 1), Reason: model.Name(nccl + 1 + i)})
		}
		if launch(kernel, cmp.Or(l.Kernel, 1000)); l.Collective > 0 {
			launch(nccl, l.Collective)
		}
		p.Ranges = append(p.Ranges, model.Range{Span: interval.Span{Start: start, End: at}, Name: step, TID: 7})
	}
	at += int64(l.Tail * 1e9)
	p.Decoded = []model.Decoded{{Span: interval.Span{End: int64(float64(at) * cmp.Or(l.Seen, 1))}, GC: true, Sched: true}}
	if l.NoGPU {
		p.Work, p.Calls = nil, nil
	} else if l.LostWork {
		p.Work = nil
	}
	r.Processes = []*model.Process{p.Model()}
	return analysis.Analyze(r, analysis.Options{MinGap: cmp.Or(l.MinGap, analysis.DefaultMinGap), Between: l.Between})
}

// Assist is a stall of the collector's.
func Assist(micros float64) Stall {
	return Stall{Kind: model.Assist, Micros: micros, Function: "main.decode", Line: 10}
}

// Sleep is a stall that is not.
func Sleep(micros float64) Stall {
	return Stall{Kind: model.Blocked, Micros: micros, Function: "main.read", Line: 20, Reason: event.ReasonSleep}
}

// Stalling returns the usual program with those stalls.
func Stalling(stalls ...Stall) Loop { return Loop{Stalls: stalls} }

// With returns a changed copy.
func (l Loop) With(change func(*Loop)) Loop {
	change(&l)
	return l
}

// WantIn fails the test unless text holds each of parts.
func WantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("got %s\nwant %q in it", text, part)
		}
	}
}
