package render

import (
	"encoding/json"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/summary"
	"github.com/gonvtx/gonvtx/internal/event"
)

// jsonVersion goes up if a member is removed or changes its meaning.
const jsonVersion = 1

// A document is all of the JSON but the gaps. A pointer is null where the figure is not known.
type document struct {
	Version      int               `json:"version"`
	Source       string            `json:"source"`
	Complete     bool              `json:"complete"`
	Verdict      string            `json:"verdict"`
	Notes        []string          `json:"notes"`
	Advice       []string          `json:"advice"`
	Remedies     []jsonRemedy      `json:"remedies"`
	MinGap       int64             `json:"min_gap_ns"`
	Between      string            `json:"between,omitempty"`
	Run          jsonRun           `json:"run"`
	IdleShare    *float64          `json:"idle_share"`
	GCShare      *float64          `json:"gc_share"`
	GCBounds     *[2]float64       `json:"gc_share_bounds"`
	GCCycles     int               `json:"gc_cycles"`
	Pace         jsonPace          `json:"pace"`
	Totals       json.RawMessage   `json:"totals"`
	Devices      []jsonDevice      `json:"devices"`
	Sites        []jsonSite        `json:"sites"`
	GPUSites     []jsonGPUSite     `json:"gpu_sites"`
	Worst        []jsonWorst       `json:"worst_gaps"`
	Ranges       []jsonRange       `json:"ranges"`
	Allocated    *uint64           `json:"allocated_bytes"`
	AllocSites   []jsonAllocSite   `json:"allocation_sites"`
	Allocs       []jsonAlloc       `json:"allocations"`
	Goroutines   []jsonGoroutine   `json:"goroutines"`
	GCSites      []jsonGCLine      `json:"gc_sites,omitempty"`
	Settings     *jsonSettings     `json:"settings"`
	DeviceMemory *jsonDeviceMemory `json:"device_memory"`
	Overhead     *jsonOverhead     `json:"overhead"`
	StartUp      *jsonPhase        `json:"start_up,omitempty"`
	Steady       *jsonPhase        `json:"steady_state,omitempty"`
	GPU          *document         `json:"gpu,omitempty"`
}

type jsonRemedy struct {
	Kind  string            `json:"kind"`
	Text  string            `json:"text"`
	Saves int64             `json:"saves_ns"`
	Env   map[string]string `json:"env,omitempty"`
}

type jsonDevice struct {
	PID       uint32          `json:"pid"`
	Device    uint32          `json:"device"`
	GPU       uint32          `json:"gpu"`
	Start     int64           `json:"start_ns"`
	Duration  int64           `json:"duration_ns"`
	Work      int             `json:"work_count"`
	ShortGaps int64           `json:"short_gaps_ns"`
	IdleShare *float64        `json:"idle_share"`
	GCShare   *float64        `json:"gc_share"`
	Totals    json.RawMessage `json:"totals"`
}

type jsonFrame struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
}

type jsonLocation struct {
	jsonFrame
	Caller *jsonFrame `json:"caller,omitempty"`
}

type jsonSite struct {
	jsonLocation
	Cause       string          `json:"cause"`
	Time        int64           `json:"ns"`
	Basis       string          `json:"basis"`
	Goroutine   string          `json:"goroutine,omitempty"`
	Reason      string          `json:"reason,omitempty"`
	Waker       string          `json:"waker,omitempty"`
	WakerAt     *jsonFrame      `json:"waker_site,omitempty"`
	WaitAt      *jsonFrame      `json:"wait_site,omitempty"`
	Until       *jsonFrame      `json:"until,omitempty"`
	Callee      *jsonFrame      `json:"callee,omitempty"`
	Via         []string        `json:"via,omitempty"`
	Chain       []jsonStep      `json:"chain,omitempty"`
	Outside     summary.Outside `json:"blocked_on,omitempty"`
	WaitCount   int64           `json:"waits,omitempty"`
	WaitTime    int64           `json:"waits_ns,omitempty"`
	InPID       uint32          `json:"culprit_pid,omitempty"`
	IsBrokenOff bool            `json:"chain_breaks_off,omitempty"`
	IsHeldUp    bool            `json:"held_up_pause,omitempty"`
}

type jsonStep struct {
	Goroutine string        `json:"goroutine"`
	At        *jsonFrame    `json:"wait_site,omitempty"`
	Means     summary.Means `json:"means"`
}

type jsonPhase struct {
	Start     int64           `json:"start_ns"`
	End       int64           `json:"end_ns"`
	IdleShare *float64        `json:"idle_share"`
	Totals    json.RawMessage `json:"totals"`
	Sites     []jsonSite      `json:"sites"`
}

type jsonGPUSite struct {
	jsonLocation
	Time     int64 `json:"ns"`
	Launches int   `json:"launches"`
	Sampled  int   `json:"sampled"`
	Inferred int   `json:"inferred"`
}

