package recorder

import (
	"math"
	"strconv"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/sink"
)

const hex = "0123456789abcdef"

// appendHead begins an event. The comma comes first, so that the file is a
// whole array wherever it is closed.
func (r *recorder) appendHead(b []byte, phase byte, d *sink.Domain, name []byte, tid uint32, at int64) []byte {
	b = appendString(append(b, ",\n"+`{"name":`...), name)
	if b = append(b, `,"cat":`...); d.Index == 0 {
		b = append(b, `"`+event.DefaultDomain+`"`...)
	} else {
		b = appendString(b, d.Name)
	}
	b = append(append(b, `,"ph":"`...), phase)
	ns := max(at-r.origin, 0) // viewers drop events with negative times
	b = strconv.AppendInt(append(b, `","ts":`...), ns/1000, 10)
	b = append(b, '.', byte('0'+ns/100%10), byte('0'+ns/10%10), byte('0'+ns%10))
	return r.appendThread(b, tid)
}

func (r *recorder) appendThread(b []byte, tid uint32) []byte {
	b = append(append(b, `,"pid":`...), r.pid...)
	return strconv.AppendUint(append(b, `,"tid":`...), uint64(tid), 10)
}

func (r *recorder) appendThreadName(b []byte, tid uint32, name []byte) []byte {
	b = r.appendThread(append(b, ",\n"+`{"name":"thread_name","ph":"M"`...), tid)
	return append(appendString(append(b, `,"args":{"name":`...), name), "}}"...)
}

// appendStyle opens an event's arguments.
func (r *recorder) appendStyle(b []byte, d *sink.Domain, id, color uint32) []byte {
	b = append(b, `,"args":{"color":"#`...)
	for shift := 28; shift >= 0; shift -= 4 {
		b = append(b, hex[color>>shift&15])
	}
	b = append(b, '"')
	if id != 0 {
		b = strconv.AppendUint(appendKey(b, "category"), uint64(id), 10)
		if name, ok := (*r.categories.Load())[category{d.Index, id}]; ok {
			b = appendString(appendKey(b, "category_name"), name)
		}
	}
	return b
}

func appendID(b []byte, id uint64) []byte {
	return append(strconv.AppendUint(append(b, `,"id":"0x`...), id, 16), '"')
}

func appendKey(b []byte, key string) []byte {
	return append(append(append(b, `,"`...), key...), `":`...)
}

// appendString quotes s, which is valid UTF-8.
func appendString[S ~string | ~[]byte](b []byte, s S) []byte {
	b = append(b, '"')
	for i := range len(s) {
		switch c := s[i]; {
		case c == '"' || c == '\\':
			b = append(b, '\\', c)
		case c < ' ':
			b = append(b, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		default:
			b = append(b, c)
		}
	}
	return append(b, '"')
}

func appendNumber(b []byte, t sink.Type, bits uint64) []byte {
	switch t {
	case sink.Int64:
		return strconv.AppendInt(b, int64(bits), 10)
	case sink.Int32:
		return strconv.AppendInt(b, int64(int32(bits)), 10)
	case sink.Float64:
		return appendFloat(b, math.Float64frombits(bits), 64)
	case sink.Float32:
		return appendFloat(b, float64(math.Float32frombits(uint32(bits))), 32)
	}
	return strconv.AppendUint(b, bits, 10)
}

func appendFloat(b []byte, v float64, size int) []byte {
	if math.IsNaN(v) || math.IsInf(v, 0) { // JSON has these only as strings
		return append(strconv.AppendFloat(append(b, '"'), v, 'g', -1, size), '"')
	}
	return strconv.AppendFloat(b, v, 'g', -1, size)
}
