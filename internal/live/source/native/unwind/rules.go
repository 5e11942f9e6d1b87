//go:build linux && amd64

package unwind

// A rule says how to get from a frame to its caller's. All starts from the
// frame's top: the stack pointer as it was before the call, which DWARF calls the
// CFA. On amd64 the return address is always just below that.
type rule struct {
	function  *Function
	topOffset int32
	// fpOffset is where the caller's frame pointer is saved, from the top. It is 0 if it is still in its register.
	fpOffset int32
	// savedBytes is how far below the top the function has saved registers.
	savedBytes int32
	top        topRule
}

// A topRule says what topOffset is added to.
type topRule uint8

const (
	unknownTop topRule = iota
	aboveSP
	aboveFP
	// In a function that aligns its stack, the top is saved at that offset from the
	// frame pointer, and the caller's frame pointer where it points.
	savedNearFP
	// noCaller is for a thread's first function.
	noCaller
)

// DWARF's numbers for the registers that matter.
const fpRegister, spRegister, returnColumn = 6, 7, 16

// The instructions of an entry's program, from section 6.4.2 of DWARF 5.
// The first three have an operand in their low six bits.
const (
	opAdvance, opOffset, opRestore = 0x40, 0x80, 0xc0

	opNothing, opSetAddress, opAdvance1, opAdvance2, opAdvance4 = 0x00, 0x01, 0x02, 0x03, 0x04
	opOffsetLong, opRestoreLong, opUndefined, opSameValue       = 0x05, 0x06, 0x07, 0x08
	opRegister, opRemember, opRecall                            = 0x09, 0x0a, 0x0b
	opTop, opTopRegister, opTopOffset, opTopExpression          = 0x0c, 0x0d, 0x0e, 0x0f
	opExpression, opOffsetSigned, opTopSigned                   = 0x10, 0x11, 0x12
	opTopOffsetSigned, opValueOffset, opValueOffsetSigned       = 0x13, 0x14, 0x15
	opValueExpression, opArgumentsSize                          = 0x16, 0x2e
)

// A machine runs an entry's programs.
type machine struct {
	cursor
	*entry
	rule
	address    uint64 // from which the rule holds
	remembered [4]rule
	depth      int // of remembered; compilers use one level
	isFirst    bool
}

// ruleAt returns the rule for an address of the entry's function.
func (e *entry) ruleAt(memory *memory, address uint64) rule {
	m := machine{cursor: cursor{memory: memory}, entry: e, address: e.start}
	for _, p := range [...]program{e.shared, e.own} {
		for m.at = p.start; m.at < p.end && m.address <= address && !m.failed; {
			m.step()
		}
	}
	switch {
	case m.failed || e.isSignalReturn:
		m.top = unknownTop
	case m.isFirst:
		m.top = noCaller
	}
	return m.rule
}

func (m *machine) step() {
	op := m.byte()
	switch operand := uint64(op & 0x3f); op & 0xc0 {
	case opAdvance:
		m.address += operand * m.codeStep
	case opOffset:
		m.save(operand, int64(m.uleb()))
	case opRestore:
		m.save(operand, 0)
	default:
		m.longStep(op)
	}
}

func (m *machine) longStep(op byte) {
	switch op {
	case opNothing:
	case opSetAddress:
		m.address = m.cursor.address(m.addressEncoding)
	case opAdvance1, opAdvance2, opAdvance4:
		m.address += m.unsigned(1<<(op-opAdvance1)) * m.codeStep
	case opOffsetLong:
		m.save(m.uleb(), int64(m.uleb()))
	case opOffsetSigned:
		m.save(m.uleb(), m.sleb())
	case opRestoreLong, opSameValue:
		m.save(m.uleb(), 0)
	case opUndefined:
		m.isFirst = m.uleb() == returnColumn || m.isFirst
	case opRemember:
		m.remembered[m.depth%len(m.remembered)] = m.rule
		m.depth++
		m.failed = m.failed || m.depth > len(m.remembered)
	case opRecall:
		m.failed = m.failed || m.depth == 0
		m.depth = max(m.depth-1, 0)
		m.rule = m.remembered[m.depth]
	case opTop:
		m.setTopRegister(m.uleb())
		m.topOffset = int32(m.uleb())
	case opTopSigned:
		m.setTopRegister(m.uleb())
		m.topOffset = int32(m.sleb() * m.dataStep)
	case opTopRegister:
		m.setTopRegister(m.uleb())
	case opTopOffset:
		m.topOffset = int32(m.uleb())
	case opTopOffsetSigned:
		m.topOffset = int32(m.sleb() * m.dataStep)
	case opTopExpression:
		m.topExpression()
	case opExpression, opValueExpression:
		m.uleb()
		m.skip(m.uleb())
	case opRegister, opValueOffset, opValueOffsetSigned:
		// Only hand-written code, such as vfork, keeps these two anywhere but in the stack.
		register := m.uleb()
		m.failed = m.failed || register == returnColumn || register == fpRegister
		m.uleb()
	case opArgumentsSize:
		m.uleb()
	default:
		m.failed = true
	}
}

// save notes that a register is that many steps from the top or, with 0, that it has its caller's value.
func (m *machine) save(register uint64, steps int64) {
	offset := int32(steps * m.dataStep)
	m.savedBytes = max(m.savedBytes, -offset)
	if register == fpRegister {
		m.fpOffset = offset
	}
}

func (m *machine) setTopRegister(register uint64) {
	switch register {
	case spRegister:
		m.top = aboveSP
	case fpRegister:
		m.top = aboveFP
	default:
		m.top = unknownTop
	}
}

// topExpression knows the two expressions that compilers and linkers write.
func (m *machine) topExpression() {
	const plusRegister, load = 0x70, 0x06
	length := m.uleb()
	end := m.at + min(length, maxEntryBytes)
	register, offset, next := m.byte()-plusRegister, m.sleb(), m.byte()
	m.topOffset = int32(offset)
	switch {
	case register == fpRegister && next == load && m.at == end:
		m.top = savedNearFP
	case register == spRegister && next == plusRegister+returnColumn:
		// A stub that jumps to another library. The rest is for its first call only.
		m.top = aboveSP
	default:
		m.top = unknownTop
	}
	m.at = end
}
