package load

import (
	"cmp"
	"fmt"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/event"
)

// firstNativeStack is above every number that stackOf gives a stack of Go's.
const firstNativeStack = 1 << 31

// nativeCode joins the libraries, functions and stacks of one process's batches
// of C samples. Any batch may hold a function's symbol, so names are given last.
type nativeCode struct {
	libraries map[event.NativeLibrary]*library
	nodes     map[nativeNode]*nativeNode
	sampled   map[*nativeNode]model.StackID
}

type library struct {
	event.NativeLibrary
	functions map[uint64]*nativeFunction // by offset
}

type nativeFunction struct {
	symbol string
	frame  *event.Frame // once it has its name
}

// A nativeNode is a stack.
type nativeNode struct {
	caller   *nativeNode
	function *nativeFunction
	depth    int
}

const (
	// maxNativeDepth is far above the depth at which the library cuts a stack.
	maxNativeDepth = 1024
	// These are about what each thing takes in memory.
	bytesPerNativeEntry, bytesPerNativeFrame = 96, 8
)

// addNative puts the samples of one mark into the model.
func (in *interpreter) addNative(p *process, a *annotation) error {
	batch := &in.native
	if err := batch.Parse(string(a.fields), a.Start); err != nil {
		return fmt.Errorf("the event at %v: %w", time.Duration(a.Start), err)
	}
	p.NativeLimit = cmp.Or(p.NativeLimit, batch.Limit)
	if p.native.nodes == nil {
		p.native = nativeCode{
			map[event.NativeLibrary]*library{}, map[nativeNode]*nativeNode{}, map[*nativeNode]model.StackID{},
		}
	}
	functions := make([]*nativeFunction, len(batch.Functions))
	for i, f := range batch.Functions {
		functions[i] = in.nativeFunction(&p.native, batch.Libraries[f.Library], f)
	}
	nodes := make([]*nativeNode, 1+len(batch.Nodes))
	for i, n := range batch.Nodes {
		nodes[1+i] = in.nativeNode(&p.native, nodes[n.Caller], functions[n.Function])
	}
	for _, s := range batch.Samples {
		sample := model.NativeSample{
			Span: interval.Span{Start: s.Start, End: s.End}, Weight: duration(uint64(max(s.Weight, 0))), TID: s.Thread,
			Stack: in.nativeStack(&p.native, nodes[s.Node]),
		}
		if s.IsWaiting {
			sample.WaitsIn = in.nameOf(systemCallName(s.Call))
		}
		if plausible(sample.Span) {
			p.nativeSamples.Add(sample)
		}
	}
	return nil
}

func (b *builder) nativeFunction(code *nativeCode, in event.NativeLibrary, f event.NativeFunction) *nativeFunction {
	l := code.libraries[in]
	if l == nil {
		l = &library{in, map[uint64]*nativeFunction{}}
		code.libraries[in] = l
		b.countText(bytesPerNativeEntry + len(in.Name) + len(in.ID))
	}
	function := l.functions[f.Offset]
	if function == nil {
		function = new(nativeFunction)
		l.functions[f.Offset] = function
		b.countText(bytesPerNativeEntry + len(in.Name))
	}
	if function.symbol == "" {
		function.symbol = f.Symbol
		b.countText(len(f.Symbol))
	}
	return function
}

func (b *builder) nativeNode(code *nativeCode, caller *nativeNode, function *nativeFunction) *nativeNode {
	key := nativeNode{caller, function, 1}
	if caller != nil {
		key.depth += caller.depth
	}
	if key.depth > maxNativeDepth {
		return caller
	}
	node := code.nodes[key]
	if node == nil {
		node = new(key)
		code.nodes[key] = node
		b.countText(bytesPerNativeEntry)
	}
	return node
}

func (b *builder) nativeStack(code *nativeCode, node *nativeNode) model.StackID {
	id, ok := code.sampled[node]
	if !ok && node != nil {
		id = firstNativeStack + model.StackID(len(code.sampled))
		code.sampled[node] = id
		b.countText(bytesPerNativeEntry + node.depth*bytesPerNativeFrame)
	}
	return id
}

// define names the functions, and adds the stacks to those of a process.
func (code *nativeCode) define(stacks map[model.StackID]event.Stack) {
	frames := event.Frames{}
	for _, l := range code.libraries {
		l.findDebugSymbols(debugFolder)
		for offset, f := range l.functions {
			f.frame = frames.Intern(event.Frame{Function: l.nameOf(f.symbol, offset), File: l.Name, Origin: event.Native})
		}
	}
	for node, id := range code.sampled {
		stack := make(event.Stack, 0, node.depth)
		for ; node != nil; node = node.caller {
			// cgo's wrapper has the name of the function that it calls, in case that was inlined into it.
			isRepeat := isCgoWrapper(node.function.symbol) && len(stack) > 0 &&
				stack[len(stack)-1].Function == node.function.frame.Function
			if !isRepeat {
				stack = append(stack, node.function.frame)
			}
		}
		stacks[id] = stack
	}
}
