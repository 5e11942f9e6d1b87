//go:build linux && amd64

package unwind

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"os"
	"runtime"

	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// A Function is one function of a library.
type Function struct {
	Library *Library
	// Offset is its address as the library's own tables, and so nm and addr2line, give it.
	// If those do not say where it starts, it is an address inside it.
	Offset uint64
	// Symbol is empty until FindSymbols has run, and stays so if the library has none for it.
	Symbol string
}

// Registers are those of a thread that unwinding needs. FP is 0 if it is not known.
type Registers struct{ PC, SP, FP uint64 }

// A Process is what is known of this process's code. One goroutine at a time may use it.
type Process struct {
	memory         memory
	goStart, goEnd uint64
	// entersC says, for each address in Go code that a stack has led to, whether it is cgo's way into C.
	entersC map[uint64]bool

	round, listedIn      int
	libraries, spareList []*Library // in order of address
	lines                *bufio.Reader
	scratch              [headerBytes]byte

	rules         map[uint64]rule // by address
	functionBytes int             // what the functions take on the heap
	toName        []*Library      // that have unnamed functions
}

// These bound what the caches keep on the program's heap, to about 1 MiB each. One that is full is emptied.
const (
	maxRules         = 12 << 10
	maxFunctionBytes = 1 << 20
	bytesPerFunction = 80 // without its symbol
)

// MaxFrames is the depth at which a stack is cut.
const MaxFrames = 128

// New returns a Process for a program whose Go code lies between those addresses.
func New(goStart, goEnd uintptr) *Process {
	return &Process{
		memory: memory{pid: os.Getpid(), lines: sys.TakeBlock()}, goStart: uint64(goStart), goEnd: uint64(goEnd),
		entersC: map[uint64]bool{}, lines: bufio.NewReader(nil), rules: map[uint64]rule{}, round: 1,
	}
}

// Close releases the Process's memory.
func (p *Process) Close() { p.memory.lines.Release() }

// CanRead reports whether the system lets the process read its own memory through the kernel.
func (p *Process) CanRead() bool { return p.memory.readFresh(p.scratch[:1], p.goStart) }

// Refresh begins a round: libraries may have been loaded and unloaded since the last.
func (p *Process) Refresh() { p.round++ }

// An End says where a walk up a stack ended.
type End uint8

const (
	// Cut is for a walk that could not go on.
	Cut End = iota
	// Whole is for one that reached a call from Go, or the thread's start.
	Whole
	// InRuntime is for a call that Go's runtime had made for itself, as it does to read the clock.
	InRuntime
)

// Walk appends the C functions of a stack to frames, innermost first. stack is a copy from SP upwards.
// A function that was inlined, or that ended in a tail call, has no frame. The walk is cut at a signal handler's
// frame, and at code that has no tables.
func (p *Process) Walk(frames []*Function, r Registers, stack []byte) ([]*Function, End) {
	copied := stackCopy{r.SP, stack}
	for depth := range MaxFrames {
		if p.isGo(r.PC) && p.isWayIntoC(r.PC) {
			return frames, Whole
		} else if p.isGo(r.PC) {
			return frames, InRuntime
		}
		// A return address can be past the end of its function, but the call before it is not.
		rule := p.ruleAt(r.PC - uint64(min(depth, 1)))
		if rule.function == nil {
			break
		}
		frames = append(frames, rule.function)
		if rule.top == noCaller {
			return frames, Whole
		}
		caller, ok := p.callerOf(r, &rule, copied)
		if !ok {
			break
		}
		r = caller
	}
	return frames, Cut
}

func (p *Process) isGo(address uint64) bool { return p.goStart <= address && address < p.goEnd }

func (p *Process) isWayIntoC(address uint64) bool {
	enters, ok := p.entersC[address]
	if !ok {
		// purego and its like reach C through assembly of their own.
		name := runtime.FuncForPC(uintptr(address)).Name()
		enters = name == "runtime.asmcgocall" || sys.PackageOf(name) != "runtime"
		p.entersC[address] = enters
	}
	return enters
}

// ruleAt returns a rule with no function for an address that is not code.
func (p *Process) ruleAt(address uint64) rule {
	if r, ok := p.rules[address]; ok && p.isStillThere(r.function.Library) {
		return r
	}
	if address == 0 {
		return rule{}
	}
	l := p.find(address)
	if l == nil {
		return rule{}
	}
	var r rule
	start := address
	if l.headers == nil {
		start = l.bias // all generated code is one function
	} else if e, ok := findEntry(&p.memory, l.index, address); ok {
		r, start = e.ruleAt(&p.memory, address), e.start
	}
	r.function = p.functionAt(l, start-l.bias)
	if len(p.rules) >= maxRules {
		clear(p.rules)
	}
	p.rules[address] = r
	return r
}

