// Package sink defines what the library needs from whatever records its
// events: an injected tool, or the built-in recorder.
//
// A [Sink] takes an [Event], which happens now, or a [Timed], which has its own times and the fields of a [Schema].
// Package inject makes a [Tool], a sink that knows names by their handles. Package recorder makes a [Recording],
// a sink that also takes the GPU's records, slices for viewers and the ranges of C libraries. All names
// are [Text], which C can read in place.
package sink

import "github.com/gonvtx/gonvtx/internal/live/sys"

// A Sink records events. All methods are safe for concurrent use, also
// during and after Close, when they record nothing. Events travel by value
// because a pointer passed through an interface escapes to the heap.
type Sink interface {
	NewSchema(d *Domain, s *Schema) uint64 // the result goes into s.Handle

	NameCategory(d *Domain, id uint32, name Text)
	NameThread(tid uint32, name Text)
	// Sightings appends the threads that recorded since the last call.
	Sightings([]Sighting) []Sighting

	Mark(Event)
	Start(Event) (id uint64)
	End(d *Domain, m *Message, id uint64)
	// Push returns the 0-based depth in the thread's stack for the domain, or -1.
	// It goes on counting after Close, so that the caller can keep its thread
	// locks balanced. The stacks outlive a sink, so Pop is not a method.
	Push(Event) int
	Sample(d *Domain, counter *Message, value float64)

	// Deferred reports whether Submit works.
	Deferred() bool
	Submit(Timed)

	Initialize()
	Flush()
	// Hurry says that Close is near, so a slow output may no longer hold anyone up for long.
	Hurry()
	// Close ends the capture, and returns what went wrong in it.
	Close() error
}

// A Tool is a sink that takes handles in place of text. It is attached once,
// and serves every later capture. The results go into the Handle fields below.
type Tool interface {
	Sink
	NewDomain(name Text) uint64
	NewString(d *Domain, s Text) uint64
	NewCounter(d *Domain, name Text) uint64 // 0 if there are no counters
	Pop(*Domain) int
	// Detach ends the calling thread's pushed ranges, and all later calls.
	Detach()
}

// Text is valid UTF-8 without NULs, with a NUL just past its length so that C
// can read it in place. Make one with AppendText.
type Text []byte

// A Domain is a namespace of events. Index 0 is NVTX's default domain.
type Domain struct {
	Index  uint32
	Name   Text
	Handle uint64
}

// A Message is an event's text, registered with the tool unless Handle is 0.
type Message struct {
	Text   Text
	Handle uint64
	Color  uint32 // the default for events with this message
}

// A Type is the type of a payload or field. The numeric ones have the values
// of NVTX's payload types.
type Type uint8

const (
	None Type = iota
	Uint64
	Int64
	Float64
	Uint32
	Int32
	Float32
	String // only for the last fields of a schema; the values are Timed.Labels
)

// An Event happens at the moment it is handed over.
type Event struct {
	Domain      *Domain
	Message     *Message
	Payload     uint64 // the value's bits
	Category    uint32
	Color       uint32
	PayloadType Type
}

// MaxFields is the most fields that a Schema can have.
const MaxFields = 14

// A Schema gives the names and types of a Timed event's values.
type Schema struct {
	Range  bool // else a mark
	Fields []Field
	Handle uint64
}

// A Field is one named value.
type Field struct {
	Name string
	Type Type
	// Len is the exact length of a String for a tool, which would show any NULs after it.
	Len int
}

const (
	// MaxLabels is the most String fields that a Schema can have.
	MaxLabels = 3
	// MaxLabelBytes is their greatest total length for a tool.
	MaxLabelBytes = 192
)

// A Timed event carries its own times, on the clock of sys.Now. For a tool,
// its message must be registered.
type Timed struct {
	Domain     *Domain
	Schema     *Schema
	Message    *Message
	Labels     [MaxLabels]string // valid UTF-8
	Start, End int64
	Category   uint32
	Color      uint32
	Values     [MaxFields]uint64
}

// A Sighting is proof that a thread runs Go code. Name is empty if unknown.
type Sighting struct {
	TID  uint32
	Name sys.ThreadName
}
