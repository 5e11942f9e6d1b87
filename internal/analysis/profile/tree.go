package profile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/event"
)

// A Node is a function in a call tree of the code that the user can edit. The time of the
// libraries that it calls is its own, and so is that of its closures.
type Node struct {
	Function string // empty for the root
	Parent   *Node
	Children []*Node // largest first
	// Flat is the samples that end in it, and Cum has its children's too.
	Flat, Cum Samples
	time      int64 // of Cum
}

// Tree returns the root of the samples' call tree.
func (all Samples) Tree() *Node {
	type edge struct {
		parent   *Node
		function string
	}
	root, nodes, holders := new(Node), map[edge]*Node{}, map[*event.Frame]string{}
	for _, s := range all {
		var path []string
		for _, f := range slices.Backward(s.editable()) {
			if holders[f] == "" {
				holders[f] = Holder(f.Function)
			}
			// A call of a function that is under way already is a part of that one.
			if i := slices.Index(path, holders[f]); i >= 0 {
				path = path[:i]
			}
			path = append(path, holders[f])
		}
		n := root
		n.count(s)
		for _, function := range path {
			next := edge{n, function}
			if nodes[next] == nil {
				nodes[next] = &Node{Function: function, Parent: n}
				n.Children = append(n.Children, nodes[next])
			}
			n = nodes[next]
			n.count(s)
		}
		n.Flat = append(n.Flat, s)
	}
	root.sort()
	return root
}

func (n *Node) count(s *Sample) {
	n.Cum = append(n.Cum, s)
	n.time += s.Time
}

func (n *Node) sort() {
	slices.SortStableFunc(n.Children, func(a, b *Node) int { return cmp.Compare(b.time, a.time) })
	for _, child := range n.Children {
		child.sort()
	}
}

// editable returns the frames of the sample's stack that the user can change, innermost first.
// If the program has none there, it returns the one that the stack is named by.
func (s *Sample) editable() (frames event.Stack) {
	for _, f := range s.Stack {
		switch {
		case f.Origin == event.MainModule && !IsWrapper(f):
			frames = append(frames, f)
		// The comparisons that a sort calls are a part of the sort.
		case len(frames) > 0 && Shows(event.Stack{f}, sorts...):
			frames = frames[:0]
		}
	}
	if len(frames) == 0 && s.Frame != nil {
		return event.Stack{s.Frame}
	}
	return frames
}

var sorts = []string{"sort.", "slices.Sort", "container/heap."}

// IsComparison reports whether a sort called the frame at that index.
func IsComparison(stack event.Stack, i int) bool { return Shows(Inner(stack[i+1:]), sorts...) }

// closureSuffix is what the compiler adds to a function's name to name a closure or a loop's body inside it.
var closureSuffix = regexp.MustCompile(`(\.(func|gowrap|deferwrap)\d+|-range\d+)(\.func\d+|\.\d+|-range\d+)*$`)

// Holder returns the function that holds a closure. For any other function it returns the same name.
func Holder(function string) string {
	// Most names end in no number, and so need no search.
	if strings.TrimRight(function, digits) == function {
		return function
	}
	return closureSuffix.ReplaceAllString(function, "")
}
