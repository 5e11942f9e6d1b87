package event

import (
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// A Field is one named value of an Event.
type Field struct {
	Name   string
	IsText bool
	offset uintptr
}

// Number returns the value of a field that is not text.
func (f *Field) Number(e *Event) *uint64 { return (*uint64)(unsafe.Add(unsafe.Pointer(e), f.offset)) }

// Text returns the value of a field that is text.
func (f *Field) Text(e *Event) *string { return (*string)(unsafe.Add(unsafe.Pointer(e), f.offset)) }

// withFields gives each kind the fields whose tags name it.
func withFields(table [KindCount]Spec) [KindCount]Spec {
	for member := range reflect.TypeFor[Event]().Fields() {
		words := strings.Fields(member.Tag.Get("event"))
		if len(words) == 0 {
			continue
		}
		isText := member.Type.Kind() == reflect.String
		for _, name := range words[1:] {
			kind := slices.IndexFunc(table[:], func(s Spec) bool { return s.Name == name })
			if kind < 0 || !isText && member.Type.Kind() != reflect.Uint64 {
				panic("event: the tag or the type of " + member.Name + " is wrong")
			}
			table[kind].Fields = append(table[kind].Fields, Field{words[0], isText, member.Offset})
		}
	}
	return table
}

func (e *Event) field(name string, isText bool) *Field {
	fields := specs[e.Kind].Fields
	for i := range fields {
		if f := &fields[i]; f.Name == name && f.IsText == isText {
			return f
		}
	}
	return nil
}

// Set stores a number that a file has under that name, if the kind has such a
// field. A reader ignores the others, which a later release may have added.
func (e *Event) Set(name []byte, value uint64) {
	if f := e.field(string(name), false); f != nil {
		*f.Number(e), e.Exact = value, true
	} else if string(name) == PayloadField {
		e.SetPayload(value)
	} else if string(name) == CategoryField {
		e.SetCategory(value)
	}
}

// SetText is Set for text. It drops the spaces with which a tool's fields are padded.
func (e *Event) SetText(name []byte, value string) {
	if f := e.field(string(name), true); f != nil {
		*f.Text(e) = strings.TrimRight(value, " ")
	}
}

// Payload returns the one number of an event that is written without fields.
func (e *Event) Payload() (value uint64, ok bool) {
	if f := e.field(specs[e.Kind].Plain, false); f != nil {
		return *f.Number(e), true
	}
	return 0, false
}

// SetPayload is the inverse of Payload.
func (e *Event) SetPayload(value uint64) {
	if f := e.field(specs[e.Kind].Plain, false); f != nil {
		*f.Number(e) = value
	}
}

// SetCategory is the inverse of Style.
func (e *Event) SetCategory(id uint64) {
	if id == CategoryForced {
		e.Forced = 1
	}
}
