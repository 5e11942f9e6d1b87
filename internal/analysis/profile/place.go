package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A Place is a function that a report names, with the samples that it stands for.
type Place struct {
	// Frame has the function's name, and its line with the most time. It is nil if the samples have no stack.
	Frame  *event.Frame
	Caller string // that says what it was used for; empty if it needs none
	// IsSpread says that the function's other lines have much of the time too.
	IsSpread bool
	Samples  Samples

	isFlat bool
}

const (
	// A node gives way to a child that has mostOfNode of its time. With less, the child's siblings matter too.
	mostOfNode = 2.0 / 3
	// A loop holds everything, so naming it says little. It gives way to a child with partOfLoop of its time.
	partOfLoop = 0.2
	// NearlyAll is the part of a figure that a line or a function must have to be named for all of it.
	NearlyAll = 0.9
	// leastLaunched is the part of a device's work that a stack must launch to count as the program's loop.
	leastLaunched = 0.001
)

// Loop returns the functions through which the program launches its kernels.
// Copies do not count, since they are made from everywhere, as when a checkpoint is saved.
func (p *Profile) Loop() map[string]bool {
	if p.GPU != nil {
		return p.GPU.Loop()
	}
	work, loop := p.Of(Work), map[string]bool{}
	all := work.Time()
	for _, s := range work {
		if (s.WorkKind == model.Kernel || s.WorkKind == model.Graph) && Ratio(s.Time, all) >= leastLaunched {
			for _, f := range s.Stack {
				loop[f.Function] = true
				loop[Holder(f.Function)] = true
			}
		}
	}
	return loop
}

// PlaceOf returns the innermost function that the user can edit and that holds most of the samples' time.
// It goes down the call tree, so twelve equal helpers are named by their caller.
func (p *Profile) PlaceOf(samples Samples) Place {
	loop, n := p.Loop(), samples.Tree()
	for len(n.Children) > 0 {
		child := n.Children[0]
		switch isLoop := n.Parent == nil || loop[n.Function]; {
		case isLoop && n.Flat.Time() > child.time:
			return n.flatPlace(n.Flat)
		case isLoop && (n.Parent == nil || Ratio(child.time, n.time) >= partOfLoop):
		case Ratio(child.time, n.time) < mostOfNode || child.isHelper():
			return n.place(n.Cum)
		}
		n = child
	}
	return n.place(n.Cum)
}

// isHelper reports whether a node is a call into another of the user's packages, which alone does not say
// what it was for. A goroutine's first function says even less, so it gives way to all but the plainest.
func (n *Node) isHelper() bool {
	isCalledByStart := n.Parent.Parent.Parent == nil
	return PackageOf(n.Function) != PackageOf(n.Parent.Function) && (!isCalledByStart || len(n.Children) == 0)
}

// UnitsOf divides the samples among the functions that a goroutine's loop calls, largest first.
// Such a function is a whole piece of work, which can move to another goroutine. Its helpers cannot.
func (p *Profile) UnitsOf(samples Samples) (units []Place) {
	loop := p.Loop()
	var walk func(n *Node)
	walk = func(n *Node) {
		isStart := n.Parent != nil && n.Parent.Parent == nil
		hasOneJob := len(n.Children) > 0 && Ratio(n.Children[0].time, n.time) >= mostOfNode
		switch {
		case n.Parent == nil || loop[n.Function]:
		case isStart && hasOneJob && !n.Children[0].isHelper():
		default:
			units = append(units, n.place(n.Cum))
			return
		}
		if len(n.Flat) > 0 {
			units = append(units, n.flatPlace(n.Flat))
		}
		for _, child := range n.Children {
			walk(child)
		}
	}
	walk(samples.Tree())
	slices.SortStableFunc(units, func(a, b Place) int { return cmp.Compare(b.Samples.Time(), a.Samples.Time()) })
	return units
}

// Owner returns the innermost function of the sample's stack that the user can edit, or "".
func (s *Sample) Owner() string {
	frames := s.editable()
	if len(frames) == 0 {
		return ""
	}
	return Holder(frames[0].Function)
}

