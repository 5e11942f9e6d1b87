package render

import (
	"encoding/json"
	"strings"
)

// Wrap writes text as a paragraph, with first before its first line and indent before the others.
func Wrap(b *strings.Builder, first, indent, text string) { wrap(b, first, indent, text) }

// WriteTable writes t in columns.
func WriteTable(b *strings.Builder, t Table) { writeTable(b, t) }

// Marshal returns v as indented JSON.
func Marshal[T any](v T) ([]byte, error) { return json.MarshalIndent(v, "", "  ") }
