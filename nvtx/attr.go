package nvtx

import (
	"image/color"
	"math"
	"unsafe"

	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/sink"
)

// An Attr is an option of an annotation. Of two of a kind the later counts.
// The zero Attr does nothing.
type Attr struct {
	bits    uint64
	message *capture.String
	kind    attrKind
	typ     sink.Type
}

type attrKind uint8

const (
	attrColor attrKind = iota + 1
	attrCategory
	attrPayload
	attrMessage
)

// Color sets the colour, as 0xAARRGGBB. Without it the colour comes from the
// message, and is the same in every run.
func Color(argb uint32) Attr { return Attr{kind: attrColor, bits: uint64(argb)} }

// ColorOf sets the colour from c. A nil c leaves the default. Converting a
// variable to color.Color can allocate, so call it outside hot loops.
func ColorOf(c color.Color) Attr {
	if c == nil {
		return Attr{}
	}
	return premultiplied(c.RGBA())
}

func premultiplied(r, g, b, a uint32) Attr {
	if a == 0 {
		return Color(0)
	}
	channel := func(v uint32) uint32 { return min(v*0xffff/a, 0xffff) >> 8 }
	return Color(a>>8<<24 | channel(r)<<16 | channel(g)<<8 | channel(b))
}

// Category puts the annotation in a category; see [Domain.NameCategory].
func Category(id uint32) Attr { return Attr{kind: attrCategory, bits: uint64(id)} }

// Message uses a registered string in place of the annotation's msg.
func Message(h StringHandle) Attr { return Attr{kind: attrMessage, message: h.s} }

// Number is the types that a payload can have.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 |
		~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr |
		~float32 | ~float64
}

// Payload attaches a number, which keeps its type. NVTX has 32-bit and 64-bit
// types only, so smaller integers are widened to 32 bits.
func Payload[T Number](v T) Attr {
	// These conditions are constants in each instantiation.
	a := Attr{kind: attrPayload, typ: sink.Uint64, bits: uint64(v)}
	if T(1)/2 != 0 {
		a.typ, a.bits = sink.Float64, math.Float64bits(float64(v))
		if unsafe.Sizeof(v) == 4 {
			a.bits = uint64(math.Float32bits(float32(v)))
		}
	} else if T(0)-1 < 0 {
		a.typ = sink.Int64
	}
	if unsafe.Sizeof(v) < 8 {
		a.typ += sink.Uint32 - sink.Uint64
		a.bits &= math.MaxUint32
	}
	return a
}