type jsonWorst struct {
	Start    int64    `json:"start_ns"`
	Duration int64    `json:"duration_ns"`
	PID      uint32   `json:"pid"`
	Device   uint32   `json:"device"`
	Site     jsonSite `json:"site"`
}

type jsonRange struct {
	Name     string          `json:"name"`
	Count    int             `json:"count"`
	CPU      int64           `json:"cpu_ns"`
	GPU      int64           `json:"gpu_ns"`
	Launches int             `json:"launches"`
	P50      int64           `json:"p50_ns"`
	P99      int64           `json:"p99_ns"`
	GCShare  *float64        `json:"gc_share"`
	Causes   json.RawMessage `json:"causes"`
	Slowest  json.RawMessage `json:"slowest_causes"`
	Sites    []jsonSite      `json:"sites,omitempty"`
}

type jsonAllocSite struct {
	jsonLocation
	Bytes uint64 `json:"bytes"`
	Live  uint64 `json:"live_bytes"`
	Count uint64 `json:"count"`
}

type jsonGroup struct {
	PID       uint32 `json:"pid"`
	Function  string `json:"function,omitempty"`
	Goroutine uint64 `json:"goroutine"`
}

type jsonAlloc struct {
	jsonGroup
	Count   int    `json:"count"`
	Bytes   uint64 `json:"bytes"`
	Largest uint64 `json:"largest_bytes"`
}

type jsonGoroutine struct {
	jsonGroup
	Members int             `json:"count"`
	Totals  json.RawMessage `json:"totals"`
}

type jsonSettings struct {
	GCPercent       int     `json:"gogc"`
	MemoryLimit     uint64  `json:"memory_limit_bytes"`
	MaxProcs        int     `json:"gomaxprocs"`
	CPUs            int     `json:"cpus"`
	ContainerCPUs   float64 `json:"container_cpus"`
	ContainerMemory uint64  `json:"container_memory_bytes"`
}

type jsonDeviceMemory struct {
	Frees        int    `json:"frees"`
	ByFinalizers int    `json:"frees_by_finalizers"`
	Peak         *int64 `json:"peak_bytes"`
	Waiting      *int64 `json:"waiting_bytes"`
}

type jsonOverhead struct {
	Span      int64   `json:"duration_ns"`
	CPU       int64   `json:"cpu_ns"`
	Tracer    int64   `json:"tracer_ns"`
	Heap      uint64  `json:"heap_bytes"`
	Allocated uint64  `json:"allocated_bytes"`
	Cycles    float64 `json:"gc_cycles"`
	Events    uint64  `json:"events"`
	Distorts  bool    `json:"distorts"`
}

// convert never returns nil, so an empty list is [] and not null.
func convert[From, To any](list []From, f func(From) To) []To {
	out := make([]To, len(list))
	for i, v := range list {
		out[i] = f(v)
	}
	return out
}

func ifKnown[T any](known bool, value T) *T {
	if !known {
		return nil
	}
	return &value
}

func share(known bool, part, whole int64) *float64 {
	return ifKnown(known && whole > 0, float64(part)/float64(max(whole, 1)))
}

func newFrame(f *event.Frame) *jsonFrame {
	if f == nil {
		return nil
	}
	return &jsonFrame{f.Function, f.File, f.Line}
}

func newLocation(l summary.Location) jsonLocation {
	if l.Frame == nil {
		return jsonLocation{}
	}
	return jsonLocation{*newFrame(l.Frame), newFrame(l.Caller)}
}

func newSite(s summary.Site) jsonSite {
	j := jsonSite{
		jsonLocation: newLocation(s.Location), Cause: s.Cause.String(), Time: s.Time, Basis: s.Basis.String(),
		Goroutine: s.Goroutine, Reason: s.Reason, Waker: s.Waker, WakerAt: newFrame(s.WakerAt.Frame),
		WaitAt: newFrame(s.WaitAt.Frame), Until: newFrame(s.Until.Frame), Callee: newFrame(s.CalleeFrame()),
		Outside: s.Outside, InPID: s.InPID, IsBrokenOff: s.IsBrokenOff, IsHeldUp: s.IsHeldUp,
	}
	if s.Outside != "" {
		j.WaitCount, j.WaitTime = s.WaitCount, s.WaitTime
	}
	for i, step := range s.Via {
		j.Chain = append(j.Chain, jsonStep{step.Goroutine, newFrame(step.At.Frame), step.Means})
		if i > 0 {
			j.Via = append(j.Via, step.Goroutine)
		}
	}
	return j
}

func newPhase(f *summary.Findings, p *summary.Phase) *jsonPhase {
	return &jsonPhase{
		p.During.Start, p.During.End, share(true, p.IdleTime(), p.Length), causes(&p.Split),
		newSites(f, p.Sites),
	}
}

