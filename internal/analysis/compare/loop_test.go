package compare

import (
	"cmp"
	"math/rand/v2"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/modeltest"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A stall is what a made-up program does in every step, before its kernel.
type stall struct {
	kind     model.LossKind
	micros   float64
	function string
	line     int
	reason   string
}

// A loop is a made-up program. Each step is a range "step", which holds its stalls and a kernel.
type loop struct {
	stalls     []stall
	steps      int     // 1000 if 0
	kernel     float64 // in microseconds; 1000 if 0
	collective float64 // the length of an NCCL kernel after it
	seed       uint64  // if not 0, lengths vary from step to step and from run to run
	seen       float64 // the part of the run that the hooks saw; all if 0
	tail       float64 // seconds after the last step
	between    string
	noGPU      bool
	lostWork   bool // the report has the launches, and no kernels
}

func (l loop) run(name string) *Run { return NewRun(name, l.findings()) }

func (l loop) findings() *analysis.Findings {
	const step, kernel, nccl = 1, 2, 3
	p := modeltest.Hooked(0)
	p.Moves, p.Stacks[99] = []model.Move{{Goroutine: 1, TID: 7}}, nil
	r := &model.Report{Names: []string{"", "step", "kernel", "ncclDevKernel_AllReduce"}}
	for i, s := range l.stalls {
		p.Stacks[model.StackID(i+1)] = event.Stack{{Function: cmp.Or(s.function, "main.main"), File: "main.go", Line: s.line, Origin: event.MainModule}}
		r.Names = append(r.Names, s.reason)
	}
	random, at := rand.New(rand.NewPCG(l.seed, 0)), int64(1000)
	speed := 0.9 + 0.2*random.Float64()
	next := func(micros float64) interval.Span {
		at += int64(micros * 1000)
		return interval.Span{Start: at - int64(micros*1000), End: at}
	}
	launch := func(name model.Name, micros float64) {
		id := uint32(len(p.Work) + 1)
		p.Calls = append(p.Calls, model.Call{Span: next(1), Correlation: id, TID: 7})
		p.Work = append(p.Work, model.Work{Span: next(micros), Correlation: id, Name: name})
	}
	for range cmp.Or(l.steps, 1000) {
		start := at
		for i, s := range l.stalls {
			if l.seed != 0 {
				s.micros *= speed * random.ExpFloat64()
			}
			span := next(s.micros)
			p.Losses = append(p.Losses, model.Loss{Span: span, Busy: span.Len(), Goroutine: 1, Kind: s.kind, Stack: model.StackID(i + 1), Reason: model.Name(nccl + 1 + i)})
		}
		if launch(kernel, cmp.Or(l.kernel, 1000)); l.collective > 0 {
			launch(nccl, l.collective)
		}
		p.Ranges = append(p.Ranges, model.Range{Span: interval.Span{Start: start, End: at}, Name: step, TID: 7})
	}
	at += int64(l.tail * 1e9)
	p.Decoded = []model.Decoded{{Span: interval.Span{End: int64(float64(at) * cmp.Or(l.seen, 1))}, GC: true, Sched: true}}
	if l.noGPU {
		p.Work, p.Calls = nil, nil
	} else if l.lostWork {
		p.Work = nil
	}
	r.Processes = []*model.Process{p.Model()}
	return analysis.Analyze(r, analysis.Options{MinGap: analysis.DefaultMinGap, Between: l.between})
}

func assist(micros float64) stall {
	return stall{kind: model.Assist, micros: micros, function: "main.decode", line: 10}
}
func sleep(micros float64) stall {
	return stall{kind: model.Blocked, micros: micros, function: "main.read", line: 20, reason: event.ReasonSleep}
}

func stalling(stalls ...stall) loop { return loop{stalls: stalls} }

func (l loop) with(change func(*loop)) loop {
	change(&l)
	return l
}
