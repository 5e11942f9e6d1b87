package profile

import (
	"cmp"
	"encoding/gob"
	"fmt"
	"io"
	"slices"

	"github.com/gonvtx/gonvtx/internal/event"
)

// Add adds other's time to p's, as if the two had been one run. It never changes other, and
// an empty Profile can take any. Devices and processes with the same ids become one.
//
// What cannot be added stays as the first profile had it: the settings, the sizes
// of the heap, and medians. Of two percentiles or two peaks, the higher is kept.
func (p *Profile) Add(other *Profile) {
	if len(p.Processes) == 0 {
		*p = *other
		p.Processes, p.Devices, p.Ranges, p.Samples, p.Worst, p.Lacks, p.GPU = nil, nil, nil, nil, nil, nil, nil
	}
	p.Span = p.Span.Hull(other.Span)
	p.BeforeHooks += other.BeforeHooks
	p.addCoverage(&other.Coverage)
	p.Processes = merge(p.Processes, other.Processes, func(q *Process) uint32 { return q.PID }, (*Process).add)
	p.Devices = merge(p.Devices, other.Devices, func(d *Device) [2]uint32 { return [2]uint32{d.PID, d.ID} }, (*Device).add)
	p.Ranges = merge(p.Ranges, other.Ranges, func(r *Range) string { return r.Name }, (*Range).add)
	slices.SortStableFunc(p.Ranges, func(a, b *Range) int { return cmp.Compare(b.CPU, a.CPU) })

	frames := event.Frames{}
	addAmount := func(sum, s *Sample) { sum.Add(&s.Amount) }
	p.Samples = merge(nil, slices.Concat(p.Samples, other.Samples).interned(frames), (*Sample).key, addAmount)

	p.Worst = slices.Concat(p.Worst, other.Worst)
	slices.SortStableFunc(p.Worst, func(a, b *WorstGap) int { return cmp.Compare(b.Len(), a.Len()) })
	p.Worst = p.Worst[:min(len(p.Worst), WorstCount)]
	for i, gap := range p.Worst {
		p.Worst[i] = new(*gap)
		p.Worst[i].Samples = gap.Samples.interned(frames)
	}
	if other.GPU != nil {
		p.GPU = cmp.Or(p.GPU, new(Profile))
		p.GPU.Add(other.GPU)
	}
}

// merge adds each of more to the item of list that has its key, or else appends it. It changes only copies.
func merge[T any, K comparable](list, more []*T, keyOf func(*T) K, add func(sum, item *T)) (merged []*T) {
	byKey := map[K]*T{}
	for _, item := range slices.Concat(list, more) {
		key := keyOf(item)
		if sum := byKey[key]; sum != nil {
			add(sum, item)
			continue
		}
		byKey[key] = new(*item)
		merged = append(merged, byKey[key])
	}
	return merged
}

func (p *Profile) addCoverage(other *Coverage) {
	p.Complete = p.Complete && other.Complete
	p.CutShort = cmp.Or(p.CutShort, other.CutShort)
	p.HasStacks = p.HasStacks || other.HasStacks
	p.HasWork = p.HasWork || other.HasWork
	p.IsDamaged = p.IsDamaged || other.IsDamaged
	p.HasBlindSpots = p.HasBlindSpots || other.HasBlindSpots
	for _, note := range other.Lacks {
		if !slices.Contains(p.Lacks, note) {
			p.Lacks = append(p.Lacks, note)
		}
	}
}

func (d *Device) add(other *Device) {
	d.Span = d.Span.Hull(other.Span)
	d.StartUp.End += other.StartUp.Len()
	d.Length += other.Length
	d.Unseen += other.Unseen
	if d.Shared != nil && other.Shared != nil {
		d.Shared = &Usage{d.Shared.Length + other.Shared.Length, d.Shared.Idle + other.Shared.Idle}
	}
	d.WorkCount += other.WorkCount
	d.LaunchCount += other.LaunchCount
	d.GapCount += other.GapCount
	d.Steps += other.Steps
	d.Inferred += other.Inferred
	d.Collectives.Add(&other.Collectives)
	d.PerSample = max(d.PerSample, other.PerSample)
}

