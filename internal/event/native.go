package event

import (
	"errors"
	"strconv"
	"strings"
)

// NativeDomain is the domain of the marks that carry samples of C code. The
// message of each is the text of one NativeBatch, so they work under any tool.
const NativeDomain = "gonvtx/c"

// A NativeBatch is samples of C code, with their stacks as a tree.
//
// Its text is a title and then lines, each a letter and values split by tabs. A
// reader passes over letters and further values that it does not know.
//
//	l NAME ID                             a library
//	f LIBRARY OFFSET SYMBOL               a function
//	n CALLER FUNCTION                     a node
//	r THREAD START LENGTH WEIGHT NODE     a sample of a thread that ran
//	w THREAD START LENGTH WEIGHT NODE CALL  and of one that waited
//	x LIMIT
//	t TIME                                the mark's own time, on the clock of each START
type NativeBatch struct {
	Libraries []NativeLibrary
	Functions []NativeFunction
	Nodes     []NativeNode
	Samples   []NativeSample
	// Limit says why less is recorded than usual, as a sentence with no capital or full stop.
	Limit string
}

// A NativeLibrary is a program, a shared library, or code that has no file.
type NativeLibrary struct {
	Name string // without its folder
	// ID is its build id in hexadecimal or, after a dash, something else that tells it from its namesakes.
	ID string
}

// A NativeFunction is the function at Offset in a library.
type NativeFunction struct {
	Library int // an index
	Offset  uint64
	// Symbol is as the library has it. It is empty if there is none, or if another batch gives it.
	Symbol string
}

// A NativeNode is a stack. Nodes are numbered from 1, and 0 is the empty stack.
type NativeNode struct {
	Caller   int // an earlier node
	Function int // an index
}

// A NativeSample is where a thread was at one time, or for Weight of a span.
type NativeSample struct {
	Start, End int64
	Weight     int64 // the nanoseconds that it stands for
	Node       int
	// Call is the number of the system call of a wait, on amd64, or one of the two below.
	Call      int
	Thread    uint32
	IsWaiting bool
}

const (
	// NoSystemCall is for a wait outside any, which is for a page fault.
	NoSystemCall = -1
	// UnknownSystemCall is for a wait of which the system says no more.
	UnknownSystemCall = -2
)

const nativeTitle = "C samples"

// Reset empties the batch, and keeps its memory.
func (b *NativeBatch) Reset() {
	*b = NativeBatch{Libraries: b.Libraries[:0], Functions: b.Functions[:0], Nodes: b.Nodes[:0], Samples: b.Samples[:0]}
}

// AppendText appends the batch's text, which is ASCII. It calls now last of all, for the time of the mark.
func (b *NativeBatch) AppendText(text []byte, now func() int64) []byte {
	var origin int64
	if len(b.Samples) > 0 {
		origin = b.Samples[0].Start
	}
	text = append(text, nativeTitle...)
	for _, l := range b.Libraries {
		text = appendQuoted(appendQuoted(appendLine(text, 'l'), l.Name), l.ID)
	}
	for _, f := range b.Functions {
		text = appendQuoted(appendLine(text, 'f', int64(f.Library), int64(f.Offset)), f.Symbol)
	}
	for _, n := range b.Nodes {
		text = appendLine(text, 'n', int64(n.Caller), int64(n.Function))
	}
	for _, s := range b.Samples {
		if s.IsWaiting {
			text = appendLine(text, 'w', int64(s.Thread), s.Start-origin, s.End-s.Start, s.Weight, int64(s.Node), int64(s.Call))
		} else {
			text = appendLine(text, 'r', int64(s.Thread), s.Start-origin, s.End-s.Start, s.Weight, int64(s.Node))
		}
	}
	if b.Limit != "" {
		text = appendQuoted(appendLine(text, 'x'), b.Limit)
	}
	return appendLine(text, 't', now()-origin)
}

func appendLine(text []byte, letter byte, numbers ...int64) []byte {
	text = append(text, '\n', letter)
	for _, n := range numbers {
		text = strconv.AppendInt(append(text, '\t'), n, 10)
	}
	return text
}

// appendQuoted appends a value that is text, as a Go string. A name can have any bytes.
func appendQuoted(text []byte, value string) []byte {
	return strconv.AppendQuoteToASCII(append(text, '\t'), value)
}

// ErrNativeBatch is for a text that is damaged.
var ErrNativeBatch = errors.New("its samples of C code are damaged")

// Parse replaces the batch by that of the text of a mark, whose time is at. It checks every index.
func (b *NativeBatch) Parse(text string, at int64) error {
	b.Reset()
	rest, ok := strings.CutPrefix(text, nativeTitle+"\n")
	hasTime := false
	for line := range strings.SplitSeq(rest, "\n") {
		letter, values, _ := strings.Cut(line, "\t")
		v := valueReader{rest: values}
		switch letter {
		case "l":
			b.Libraries = append(b.Libraries, NativeLibrary{v.text(), v.text()})
		case "f":
			b.Functions = append(b.Functions, NativeFunction{v.below(len(b.Libraries)), uint64(v.number()), v.text()})
		case "n":
			b.Nodes = append(b.Nodes, NativeNode{v.below(len(b.Nodes) + 1), v.below(len(b.Functions))})
		case "r", "w":
			s := NativeSample{Thread: uint32(v.number()), Start: v.number(), IsWaiting: letter == "w"}
			s.End, s.Weight, s.Node = s.Start+v.number(), v.number(), v.below(len(b.Nodes)+1)
			if s.IsWaiting {
				s.Call = int(v.number())
			}
			b.Samples = append(b.Samples, s)
		case "x":
			b.Limit = v.text()
		case "t":
			at -= v.number()
			hasTime = true
		}
		ok = ok && !v.failed
	}
	if !ok || !hasTime {
		b.Reset()
		return ErrNativeBatch
	}
	for i := range b.Samples {
		b.Samples[i].Start += at
		b.Samples[i].End += at
	}
	return nil
}

// A valueReader reads the values of one line.
type valueReader struct {
	rest   string
	failed bool
}

func (v *valueReader) next() (value string) {
	value, v.rest, _ = strings.Cut(v.rest, "\t")
	return value
}

func (v *valueReader) number() int64 {
	n, err := strconv.ParseInt(v.next(), 10, 64)
	v.failed = v.failed || err != nil
	return n
}

// below reads a number from 0 up to a limit, which it may not reach.
func (v *valueReader) below(limit int) int {
	n := v.number()
	v.failed = v.failed || n < 0 || n >= int64(limit)
	return int(n)
}

func (v *valueReader) text() string {
	text, err := strconv.Unquote(v.next())
	v.failed = v.failed || err != nil
	return strings.Clone(text)
}
