package model

import "github.com/gonvtx/gonvtx/internal/analysis/model/interval"

// A GPU is a device as the machine knows it.
type GPU struct {
	Number uint32
	// UUID is empty in older exports. The MIG slices of one card have one
	// Number, and a UUID each.
	UUID string
}

// Is reports whether two processes that use g and other compete for one GPU.
func (g GPU) Is(other GPU) bool {
	if g.UUID != "" && other.UUID != "" {
		return g.UUID == other.UUID
	}
	return g.Number == other.Number
}

// Work is something that ran on a GPU.
type Work struct {
	interval.Span
	Bytes       uint64 // of a copy or a memset
	Correlation uint32 // with the Call that launched it; a graph's nodes share one
	Name        Name
	Device      uint32
	Stream      uint32 // 0 if the report does not say
	Kind        WorkKind
	// IsPageable is set on a copy to or from host memory that is not pinned, such as a Go slice.
	IsPageable bool
}

// A WorkKind says what sort of thing a Work is.
type WorkKind uint8

const (
	Kernel WorkKind = iota
	Copy
	Memset
	// Graph is a whole CUDA graph, with whatever idle time there was inside it.
	Graph
	// Migration is a copy of unified memory, which a page fault starts and no call.
	Migration
)

// A Call is time that a thread spent in the CUDA API.
type Call struct {
	interval.Span
	Correlation uint32
	TID         uint32
	Name        Name
	Class       CallClass
}

// A CallClass says what a CUDA call is for. Only package load knows calls by name.
type CallClass uint8

const (
	OtherCall CallClass = iota
	LaunchCall
	GraphLaunchCall
	CopyCall     // a copy or a memset
	AllocateCall // of device memory
	FreeCall     // of device memory
	PinCall      // allocates, registers or frees pinned host memory
	WaitCall     // the thread waits for the GPU
	BarrierCall  // a stream is told to wait for an event or a value
	// HostFunctionCall queues a function of the host's in a stream, which is a barrier too.
	HostFunctionCall
)

// IsLaunch reports whether the call starts a kernel or a graph.
func (c CallClass) IsLaunch() bool { return c == LaunchCall || c == GraphLaunchCall }

// IsBarrier reports whether the call holds back the later work of a stream.
func (c CallClass) IsBarrier() bool { return c == BarrierCall || c == HostFunctionCall }

// A StreamWait says which stream the barrier call with that correlation was for.
type StreamWait struct {
	At                  int64
	Correlation, Stream uint32
}

// Bounds returns its time.
func (w StreamWait) Bounds() interval.Span { return instant(w.At) }

// A MemoryChange is device memory that was allocated, or if Bytes is negative freed.
type MemoryChange struct {
	At, Bytes           int64
	Correlation, Device uint32
}

// Bounds returns its time.
func (c MemoryChange) Bounds() interval.Span { return instant(c.At) }

// A GPULoss is a span from which Count of CUPTI's records are missing.
type GPULoss struct {
	interval.Span
	Count  int
	Reason string // as in event.GPULostDropped
}