func (r *Range) add(other *Range) {
	r.Count += other.Count
	r.CPU += other.CPU
	r.GPU += other.GPU
	r.Launches += other.Launches
	r.Causes.Add(&other.Causes)
	r.Tail.Add(&other.Tail)
	r.TailCount += other.TailCount
	r.P99 = max(r.P99, other.P99)
}

func (p *Process) add(other *Process) {
	p.Traced += other.Traced
	p.Heap.add(&other.Heap)
	p.SteadyHeap.add(&other.SteadyHeap)
	p.Pace.Cycles += other.Pace.Cycles
	p.Pace.Alone += other.Pace.Alone
	if p.Overhead != nil && other.Overhead != nil {
		a, b := p.Overhead, other.Overhead
		p.Overhead = &Overhead{
			Span: a.Span + b.Span, CPU: a.CPU + b.CPU, Tracer: a.Tracer + b.Tracer, Events: a.Events + b.Events,
			ProcessCPU: a.ProcessCPU + b.ProcessCPU,
			OwnBytes:   a.OwnBytes + b.OwnBytes, OwnHeap: max(a.OwnHeap, b.OwnHeap),
			Allocated: a.Allocated + b.Allocated, OwnCycles: a.OwnCycles + b.OwnCycles,
		}
	}
	p.Roles = merge(p.Roles, other.Roles, func(r *Role) string { return r.Function }, func(sum, r *Role) {
		sum.Members = max(sum.Members, r.Members)
		sum.Lost.Add(&r.Lost)
		sum.Lives += r.Lives
		sum.Present += r.Present
	})
}

func (h *Heap) add(other *Heap) {
	h.Cycles += other.Cycles
	h.Forced += other.Forced
	h.Limited += other.Limited
	h.Marking += other.Marking
	h.BusyInMarking += other.BusyInMarking
	h.Paused += other.Paused
	h.Resident = max(h.Resident, other.Resident)
}

// key is the same for the samples that differ only in their amounts. Their frames must be interned.
func (s *Sample) key() (key struct {
	Site
	rest string
}) {
	key.Site = s.Site
	key.rest = fmt.Sprint(s.Kind, s.Phase, s.PID, s.Device, s.IsBrief, s.Doubt, s.WorkKind, s.chainKey(), s.WholeStack().Definition(0),
		s.InC.IsKnown, s.InC.IsHelper, s.InC.WaitsIn)
	return key
}

// interned returns copies of the samples in which equal frames are one, so that sites can be compared with ==.
func (all Samples) interned(frames event.Frames) Samples {
	intern := func(pointers ...**event.Frame) {
		for _, f := range pointers {
			if *f != nil {
				*f = frames.Intern(**f)
			}
		}
	}
	copies := make(Samples, len(all))
	for i, original := range all {
		s := new(*original)
		s.Stack, s.Chain = slices.Clone(s.Stack), slices.Clone(s.Chain)
		intern(&s.Callee)
		for j := range s.Stack {
			intern(&s.Stack[j])
		}
		s.InC.Stack = slices.Clone(s.InC.Stack)
		for j := range s.InC.Stack {
			intern(&s.InC.Stack[j])
		}
		locations := []*Location{&s.Location, &s.WakerAt, &s.Until, &s.WaitAt}
		for j := range s.Chain {
			locations = append(locations, &s.Chain[j].At)
		}
		for _, at := range locations {
			intern(&at.Frame, &at.Caller)
		}
		copies[i] = s
	}
	return copies
}

// Save writes the profile for Load. The format is for the same build of gonvtx, and is no file for users to keep.
func (p *Profile) Save(w io.Writer) error { return gob.NewEncoder(w).Encode(p) }

// Load reads what Save wrote.
func Load(r io.Reader) (*Profile, error) {
	var saved, p Profile
	if err := gob.NewDecoder(r).Decode(&saved); err != nil {
		return nil, err
	}
	p.Add(&saved)
	return &p, nil
}
