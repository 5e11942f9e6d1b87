package event

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"unsafe"
)

// A Packer holds events in a twentieth of the room that they take as JSON. The
// recorder uses it when they come faster than anyone would read them on a
// timeline. They travel in the field "packed" of a carrier: a Blocked that sums
// nothing, and that tells a reader which cannot unpack it that waits are missing.
//
// The text is base64 of varints. A string is its number, counted from 0 in each
// carrier; a new number is followed by the string's length and bytes. An event
// is its message as a string, its start less the previous one's (signed, and
// for the first less the carrier's), its length, and its fields' values. Only
// the first event with a message says which those are, just after the message:
// their count, and for each its name as a string and 1 for text, else 0.
type Packer struct {
	first       int64  // the first event's start
	previous    int64  // and the last one's
	start, end  int64  // of them all
	head, body  []byte // before the first event's start, and after it
	encoded     []byte // the last carrier's text
	strings     map[string]uint64
	description [KindCount]bool
}

// Packable reports whether a Packer takes events of kind k.
func (k Kind) Packable() bool {
	switch k {
	case Assist, Sweep, Runnable, Blocked, OnThread, Call, Sample, Created, Calls:
		return true
	}
	return false
}

// Len returns the number of bytes held.
func (p *Packer) Len() int { return len(p.body) }

func (p *Packer) number(n uint64) { p.body = binary.AppendUvarint(p.body, n) }

func (p *Packer) text(s string) {
	n, known := p.strings[s]
	if !known {
		n = uint64(len(p.strings))
		p.strings[s] = n
	}
	if p.number(n); !known {
		p.number(uint64(len(s)))
		p.body = append(p.body, s...)
	}
}

// packedFields leaves out the last fields, "site" and "packed", which no packed event needs.
func (s *Spec) packedFields() []Field {
	end := len(s.Fields)
	for s.Fields[end-1].Name == "site" || s.Fields[end-1].Name == "packed" {
		end--
	}
	return s.Fields[:end]
}

// Add packs e, which must be Packable.
func (p *Packer) Add(e *Event) {
	if p.strings == nil {
		p.strings = map[string]uint64{}
	}
	s, isFirst := &specs[e.Kind], len(p.strings) == 0
	fields := s.packedFields()
	if p.text(s.Message); !p.description[e.Kind] {
		p.description[e.Kind] = true
		p.number(uint64(len(fields)))
		for _, f := range fields {
			p.text(f.Name)
			p.number(Bit(f.IsText))
		}
	}
	if isFirst { // the carrier's start is not known yet
		p.head, p.body = append(p.head[:0], p.body...), p.body[:0]
		p.first, p.start, p.end = e.Start, e.Start, e.End
	} else {
		p.body = binary.AppendVarint(p.body, e.Start-p.previous)
	}
	p.previous, p.start, p.end = e.Start, min(p.start, e.Start), max(p.end, e.End)
	p.number(uint64(e.End - e.Start))
	for i := range fields {
		if f := &fields[i]; f.IsText {
			p.text(*f.Text(e))
		} else {
			p.number(*f.Number(e))
		}
	}
}

// Carrier returns the event that holds all that were added, and empties p.
// Its text is valid only until the next call, so that packing makes no garbage.
func (p *Packer) Carrier() Event {
	p.head = append(binary.AppendVarint(p.head, p.first-p.start), p.body...)
	p.encoded = base64.StdEncoding.AppendEncode(p.encoded[:0], p.head)
	e := Event{Kind: Blocked, Start: p.start, End: p.end, Exact: true, Reason: ReasonOverflowCallers}
	e.Packed = unsafe.String(unsafe.SliceData(p.encoded), len(p.encoded))
	clear(p.strings)
	p.body, p.description = p.body[:0], [KindCount]bool{}
	return e
}

var errPacked = errors.New(`its field "packed" is damaged`)

type unpacker struct {
	rest    []byte
	strings []string
	failed  bool
}

func (u *unpacker) number() uint64 {
	n, size := binary.Uvarint(u.rest)
	if size <= 0 {
		u.rest, u.failed = nil, true
		return 0
	}
	u.rest = u.rest[size:]
	return n
}

func (u *unpacker) text() string {
	n := u.number()
	if n == uint64(len(u.strings)) {
		if size := u.number(); size <= uint64(len(u.rest)) {
			u.strings, u.rest = append(u.strings, string(u.rest[:size])), u.rest[size:]
		}
	}
	if n >= uint64(len(u.strings)) {
		u.rest, u.failed = nil, true
		return ""
	}
	return u.strings[n]
}

// A packedLayout is a kind's fields, as the release that wrote them had them.
type packedLayout struct {
	kind   Kind
	fields []packedField
}

type packedField struct {
	known  *Field // nil if this release has no such field
	isText bool
}

func (u *unpacker) layout(message string) *packedLayout {
	var e Event
	e.Kind, _ = KindOf(Domain, message, true)
	l := &packedLayout{kind: e.Kind}
	for n := u.number(); n > 0 && !u.failed; n-- {
		name, isText := u.text(), u.number() != 0
		l.fields = append(l.fields, packedField{e.field(name, isText), isText})
	}
	return l
}

// Unpack calls visit with each event in a carrier. Each is good until visit returns.
func Unpack(carrier *Event, visit func(*Event)) error {
	data, err := base64.StdEncoding.DecodeString(carrier.Packed)
	u, layouts := unpacker{rest: data, failed: err != nil}, map[string]*packedLayout{}
	var e Event
	for at := carrier.Start; len(u.rest) > 0 && !u.failed; {
		message := u.text()
		l := layouts[message]
		if l == nil {
			l = u.layout(message)
			layouts[message] = l
		}
		zigzag := u.number()
		at += int64(zigzag>>1) ^ -int64(zigzag&1)
		e = Event{Kind: l.kind, Exact: true, Start: at, End: at + int64(u.number())}
		for _, f := range l.fields {
			switch {
			case f.known == nil && f.isText:
				u.text()
			case f.known == nil:
				u.number()
			case f.isText:
				*f.known.Text(&e) = u.text()
			default:
				*f.known.Number(&e) = u.number()
			}
		}
		if !u.failed && e.Kind.Packable() {
			visit(&e)
		}
	}
	if u.failed {
		return errPacked
	}
	return nil
}
