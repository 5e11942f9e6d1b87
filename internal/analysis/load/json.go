package load

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"iter"
	"math"
	"strconv"
)

// These read JSON in place, several times faster than encoding/json (see
// BenchmarkScanner). On text that is not valid they yield nonsense, but stay in
// bounds and finish.

const byteOrderMark = "\xef\xbb\xbf"

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// valueEnd returns the length of the value at the start of b and how deeply it
// nests, or -1 if b ends first.
func valueEnd(b []byte) (end, deepest int) {
	depth := 0
	for i := 0; i < len(b); i++ {
		switch c := b[i]; c {
		case '"':
			for i++; i < len(b) && b[i] != '"'; i++ {
				if b[i] == '\\' {
					i++
				}
			}
			if depth == 0 && i < len(b) {
				return i + 1, deepest
			}
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			if depth <= 1 {
				return i + depth, deepest
			}
			depth--
		case ',', ' ', '\n', '\r', '\t':
			if depth == 0 {
				return i, deepest
			}
		}
	}
	return -1, deepest
}

// A member is a key, without its quotes, and its value.
type member struct{ key, value []byte }

// plainObjectEnd returns where the object at b[i] ends, if it is valid JSON in
// the narrow form of most of the recorder's events: with no white space, escape,
// exponent or array. Otherwise it returns 0. It spares them json.Valid, which
// takes longer than all the rest of reading, and a second pass: it appends the
// members to found. An object inside it has a nil found, and holds no other.
func plainObjectEnd(b []byte, i int, found *[]member) int {
	for separator := byte('{'); i < len(b) && b[i] == separator; separator = ',' {
		key := i + 1
		if i = plainStringEnd(b, key); i == 0 || i+1 >= len(b) || b[i] != ':' {
			return 0
		}
		colon := i
		switch i++; {
		case b[i] == '"':
			i = plainStringEnd(b, i)
		case b[i] == '{' && found != nil:
			i = plainObjectEnd(b, i, nil)
		default:
			i = plainNumberEnd(b, i)
		}
		if i == 0 {
			return 0
		}
		if found != nil {
			*found = append(*found, member{b[key+1 : colon-1], b[colon+1 : i]})
		}
		if i < len(b) && b[i] == '}' {
			return i + 1
		}
	}
	return 0
}

func plainStringEnd(b []byte, i int) int {
	if i >= len(b) || b[i] != '"' {
		return 0
	}
	for i++; i < len(b) && b[i] >= ' ' && b[i] != '\\'; i++ {
		if b[i] == '"' {
			return i + 1
		}
	}
	return 0
}

func plainNumberEnd(b []byte, start int) int {
	digitsEnd := func(i int) int {
		for i < len(b) && b[i] >= '0' && b[i] <= '9' {
			i++
		}
		return i
	}
	end := digitsEnd(start)
	if end == start || b[start] == '0' && end > start+1 {
		return 0
	}
	if end < len(b) && b[end] == '.' && digitsEnd(end+1) > end+1 {
		return digitsEnd(end + 1)
	}
	return end
}

// members yields the keys of an object, without their quotes, and its values.
func members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		b := object
		next := func() []byte {
			for len(b) > 0 && (b[0] == ',' || b[0] == ':' || isSpace(b[0])) {
				b = b[1:]
			}
			end, _ := valueEnd(b)
			value := b[:max(end, 0)]
			b = b[len(value):]
			return value
		}
		if len(b) == 0 || b[0] != '{' {
			return
		}
		for b = b[1:]; ; {
			key, value := next(), next()
			if len(value) == 0 || !yield(unquote(key), value) {
				return
			}
		}
	}
}

// unquote returns the text of a string, or nil for any other value.
func unquote(value []byte) []byte {
	if len(value) < 2 || value[0] != '"' {
		return nil
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	var s string
	json.Unmarshal(value, &s)
	return []byte(s)
}

func parseUint(value []byte) (n uint64, ok bool) {
	for i, c := range value {
		if c < '0' || c > '9' || i == 19 {
			if value[0] == '"' {
				return 0, false
			}
			// Another tool may have rewritten it as 1e+21 or 7.0.
			f, err := strconv.ParseFloat(string(value), 64)
			return uint64(f), err == nil && f >= 0 && f < math.MaxUint64
		}
		n = n*10 + uint64(c-'0')
	}
	return n, len(value) > 0
}

// parseMicros reads microseconds, and returns nanoseconds.
func parseMicros(value []byte) (nanos int64, ok bool) {
	// The recorder writes three decimals, which need no floating point.
	if point := len(value) - len(".000"); point > 0 && point < len("1000000000000") && value[point] == '.' {
		whole, isWhole := parseUint(value[:point])
		if a, b, c := value[point+1]-'0', value[point+2]-'0', value[point+3]-'0'; isWhole && max(a, b, c) <= 9 && value[0] != '-' {
			return int64(whole)*1000 + int64(a)*100 + int64(b)*10 + int64(c), true
		}
	}
	micros, err := strconv.ParseFloat(string(value), 64)
	return int64(math.Round(micros * 1000)), err == nil && math.Abs(micros) < maxTime/1000
}

// leadingNumber returns the value of the digits at the start of b, and how many
// there are. Most numbers are times of ten digits or more, so it takes eight at once.
func leadingNumber(b []byte) (n uint64, digits int) {
	const ones = 0x0101010101010101
	if len(b) >= 8 {
		// A byte is a digit if it is 0 to 9 after this, and so stays under 16 when 6 is added.
		values := binary.LittleEndian.Uint64(b) ^ '0'*ones
		if (values|(values+6*ones))&(0xf0*ones) == 0 {
			values = (values*10 + values>>8) & 0x00ff00ff00ff00ff   // four numbers of two digits
			values = (values*100 + values>>16) & 0x0000ffff0000ffff // two of four
			n, digits = (values*10000+values>>32)&0xffffffff, 8
		}
	}
	for digits < len(b) && b[digits]-'0' <= 9 {
		n = n*10 + uint64(b[digits]-'0')
		digits++
	}
	return n, digits
}