func (p *Process) functionAt(l *Library, offset uint64) *Function {
	f := l.functions[offset]
	if f != nil {
		return f
	}
	if p.functionBytes >= maxFunctionBytes {
		for _, l := range p.libraries {
			clear(l.functions)
		}
		clear(p.rules)
		p.functionBytes = 0
	}
	f = &Function{Library: l, Offset: offset}
	l.functions[offset] = f
	p.functionBytes += bytesPerFunction
	if len(l.unnamed) == 0 {
		p.toName = append(p.toName, l)
	}
	l.unnamed = append(l.unnamed, f)
	return f
}

// A stackCopy is the bytes of a stack from an address upwards.
type stackCopy struct {
	start uint64
	bytes []byte
}

// word returns 0 for an address outside the copy.
func (s stackCopy) word(address uint64) uint64 {
	if at := address - s.start; at < uint64(len(s.bytes)) && at+8 <= uint64(len(s.bytes)) {
		return binary.LittleEndian.Uint64(s.bytes[at:])
	}
	return 0
}

func (p *Process) callerOf(r Registers, rule *rule, stack stackCopy) (caller Registers, ok bool) {
	offset := uint64(int64(rule.topOffset))
	caller.FP = r.FP
	switch {
	case rule.top == aboveSP:
		caller.SP = r.SP + offset
	case rule.top == aboveFP && r.FP != 0:
		caller.SP = r.FP + offset
	case rule.top == aboveFP:
		caller.SP = p.searchTop(r.SP, rule, stack)
	case rule.top == savedNearFP && r.FP != 0:
		caller.SP, caller.FP = stack.word(r.FP+offset), stack.word(r.FP)
	}
	// After an epilogue has popped the frame pointer, its slot is below the copy.
	if saved := caller.SP + uint64(int64(rule.fpOffset)); rule.fpOffset != 0 && saved >= r.SP {
		caller.FP = stack.word(saved)
	}
	caller.PC = stack.word(caller.SP - 8)
	return caller, caller.SP > r.SP && caller.PC != 0
}

// searchTop finds the top of a frame that hangs on the frame pointer, when that is not
// known: the kernel gives only the stack pointer of a thread that waits. It returns 0 if it finds none.
//
// The frame holds the saved registers, then the room that the prologue subtracts, and
// seldom more. So the top is at the first return address above those. The search
// leaves that room out, because old return addresses may still lie in it.
func (p *Process) searchTop(sp uint64, rule *rule, stack stackCopy) uint64 {
	const alignment, maxMore = 16, 4096
	f := rule.function
	least := sp + uint64(rule.savedBytes) + p.roomOfLocals(f.Library.bias+f.Offset)
	for top := (least + alignment - 1) &^ (alignment - 1); top < least+maxMore; top += alignment {
		if p.isReturnAddress(stack.word(top - 8)) {
			return top
		}
	}
	return 0
}

// roomOfLocals looks near a function's start for the instruction "sub $N, %rsp", and returns N.
func (p *Process) roomOfLocals(function uint64) uint64 {
	var prologue [64]byte
	c := cursor{memory: &p.memory, at: function}
	c.fill(prologue[:])
	for code := prologue[:]; len(code) >= 7; code = code[1:] {
		switch {
		case bytes.HasPrefix(code, []byte{0x48, 0x83, 0xec}):
			return uint64(max(int8(code[3]), 0))
		case bytes.HasPrefix(code, []byte{0x48, 0x81, 0xec}):
			return uint64(binary.LittleEndian.Uint32(code[3:]))
		case bytes.HasPrefix(code, []byte{0x5d, 0xc3}), bytes.HasPrefix(code, []byte{0xc9, 0xc3}):
			return 0 // it has returned, and the rest is another function
		}
	}
	return 0
}

// isReturnAddress reports whether an address is in code, just after a call.
func (p *Process) isReturnAddress(address uint64) bool {
	const longestCall = 7
	if p.libraryAt(address) == nil {
		return false
	}
	var code [longestCall]byte
	c := cursor{memory: &p.memory, at: address - longestCall}
	c.fill(code[:])
	const directCall, indirect, callBits, callMask = 0xe8, 0xff, 0x10, 0x38
	for _, length := range [...]int{2, 3, 4, 6, 7} {
		if call := code[longestCall-length:]; call[0] == indirect && call[1]&callMask == callBits {
			return true
		}
	}
	return code[longestCall-5] == directCall
}
