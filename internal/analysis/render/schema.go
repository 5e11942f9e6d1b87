package render

import (
	"encoding/json"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// This file has the keys of the JSON. Users store it, so none may go or change its meaning.

// jsonVersion goes up if a member is removed or changes its meaning.
const jsonVersion = 1

// A document is all of the JSON but the gaps. A pointer is null where the figure is not known.
type document struct {
	Version      int               `json:"version"`
	Source       string            `json:"source"`
	Complete     bool              `json:"complete"`
	Verdict      string            `json:"verdict"`
	Site         *jsonFrame        `json:"site"`
	Notes        []string          `json:"notes"`
	Advice       []string          `json:"advice"`
	Remedies     []jsonRemedy      `json:"remedies"`
	Stages       []jsonStage       `json:"stages"`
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
	ShortGaps    jsonPart          `json:"short_gaps"`
	BeforeWork   jsonPart          `json:"before_work"`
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
	Kind      string            `json:"kind"`
	Text      string            `json:"text"`
	Saves     int64             `json:"saves_ns"`
	Env       map[string]string `json:"env,omitempty"`
	Site      *jsonFrame        `json:"site"`
	Speedup   *jsonSpeedup      `json:"speedup"`
	NextLimit *string           `json:"next_limit"`
}

type jsonSpeedup struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

type jsonStage struct {
	Name    string `json:"name"`
	Workers int    `json:"workers"`
	CPU     int64  `json:"cpu_ns"`
	Wait    int64  `json:"wait_ns"`
	Limits  bool   `json:"limits,omitempty"`
}

// A jsonPart is time that the document's own totals and sites leave out.
type jsonPart struct {
	Time   int64           `json:"ns"`
	Totals json.RawMessage `json:"totals"`
	Sites  []jsonSite      `json:"sites"`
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
	Native      *jsonNative     `json:"native,omitempty"`
	Via         []string        `json:"via,omitempty"`
	Chain       []jsonStep      `json:"chain,omitempty"`
	Outside     profile.Outside `json:"blocked_on,omitempty"`
	WaitCount   int64           `json:"waits,omitempty"`
	WaitTime    int64           `json:"waits_ns,omitempty"`
	InPID       uint32          `json:"culprit_pid,omitempty"`
	IsBrokenOff bool            `json:"chain_breaks_off,omitempty"`
	IsHeldUp    bool            `json:"held_up_pause,omitempty"`
}

type jsonStep struct {
	Goroutine string        `json:"goroutine"`
	At        *jsonFrame    `json:"wait_site,omitempty"`
	Means     profile.Means `json:"means"`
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
	Launches int64 `json:"launches"`
	Sampled  int64 `json:"sampled"`
	Inferred int64 `json:"inferred"`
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
	Count int64  `json:"count"`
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
	Process   int64   `json:"process_cpu_ns"`
	Heap      uint64  `json:"heap_bytes"`
	Allocated uint64  `json:"allocated_bytes"`
	Cycles    float64 `json:"gc_cycles"`
	Events    uint64  `json:"events"`
	Distorts  bool    `json:"distorts"`
}

// A jsonRun describes the run as a whole. With it, the JSON can stand in for the report in a comparison.
type jsonRun struct {
	Start      int64  `json:"start_ns"`
	Duration   int64  `json:"duration_ns"`
	PerSample  int64  `json:"sample_ns"`
	CutShort   string `json:"cut_short,omitempty"`
	From       string `json:"from,omitempty"`
	To         string `json:"to,omitempty"`
	FocusRange string `json:"focus_range,omitempty"`
	AboutRange bool   `json:"about_range,omitempty"`
}

type jsonPace struct {
	Cycles  int     `json:"cycles"`
	Alone   float64 `json:"cycles_alone"`
	Marking float64 `json:"marking_share"`
}

type jsonGCLine struct {
	jsonLocation
	Goroutine string          `json:"goroutine,omitempty"`
	Time      int64           `json:"ns"`
	Causes    json.RawMessage `json:"causes"`
}
