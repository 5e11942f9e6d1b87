package sqlite

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
)

// A fallback is a column's DEFAULT. Adding a column leaves the older rows as
// they are, so it is their value. Numbers are kept as text, which a Row reads too.
type fallback struct {
	text       string
	given      bool // and not NULL
	expression bool // which only SQLite can work out
}

// fallbackOf reads a column's definition, given as tokens.
func fallbackOf(definition []string) fallback {
	at := -1
	for i, token := range definition {
		if i > 0 && strings.EqualFold(token, "DEFAULT") && !strings.EqualFold(definition[i-1], "SET") { // as in ON DELETE SET DEFAULT
			at = i
		}
	}
	if at < 0 {
		return fallback{}
	}
	rest, open, negative := definition[at+1:], 0, false
	for ; len(rest) > 0 && slices.Contains([]string{"(", "+", "-"}, rest[0]); rest = rest[1:] {
		if rest[0] == "(" {
			open++
		}
		negative = negative != (rest[0] == "-")
	}
	if len(rest) == 0 || open > 0 && (len(rest) < 2 || rest[1] != ")") || open > 1 && (len(rest) <= open || rest[open] != ")") {
		return fallback{expression: true}
	}
	return literal(rest[0], negative)
}

func literal(token string, negative bool) fallback {
	text, upper := token, strings.ToUpper(token)
	switch quote := token[:1]; {
	case isNumber(token):
		if negative {
			text = "-" + text
		}
		if n, err := strconv.ParseInt(text, 0, 64); err == nil && strings.HasPrefix(upper, "0X") {
			text = strconv.FormatInt(n, 10)
		}
	case upper == "NULL":
		return fallback{}
	case negative || strings.HasPrefix(upper, "CURRENT_"):
		return fallback{expression: true}
	case upper == "TRUE":
		text = "1"
	case upper == "FALSE":
		text = "0"
	case strings.HasPrefix(upper, "X'"):
		blob, _ := hex.DecodeString(unquote(token[1:]))
		text = string(blob)
	case len(token) > 1 && strings.Contains("'\"`[", quote):
		text = strings.ReplaceAll(token[1:len(token)-1], quote+quote, quote)
	}
	return fallback{text: text, given: true}
}

// fill gives the values from position first on, which the record lacks, their defaults.
func (r *Row) fill(first int) {
	clear(r.values[first:])
	copied := false
	for _, position := range r.columns {
		if position < first || position >= min(len(r.defaults), len(r.values)-1) {
			continue
		}
		d := r.defaults[position]
		if r.lacksValue = r.lacksValue || d.expression; !d.given {
			continue
		}
		if !copied {
			r.filled, copied = append(r.filled[:0], r.record...), true
		}
		start := len(r.filled)
		r.filled = append(r.filled, d.text...)
		r.record, r.values[position] = r.filled, value{firstBytes + 1 + 2*uint64(len(d.text)), uint32(start), uint32(len(r.filled))}
	}
}
