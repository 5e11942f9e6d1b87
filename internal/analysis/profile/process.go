package profile

import (
	"cmp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
)

// A Process is the figures of one process that belong to no stack.
type Process struct {
	PID      uint32
	HasHooks bool
	Traced   int64 // the time for which the hooks saw the runtime's events
	// UsesGPU says that it called CUDA, whether or not its work is in the profile.
	UsesGPU    bool
	HasSamples bool // of the CPU
	// Heap covers the whole run, and SteadyHeap only the time that advice is about.
	Heap, SteadyHeap Heap
	Pace             Pace
	Overhead         *Overhead // nil if the report does not say
	DeviceMemory     DeviceMemory
	Crowding         Crowding
	Roles            []*Role
	LargeAllocations []*LargeAllocations
}

// Heap sums up the collector's work. Its live heap and goal are the program's own, without gonvtx's memory.
type Heap struct {
	Cycles, Forced int
	Limited        int   // the cycles whose goal the memory limit had lowered
	Marking        int64 // the cycles' total length
	// BusyInMarking is the part of Marking in which the process's most idle device worked.
	BusyInMarking int64
	Paused        int64 // in pauses of any kind
	// Live is what the median cycle left, and Goal is what the runtime worked out from that, or 0.
	Live, Goal uint64
	// Resident is the most memory that the whole process held, C's too. It is 0 if the report does not say.
	Resident uint64
	MaxProcs int
	// Settings is those of the median cycle, or nil if the report does not say.
	Settings *model.Settings
}

// LimitBinds reports whether the memory limit, and not GOGC, decides when most cycles start.
func (h *Heap) LimitBinds() bool {
	return 2*h.Limited > h.Cycles-h.Forced && h.Settings != nil && h.Settings.MemoryLimit > 0
}

// UsableCPUs returns how many CPUs the machine and the container allow, or 0 if that is unknown.
func (h *Heap) UsableCPUs() int {
	switch s := h.Settings; {
	case s == nil:
		return 0
	case s.ContainerMilliCPUs > 0:
		return min(s.CPUs, (s.ContainerMilliCPUs+999)/1000)
	default:
		return s.CPUs
	}
}

// Overhead is what profiling cost a process.
type Overhead struct {
	Span              int64  // over which it was measured
	CPU, Tracer       int64  // gonvtx's own time, and an estimate of the time of Go's tracer
	ProcessCPU        int64  // the whole process's, with those two; 0 if unknown
	OwnBytes, OwnHeap uint64 // what gonvtx allocated and kept, as far as the collector counted it
	Events            uint64
	Allocated         uint64  // by the whole process
	OwnCycles         float64 // an estimate of the cycles that OwnBytes caused
}

// TracerShare returns the part of the program's time that went to Go's tracer. Busy goroutines share it, so it is less than its part of Span.
func (o *Overhead) TracerShare() float64 { return Ratio(o.Tracer, max(o.Span, o.ProcessCPU-o.CPU)) }

// DeviceMemory says how a process frees its memory on the GPU.
type DeviceMemory struct {
	Frees, ByFinalizers int // calls to CUDA
	// These need nsys's --cuda-memory-usage. Waiting is the most that finalizers
	// freed after one cycle, which is what had been waiting for it.
	Peak, Waiting int64
}

// leastLateFrees is the fewest frees by finalizers that show a habit, and not the end of one object.
const leastLateFrees = 10

// IsLeftToFinalizers reports whether finalizers do most of the freeing.
func (m DeviceMemory) IsLeftToFinalizers() bool {
	return 2*m.ByFinalizers > m.Frees && m.ByFinalizers >= leastLateFrees
}

// Crowding says what the system did while it kept the process's threads off the CPU.
type Crowding struct {
	IsOverQuota bool    // the container had used up its quota
	CThreads    float64 // how many threads of C's wanted a CPU
}

// A Group is the goroutines of one process that were started with one function
// or, where that is unknown, one goroutine.
type Group struct {
	PID      uint32
	Function string
	// Goroutine is the first of them. It is 0 for those that the hooks summed together.
	Goroutine uint64
}

// A Role is what a group of goroutines lost, each loss taken alone, and how many of them there were.
type Role struct {
	Group
	Members int  // that were reported one by one
	HasMore bool // the hooks summed the time of others without counting them
	Lost    Split
	// Lives adds up the time for which each existed in the steady state. Present is the time in which any did.
	Lives, Present int64
}

// Stalled returns the time that it lost to the runtime: not to the profiler, or by waiting of its own accord.
func (r *Role) Stalled() int64 { return r.Lost.Total() - r.Lost.By[Blocked] - r.Lost.By[Profiler] }

// LargeAllocations sums a group's large objects.
type LargeAllocations struct {
	Group
	Count          int
	Bytes, Largest uint64
}

// listLength bounds the lists by goroutine.
const listLength = 20

func (g Group) compare(other Group) int {
	return cmp.Or(cmp.Compare(g.Goroutine, other.Goroutine), cmp.Compare(g.PID, other.PID))
}

// StalledRoles returns the roles that lost most to the runtime, in order.
func (p *Profile) StalledRoles() (roles []*Role) {
	for _, process := range p.Processes {
		roles = append(roles, process.Roles...)
	}
	roles = slices.DeleteFunc(roles, func(r *Role) bool { return r.Stalled() <= 0 })
	slices.SortStableFunc(roles, func(a, b *Role) int {
		return cmp.Or(cmp.Compare(b.Stalled(), a.Stalled()), a.compare(b.Group))
	})
	return roles[:min(len(roles), listLength)]
}

// LargeAllocators returns the groups that allocated most in large objects, in order.
func (p *Profile) LargeAllocators() (all []*LargeAllocations) {
	for _, process := range p.Processes {
		all = append(all, process.LargeAllocations...)
	}
	slices.SortStableFunc(all, func(a, b *LargeAllocations) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), a.compare(b.Group))
	})
	return all[:min(len(all), listLength)]
}

// Allocated returns the true total of all allocations, or 0 if the report does not say.
// The samples are estimates, and miss what came after the last cycle but one.
func (p *Profile) Allocated() (bytes uint64) {
	for _, process := range p.Processes {
		if process.Overhead != nil {
			bytes += process.Overhead.Allocated
		}
	}
	return bytes
}
