package load

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/series"
	"github.com/gonvtx/gonvtx/internal/event"
)

// maxTime is about 100 days. Anything beyond is damage, and within it no sum
// of durations on one timeline can overflow.
const maxTime = 1 << 53

func plausible(s interval.Span) bool {
	return s.Start > -maxTime && s.Start <= s.End && s.End < maxTime
}

// A builder collects what any format holds. Several goroutines may add to it at
// once, each through a [lookup] of its own, as long as each list has one writer.
type builder struct {
	report *model.Report
	// ctx ends when the caller's does, or when the input is refused. Reading soon stops then.
	ctx    context.Context
	refuse context.CancelCauseFunc
	// tap, if set, gets the runtime's events in place of the model.
	tap func(pid uint32, e *event.Event)

	mu        sync.Mutex
	processes map[uint32]*process
	numbers   nameIndex

	devices, textBytes atomic.Int64 // for their limits
}

func newBuilder(ctx context.Context) *builder {
	ctx, refuse := context.WithCancelCause(ctx)
	return &builder{
		ctx: ctx, refuse: refuse,
		report:    &model.Report{Names: []string{""}, Store: new(series.Store)},
		processes: map[uint32]*process{},
	}
}

// name returns the number of a text, and the one copy of it.
func (b *builder) name(text []byte) (model.Name, string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	number, isNew := b.numbers.find(text, b.report.Names)
	if isNew {
		b.report.Names = append(b.report.Names, string(text))
		b.countText(len(text))
		if number > maxNames {
			b.refuse(errNames)
		}
	}
	return number, b.report.Names[number]
}

// countText counts text that stays in memory.
func (b *builder) countText(bytes int) {
	if b.textBytes.Add(int64(bytes)) > maxTextBytes {
		b.refuse(errText)
	}
}

// finish returns the report, unless reading it failed with err.
func (b *builder) finish(err error) (*model.Report, error) {
	defer b.refuse(nil)
	// Even after an error, the writers must be done before their store is closed.
	for _, pid := range slices.Sorted(maps.Keys(b.processes)) {
		p := b.processes[pid].finish()
		b.report.Processes = append(b.report.Processes, p)
		err = cmp.Or(err, checkCrowds(p))
	}
	if err := cmp.Or(context.Cause(b.ctx), err, b.report.Store.Err()); err != nil {
		b.report.Store.Close()
		return nil, err
	}
	return b.report, nil
}

// A lookup is one goroutine's way to a builder. It remembers answers, so that
// the goroutine seldom needs the lock.
type lookup struct {
	*builder
	recent *process
	known  map[string]model.Name
}

func (b *builder) newLookup() *lookup { return &lookup{builder: b, known: map[string]model.Name{}} }

func (l *lookup) process(pid uint32) *process {
	if l.recent != nil && l.recent.PID == pid {
		return l.recent
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.processes[pid] == nil {
		if len(l.processes) >= maxProcesses {
			l.refuse(errProcesses)
		}
		l.processes[pid] = newProcess(pid, l.report.Store)
	}
	l.recent = l.processes[pid]
	return l.recent
}

func (l *lookup) addRange(p *process, r model.Range) {
	// A longer range gets no more parts, so one damaged time does not refuse the report.
	p.rangeTime += min(r.Len(), int64(time.Hour))
	if p.rangeTime > int64(maxRangeHours*time.Hour) {
		l.refuse(errRangeTime)
	}
	p.ranges.Add(r)
}

func (l *lookup) addWork(p *process, w model.Work) {
	if !slices.Contains(p.devices, w.Device) {
		if l.devices.Add(1) > maxDevices {
			l.refuse(errDevices)
			return
		}
		p.devices = append(p.devices, w.Device)
	}
	p.work.Add(w)
}

// nameOf is name for the few texts that come again and again, such as reasons.
func (l *lookup) nameOf(text string) model.Name {
	if text == "" {
		return 0
	}
	number, ok := l.known[text]
	if !ok {
		number, text = l.name([]byte(text))
		l.known[text] = number
	}
	return number
}

// A process is a model.Process that is being filled.
type process struct {
	*model.Process
	ranges      *series.Writer[model.Range]
	work        *series.Writer[model.Work]
	calls       *series.Writer[model.Call]
	streamWaits *series.Writer[model.StreamWait]
	overhead    *series.Writer[model.Call]
	memory      *series.Writer[model.MemoryChange]
	pauses      *series.Writer[model.Pause]
	losses      *series.Writer[model.Loss]
	moves       *series.Writer[model.Move]
	births      *series.Writer[model.Birth]
	cCalls      *series.Writer[model.CCall]
	callCounts  *series.Writer[model.CallCount]
	samples     *series.Writer[model.Sample]
	throttles   *series.Writer[model.Throttle]
	pagings     *series.Writer[model.Paging]
	allocs      *series.Writer[model.Alloc]

	nativeSamples *series.Writer[model.NativeSample]
	native        nativeCode

	rangeTime int64
	devices   []uint32 // that have work
	gpuSeen   []interval.Span
	finishers []func()
	// wasForced is what the metrics source found out about cycles after it had written them, by their numbers.
	wasForced map[uint64]bool
}

func newProcess(pid uint32, store *series.Store) *process {
	p := &process{
		Process:   &model.Process{PID: pid, Stacks: map[model.StackID]event.Stack{}, GPUs: map[uint32]model.GPU{}},
		wasForced: map[uint64]bool{},
	}
	p.ranges = writerOf(p, store, &p.Ranges)
	p.work = writerOf(p, store, &p.Work)
	p.calls = writerOf(p, store, &p.Calls)
	p.streamWaits = writerOf(p, store, &p.StreamWaits)
	p.overhead = writerOf(p, store, &p.Overhead)
	p.memory = writerOf(p, store, &p.Memory)
	p.pauses = writerOf(p, store, &p.Pauses)
	p.losses = writerOf(p, store, &p.Losses)
	p.moves = writerOf(p, store, &p.Moves)
	p.births = writerOf(p, store, &p.Births)
	p.cCalls = writerOf(p, store, &p.CCalls)
	p.callCounts = writerOf(p, store, &p.CallCounts)
	p.samples = writerOf(p, store, &p.Samples)
	p.throttles = writerOf(p, store, &p.Throttles)
	p.pagings = writerOf(p, store, &p.Pagings)
	p.allocs = writerOf(p, store, &p.Allocs)
	p.nativeSamples = writerOf(p, store, &p.NativeSamples)
	return p
}

// writerOf returns a writer whose series the process's finish puts into result.
func writerOf[T interval.Bounded](p *process, store *series.Store, result *series.Series[T]) *series.Writer[T] {
	w := series.NewWriter[T](store)
	p.finishers = append(p.finishers, func() { *result = w.Finish() })
	return w
}

func (p *process) finish() *model.Process {
	for _, finish := range p.finishers {
		finish()
	}
	p.findUnseen()
	p.native.define(p.Stacks)
	for i := range p.Cycles {
		if forced, ok := p.wasForced[p.Cycles[i].Number]; ok {
			p.Cycles[i].Forced = forced
		}
	}
	return p.Process
}