// ByOwner returns a place for each Owner, largest first. It is for what one line does, such as allocating.
func (all Samples) ByOwner() (places []Place) {
	for _, owned := range GroupBy(all, (*Sample).Owner) {
		n := &Node{Function: owned[0].Owner()}
		places = append(places, n.flatPlace(owned))
	}
	return places
}

// Holds reports whether a sample, of any kind, is in the code that the place stands for.
func (p Place) Holds(s *Sample) bool {
	if p.isFlat || p.Frame == nil {
		return s.Owner() == p.Function()
	}
	_, frame, _ := s.frameIn(p.Function())
	return frame != nil
}

// flatPlace is the place of a function without the user's functions that it calls.
func (n *Node) flatPlace(samples Samples) Place {
	place := n.place(samples)
	place.isFlat = true
	return place
}

// frameIn returns the sample's innermost frame of a function and the editable frames around it. Each can be nil.
func (s *Sample) frameIn(function string) (callee, frame, caller *event.Frame) {
	frames := s.editable()
	i := slices.IndexFunc(frames, func(f *event.Frame) bool { return Holder(f.Function) == function })
	if i < 0 {
		return nil, nil, nil
	}
	callee, frame = s.Callee, frames[i]
	if i > 0 {
		callee = frames[i-1]
	} else if at := s.Stack.Site(); at >= 0 && s.Stack[at] != frame && IsComparison(s.Stack, at) {
		outer := Inner(s.Stack[at+1:])
		callee = outer[len(outer)-1]
	}
	outer := slices.IndexFunc(frames[i:], func(f *event.Frame) bool { return PackageOf(f.Function) != PackageOf(function) })
	// Package main is the program itself, and no helper.
	if outer >= 0 && PackageOf(function) != "main" {
		caller = frames[i+outer]
	}
	return callee, frame, caller
}

func (n *Node) place(samples Samples) Place {
	place := Place{Samples: samples}
	if n.Function == "" {
		return place
	}
	lines := GroupBy(samples, func(s *Sample) *event.Frame {
		_, frame, _ := s.frameIn(n.Function)
		return frame
	})
	_, frame, caller := lines[0][0].frameIn(n.Function)
	place.Frame = &event.Frame{Function: n.Function, File: frame.File, Line: frame.Line, Origin: frame.Origin}
	place.Caller = Holder(FunctionOf(caller))
	place.IsSpread = len(lines) > 1 && Ratio(lines[0].Time(), samples.Time()) < NearlyAll
	return place
}

// Function returns the place's function as pprof spells it, or "".
func (p Place) Function() string { return FunctionOf(p.Frame) }

// worthNaming is the part of a place's time from which a function that it calls is named.
const worthNaming = 0.25

// CalleesText says which of the functions that the place calls have its time, as in "in gzip.Write". It can be empty.
func (p Place) CalleesText() string {
	calleeOf := func(s *Sample) string {
		callee, _, _ := s.frameIn(p.Function())
		return ShortName(Holder(FunctionOf(callee)))
	}
	var parts []string
	for _, group := range GroupBy(p.Samples, calleeOf) {
		switch name, share := calleeOf(group[0]), Ratio(group.Time(), p.Samples.Time()); {
		case name == "":
		case share >= NearlyAll:
			return "in " + name
		case share >= worthNaming:
			parts = append(parts, fmt.Sprintf("%s (%.0f%%)", name, 100*share))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "partly in " + strings.Join(parts, " and ")
}

// String gives the function and its line, and says so if the time is not all at that line.
func (p Place) String() string {
	if p.Frame == nil {
		return "your code"
	}
	if main := p.Samples.Main(); main.Basis == Between {
		return "the code " + main.Where()
	}
	if p.Frame.IsGenerated() {
		return p.Frame.String()
	}
	position := p.Frame.Position()
	if p.IsSpread {
		position = "most at " + position
	}
	if p.Caller != "" {
		position += ", called by " + ShortName(p.Caller)
	}
	return fmt.Sprintf("%s (%s)", p.Frame.ShortFunction(), position)
}
