// Package sink defines what the library needs from whatever records its
// events: an injected tool, or the built-in recorder.
package sink

import "github.com/gonvtx/gonvtx/internal/live/sys"

// A Sink records events. All methods are safe for concurrent use, also
// during and after Close, when they record nothing. Events travel by value
// because a pointer passed through an interface escapes to the heap.
type Sink interface {
	// The results of these four go into the Handle fields below.
	NewDomain(name Text) uint64
	NewString(d *Domain, s Text) uint64
	NewSchema(d *Domain, s *Schema) uint64
	NewCounter(d *Domain, name Text) uint64 // 0 if there are no counters

	NameCategory(d *Domain, id uint32, name Text)
	NameThread(tid uint32, name Text)
	// Sightings appends the threads that recorded since the last call.
	Sightings([]Sighting) []Sighting

	Mark(Event)
	Start(Event) (id uint64)
	End(d *Domain, m *Message, id uint64)
	// Push and Pop keep a stack for each thread and domain, and return the
	// 0-based depth or -1. They go on counting after Close, so that the
	// caller can keep its thread locks balanced.
	Push(Event) int
	Pop(*Domain) int
	Sample(d *Domain, counter *Message, value float64)

	// Deferred reports whether Submit works.
	Deferred() bool
	Submit(Timed)

	Initialize()
	Flush()
	// Close ends the pushed ranges that it can reach, and stops recording.
	Close()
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

// A Message is an event's text, registered with the back end unless Handle is 0.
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
	String // only for the last field of a schema; the value is Timed.Label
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
const MaxFields = 6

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
	// Len is the exact length of a String, from 1 to MaxLabel. Tools would show any padding.
	Len int
}

// MaxLabel is the longest String field.
const MaxLabel = 40

// A Timed event carries its own times, on the clock of package clock. Its
// message must be registered.
type Timed struct {
	Domain     *Domain
	Schema     *Schema
	Message    *Message
	Label      string // ASCII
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
