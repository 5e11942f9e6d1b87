package load

import (
	"bytes"
	"slices"

	"github.com/gonvtx/gonvtx/internal/event"
)

// A layout is the members of one kind's JSON object, in order. A file writes
// them the same way each time, so the last object's layout reads the next one
// several times faster than taking it apart and looking each name up.
type layout []slot

type slot struct {
	opening []byte       // all that comes before the value, as in ,"bytes":
	field   *event.Field // nil if the kind has none of that name and type
	isPlain bool         // it is the payload or the category
	last    string       // a text's last value
}

func (s *slot) key() []byte { return s.opening[len(`,"`) : len(s.opening)-len(`":`)] }

// shortText is the length up to which a field's text is likely to come again.
const shortText = 128

func (in *interpreter) text(value []byte) string {
	if len(value) > shortText {
		return string(value)
	}
	text, ok := in.texts[string(value)]
	if !ok {
		text = string(value)
		in.texts[text] = text
	}
	return text
}

// readFields ignores what the kind does not have, which a later release may have added.
func (in *interpreter) readFields(e *event.Event, object []byte) {
	known := &in.layouts[e.Kind]
	if len(object) == 0 || in.readLike(*known, e, object) {
		return
	}
	*known = (*known)[:0]
	for key, value := range members(object) {
		isText := value[0] == '"'
		if isText {
			e.SetText(key, in.text(unquote(value)))
		} else if n, ok := parseUint(value); ok {
			e.Set(key, n)
		}
		s := slot{opening: slices.Concat([]byte(`,"`), key, []byte(`":`))}
		s.isPlain = string(key) == event.PayloadField || string(key) == event.CategoryField
		fields := e.Kind.Spec().Fields
		i := slices.IndexFunc(fields, func(f event.Field) bool { return f.Name == string(key) && f.IsText == isText })
		// The site is for people who read the timeline. The model has the whole stack.
		if i >= 0 && (fields[i].Name != "site" || in.tap != nil) {
			s.field = &fields[i]
		}
		if len(*known) == 0 {
			s.opening[0] = '{'
		}
		*known = append(*known, s)
	}
}

// readLike reports whether the object has that layout, with only whole numbers
// and text without escapes. If not, it may have set some of its fields.
func (in *interpreter) readLike(known layout, e *event.Event, rest []byte) bool {
	for i := range known {
		s := &known[i]
		if len(rest) <= len(s.opening) || !bytes.HasPrefix(rest, s.opening) {
			return false
		}
		rest = rest[len(s.opening):]
		if rest[0] == '"' {
			end := plainStringEnd(rest, 0)
			if end == 0 || s.field != nil && !s.field.IsText {
				return false
			}
			if s.field != nil {
				value := bytes.TrimRight(rest[1:end-1], " ")
				if string(value) != s.last {
					s.last = in.text(value)
				}
				*s.field.Text(e) = s.last
			}
			rest = rest[end:]
			continue
		}
		n, digits := leadingNumber(rest)
		rest = rest[digits:]
		isWhole := digits > 0 && digits <= 19 && len(rest) > 0 && (rest[0] == ',' || rest[0] == '}')
		if !isWhole || s.field != nil && s.field.IsText {
			return false
		}
		if s.field != nil {
			*s.field.Number(e), e.Exact = n, true
		} else if s.isPlain {
			e.Set(s.key(), n)
		}
	}
	return string(rest) == "}"
}
