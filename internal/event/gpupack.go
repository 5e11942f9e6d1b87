package event

import (
	"encoding/binary"
	"errors"
	"hash/maphash"
	"math/bits"
)

const (
	// MaxGPUName is the greatest length of a record's name in a recording.
	MaxGPUName = 1024
	// gpuCarrierBytes makes a carrier hold about 2,000 records, so that its names are a small part of it.
	gpuCarrierBytes = 16 << 10
	// maxGPURecordBytes allows for a name, and for every number at its longest.
	maxGPURecordBytes = MaxGPUName + (gpuNumberCount+8)*binary.MaxVarintLen64
	// maxGPUNames keeps the table of names half empty, so that a search in it is short and ends.
	maxGPUNames  = 256
	gpuNameSlots = 2 * maxGPUNames
)

// A GPUPacker packs records into about 8 bytes each. It allocates nothing and
// holds no pointers, so it can live outside the Go heap. The zero value is empty.
//
// The encoding is varints, and each carrier can be read alone. It opens with
// the first record's start, less the carrier's time. Each record then has:
//
//   - its kind;
//   - its start, less that of the record before it (signed; 0 for the first);
//   - its length;
//   - its correlation, less that of the record before it (signed);
//   - a mask of the fields that differ from the last record of the same kind.
//     Bit 0 is the name, and the next bits follow GPURecord.numbers;
//   - the value of each of those fields. A name is a number, counted from 1 in
//     each carrier, or 0 for none. A new number is followed by the name's
//     length and bytes.
//
// A reader skips the kinds and the fields that it does not know.
type GPUPacker struct {
	// The records begin after room for the opening number, which is known last.
	buffer [binary.MaxVarintLen64 + gpuCarrierBytes + maxGPURecordBytes]byte
	size   int

	first, earliest int64
	start           int64
	correlation     uint32
	last            [gpuKindCount]gpuFields

	names     [gpuNameSlots]packedName
	nameCount uint16
}

// gpuFields is a name's number, and then a record's numbers.
type gpuFields [1 + gpuNumberCount]uint64

// A packedName says where in the records a name is spelled. Its number is 0 in a free slot.
type packedName struct{ number, at, length uint16 }

var nameSeed = maphash.MakeSeed()

func (p *GPUPacker) records() []byte { return p.buffer[binary.MaxVarintLen64:][:p.size] }

// IsEmpty reports whether there is nothing to take.
func (p *GPUPacker) IsEmpty() bool { return p.size == 0 }

// IsFull reports whether Take must be called before the next Add.
func (p *GPUPacker) IsFull() bool { return p.size >= gpuCarrierBytes || p.nameCount >= maxGPUNames }

// Add packs r, which must not end before it starts.
func (p *GPUPacker) Add(r *GPURecord) {
	if p.IsEmpty() {
		p.first, p.earliest, p.start = r.Start, r.Start, r.Start
	}
	b := binary.AppendUvarint(p.records(), uint64(r.Kind))
	b = binary.AppendVarint(b, r.Start-p.start)
	b = binary.AppendUvarint(b, uint64(r.End-r.Start))
	b = binary.AppendVarint(b, int64(int32(r.Correlation-p.correlation)))
	p.start, p.correlation = r.Start, r.Correlation
	p.earliest = min(p.earliest, r.Start)

	var fields gpuFields
	var newName *packedName
	name := r.Name[:min(len(r.Name), MaxGPUName)]
	if name != "" {
		slot := p.slotOf(name)
		if slot.number == 0 {
			p.nameCount++
			slot.number, newName = p.nameCount, slot
		}
		fields[0] = uint64(slot.number)
	}
	for i, number := range r.numbers() {
		fields[1+i] = *number
	}

	var mask uint64
	for i := range fields {
		if fields[i] != p.last[r.Kind][i] {
			mask |= 1 << i
		}
	}
	p.last[r.Kind] = fields
	b = binary.AppendUvarint(b, mask)
	for ; mask != 0; mask &= mask - 1 {
		i := bits.TrailingZeros64(mask)
		b = binary.AppendUvarint(b, fields[i])
		if i == 0 && newName != nil {
			b = binary.AppendUvarint(b, uint64(len(name)))
			newName.at, newName.length = uint16(len(b)), uint16(len(name))
			b = append(b, name...)
		}
	}
	p.size = len(b)
}

// slotOf returns the slot that has the name, or the free one where it belongs.
func (p *GPUPacker) slotOf(name string) *packedName {
	for i := maphash.String(nameSeed, name); ; i++ {
		slot := &p.names[i%gpuNameSlots]
		if slot.number == 0 || string(p.records()[slot.at:][:slot.length]) == name {
			return slot
		}
	}
}

// Take returns a carrier's time and content, and empties p. The content is good until the next Add.
func (p *GPUPacker) Take() (at int64, packed []byte) {
	var opening [binary.MaxVarintLen64]byte
	length := binary.PutUvarint(opening[:], uint64(p.first-p.earliest))
	packed = p.buffer[len(opening)-length : len(opening)+p.size]
	copy(packed, opening[:length])

	p.size, p.correlation, p.nameCount = 0, 0, 0
	clear(p.last[:])
	clear(p.names[:])
	return p.earliest, packed
}

// ErrGPURecords says that a carrier cannot be read.
var ErrGPURecords = errors.New(`its field "` + GPUField + `" is damaged`)

// A gpuReader reads one carrier. After the first fault it has nothing left.
type gpuReader struct {
	rest   []byte
	names  []string
	failed bool
}

func (g *gpuReader) fail() { g.rest, g.failed = nil, true }

func (g *gpuReader) unsigned() uint64 {
	n, size := binary.Uvarint(g.rest)
	if size <= 0 {
		g.fail()
		return 0
	}
	g.rest = g.rest[size:]
	return n
}

func (g *gpuReader) signed() int64 {
	zigzag := g.unsigned()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

func (g *gpuReader) name() string {
	number := g.unsigned()
	if number == uint64(len(g.names)) {
		if length := g.unsigned(); length <= uint64(len(g.rest)) {
			g.names = append(g.names, string(g.rest[:length]))
			g.rest = g.rest[length:]
		}
	}
	if number >= uint64(len(g.names)) {
		g.fail()
		return ""
	}
	return g.names[number]
}

// UnpackGPU calls visit with each record of the carrier at that time. visit must not change or keep the record.
func UnpackGPU(at int64, packed []byte, visit func(*GPURecord)) error {
	g := gpuReader{rest: packed, names: []string{""}}
	var last [gpuKindCount + 1]GPURecord // the kinds of later releases share the spare one
	var correlation uint32
	at += int64(g.unsigned())
	for len(g.rest) > 0 {
		kind := GPUKind(min(g.unsigned(), uint64(gpuKindCount)))
		at += g.signed()
		length := int64(g.unsigned())
		correlation += uint32(g.signed())

		r := &last[kind]
		r.Kind, r.Start, r.End, r.Correlation = kind, at, at+length, correlation
		for mask := g.unsigned(); mask != 0; mask &= mask - 1 {
			switch i := bits.TrailingZeros64(mask); {
			case i == 0:
				r.Name = g.name()
			case i <= gpuNumberCount:
				*r.numbers()[i-1] = g.unsigned()
			default:
				g.unsigned()
			}
		}
		if !g.failed && kind < gpuKindCount {
			visit(r)
		}
	}
	if g.failed {
		return ErrGPURecords
	}
	return nil
}
