package sink

// A Recording is the built-in recorder, which can hold more than a tool takes.
type Recording interface {
	Sink
	// CarryGPU writes packed GPU records. Carriers keep their order in the file.
	CarryGPU(at int64, packed []byte)
	// Draw writes a slice for trace viewers. gonvtx's own reader ignores it.
	Draw(Slice)
	// WriteForeign writes what a C library has annotated.
	WriteForeign(Foreign)
}

// A Foreign is a mark or a range that a C library made through NVTX, on the thread TID.
type Foreign struct {
	Domain     *Domain
	Name       Text
	Start, End int64
	TID        uint32
	IsRange    bool
}

// A LaneKind says what a lane of a trace viewer shows.
type LaneKind uint8

const (
	ThreadLane LaneKind = iota
	GoroutineLane
	StreamLane
	// LossLane shows the spans that may lack GPU work.
	LossLane
)

// A Lane is one row of a process in a trace viewer.
type Lane struct {
	Kind   LaneKind
	Device uint32 // of a stream
	ID     uint64 // of the thread, goroutine or stream
	// Row is below StreamRows. It is above 0 for work that runs beside other work of its stream.
	Row uint8
}

// StreamRows is how many lanes one stream can have.
const StreamRows = 16

// A Slice is a bar in a lane. The slices of one lane should nest.
type Slice struct {
	Lane       Lane
	Name       string // any bytes
	Start, End int64
	// A slice can stand for Count shorter ones, whose total length is Busy.
	Count int
	Busy  int64
	Bytes uint64
}