// newSites leaves the list empty for a report with no stacks.
func newSites(f *summary.Findings, sites []summary.Site) []jsonSite {
	if !f.HasStacks {
		sites = nil
	}
	return convert(sites, newSite)
}

func causes(s *attribute.Split) json.RawMessage { return appendCauses(nil, s, false) }

func newDocument(f *summary.Findings) document {
	idle, span, _ := f.Idle()
	least, most := f.GCShareBounds()
	knowsGC := slices.ContainsFunc(f.Devices, func(d *attribute.Device) bool {
		return d.GCShare() == least && summary.KnowsGC(&d.Totals, d.Length())
	})
	doc := document{
		Version: jsonVersion, Source: f.Source, Complete: f.Complete, Verdict: f.Verdict,
		Notes:    append([]string{}, f.Notes...),
		Advice:   convert(f.Advice, summary.Advice.String),
		Remedies: convert(f.Advice, func(a summary.Advice) jsonRemedy { return jsonRemedy{a.Kind, a.Text, a.Saves, a.Env} }),
		MinGap:   int64(f.Options.MinGap), Between: f.Options.Between, IdleShare: share(true, idle, span),
		GCShare:  ifKnown(knowsGC && summary.KnowsGC(&f.Totals, f.Span()), least),
		GCBounds: ifKnown(span > 0, [2]float64{least, most}), GCCycles: f.Heap.Cycles,
		Totals: appendCauses(nil, &f.Totals, true), Sites: newSites(f, f.Sites),
		Allocated: ifKnown(f.Allocated > 0, f.Allocated),
	}
	doc.Devices = convert(f.Devices, func(d *attribute.Device) jsonDevice {
		span := d.Length()
		return jsonDevice{
			d.Process.PID, d.ID, d.GPU.Number, d.Span.Start, span, d.WorkCount, d.ShortGaps,
			share(true, d.Idle(), span), share(summary.KnowsGC(&d.Totals, span), d.Totals.GC(), span), causes(&d.Totals),
		}
	})
	doc.GPUSites = convert(f.GPUSites, func(s summary.GPUSite) jsonGPUSite {
		return jsonGPUSite{newLocation(s.Location), s.Time, s.Count, s.Sampled, s.Inferred}
	})
	doc.Worst = convert(f.Worst, func(w summary.Worst) jsonWorst {
		return jsonWorst{w.Start, w.Len(), w.Device.Process.PID, w.Device.ID, newSite(w.Site)}
	})
	doc.Ranges = convert(f.Ranges, func(r *attribute.RangeTotal) jsonRange {
		j := jsonRange{
			r.Name, r.Count, r.CPU, r.GPU, r.Launches, r.P50, r.P99,
			share(summary.KnowsGC(&r.Causes, r.CPU), r.Causes.GC(), r.CPU), causes(&r.Causes), causes(&r.Tail), nil,
		}
		if r == f.Request {
			j.Sites = newSites(f, f.RequestSites)
		}
		return j
	})
	doc.Run, doc.Pace = newRun(f), jsonPace(f.Pace)
	doc.addRuntime(f)
	if f.StartUp != nil {
		doc.StartUp, doc.Steady = newPhase(f, f.StartUp), newPhase(f, f.Steady)
	}
	if f.GPU != nil {
		doc.GPU = new(newDocument(f.GPU))
	}
	return doc
}

func (doc *document) addRuntime(f *summary.Findings) {
	doc.AllocSites = convert(f.AllocSites, func(s summary.AllocSite) jsonAllocSite {
		return jsonAllocSite{newLocation(s.Location), s.Bytes, s.Live, s.Count}
	})
	doc.Allocs = convert(f.Allocs, func(a summary.AllocTotal) jsonAlloc {
		return jsonAlloc{jsonGroup(a.Group), a.Count, a.Bytes, a.Largest}
	})
	doc.GCSites = convert(f.GCCost.Lines, newGCLine)
	doc.Goroutines = convert(f.Goroutines, func(g summary.GoroutineTotal) jsonGoroutine {
		return jsonGoroutine{jsonGroup(g.Group), g.Members, causes(&g.Split)}
	})
	if s := f.Heap.Settings; s != nil {
		doc.Settings = &jsonSettings{
			s.GCPercent, s.MemoryLimit, s.MaxProcs, s.CPUs, float64(s.ContainerMilliCPUs) / 1000, s.ContainerMemory,
		}
	}
	if m := f.Memory; m.Frees > 0 || m.Peak > 0 {
		doc.DeviceMemory = &jsonDeviceMemory{
			m.Frees, m.ByFinalizers, ifKnown(m.Peak > 0, m.Peak), ifKnown(m.Peak > 0, m.Waiting),
		}
	}
	if o := f.Overhead; o != nil {
		doc.Overhead = &jsonOverhead{o.Span, o.CPU, o.Tracer, o.OwnHeap, o.OwnBytes, o.OwnCycles(), o.Events, o.Distorts}
	}
}
