package event

// Under nsys, the GPU's work is in nsys's own tables. Only a recording holds
// the records of this file, packed in marks that are called carriers.
const (
	// GPUDomain is the domain of the carriers.
	GPUDomain = "gonvtx/gpu"
	// GPUCarrier is a carrier's message. Its time is the earliest start of its records.
	GPUCarrier = "GPU records"
	// GPUField is the argument that holds the records. GPUPacker gives the encoding.
	GPUField = "records"
	// LaneDomain is the domain of the slices that repeat records and events for trace viewers.
	LaneDomain = "gonvtx/lanes"
)

// A GPUKind says what a GPURecord is. Recordings store these numbers.
type GPUKind uint8

const (
	// The first four are work. Each has a Device, a Stream and the Correlation of its launch.
	GPUKernel GPUKind = iota
	GPUCopy
	GPUMemset
	GPUGraph

	// GPUCall is a call of CUDA's driver or runtime, on Thread.
	GPUCall
	// GPUWait says what the call with the same Correlation waited for, or made Stream wait for.
	GPUWait
	// GPUOverhead is time in which CUPTI did work of its own on Thread.
	GPUOverhead
	// GPUDevice gives the UUID of Device, as Name.
	GPUDevice

	// GPUSeen says that all work in its span is in the file before it, unless a
	// GPULost covers it. Nothing is known of time that no GPUSeen covers.
	GPUSeen
	// GPULost is a span that may lack work. Count records are known to be
	// missing from it, and Name is the reason.
	GPULost
	// GPUUnavailable says that the program uses CUDA, and in Name why its work is not recorded.
	GPUUnavailable

	gpuKindCount
)

// IsWork reports whether records of kind k keep a device busy.
func (k GPUKind) IsWork() bool { return k <= GPUGraph }

// Reasons for a GPULost.
const (
	GPULostDropped    = "dropped"
	GPULostUnfinished = "unfinished"
	// GPULostUntraced is for kernels that were launched, and that CUPTI neither recorded nor counted.
	GPULostUntraced = "untraced"
)

// Values of GPURecord.Direction. They are CUPTI's. Those in between involve CUDA arrays.
const (
	CopyHostToDevice   = 1
	CopyDeviceToHost   = 2
	CopyHostToArray    = 3
	CopyArrayToHost    = 4
	CopyDeviceToDevice = 8
	CopyHostToHost     = 9
	CopyPeerToPeer     = 10
)

// Values of GPURecord.From and GPURecord.To. They are CUPTI's, which has more for the device's memory.
const (
	MemoryPageable = 1
	MemoryPinned   = 2
	MemoryDevice   = 3
)

// Values of GPURecord.Wait. They are CUPTI's.
const (
	HostWaitsForEvent   = 1
	StreamWaitsForEvent = 2
	HostWaitsForStream  = 3
	HostWaitsForContext = 4
)

// A GPURecord is one thing that a GPU or CUDA did.
type GPURecord struct {
	Kind GPUKind
	// Start and End are nanoseconds, on the clock of the runtime's events.
	Start, End int64
	// Name is a kernel's short name, or a call's name with its version, as in "cuMemAlloc_v2".
	// It is good only until the function that was given the record returns.
	Name string
	// Correlation joins work and waits to the call that caused them.
	Correlation uint32

	Device, Stream uint64
	Graph          uint64 // 0 for work that is no part of a graph
	Thread         uint64
	Bytes          uint64 // of a copy or a memset
	Direction      uint64
	From, To       uint64 // the kinds of a copy's memory
	Wait           uint64
	Event          uint64 // the CUDA event of a wait
	Count          uint64
}

const gpuNumberCount = 11

// numbers is the table of a record's numeric fields. Recordings store their
// places in it, so a new field goes at the end.
func (r *GPURecord) numbers() [gpuNumberCount]*uint64 {
	return [...]*uint64{
		&r.Device, &r.Stream, &r.Graph, &r.Thread, &r.Bytes, &r.Direction, &r.From, &r.To, &r.Wait, &r.Event, &r.Count,
	}
}
