package summary

import (
	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A GPUSite is the work that one line launched.
type GPUSite struct {
	Location
	Name  string // of the work that took longest
	Count int
	Time  int64
	// Sampled is how many of the launches have the stack of a like one, and
	// Inferred how many were made by a thread of C's.
	Sampled, Inferred int
	PIDs              PIDs
}

func (f *Findings) findGPUSites() {
	f.callees, f.calleeFrames = calleeFinder{map[string]bool{}}, map[string]*event.Frame{}
	if !f.HasStacks {
		return
	}
	var launchers ranking[Location, GPUSite]
	for _, d := range f.Devices {
		for _, t := range d.Work {
			stack := d.Process.StackOf(t.Place())
			at := Locate(stack)
			s := launchers.at(at, GPUSite{Location: at, Name: f.Report.Names[t.Name]})
			s.PIDs.add(d.Process.PID)
			s.Count += t.Launches
			s.Time += t.Time
			switch t.Basis {
			case attribute.Sampled:
				s.Sampled += t.Launches
			case attribute.Inferred:
				s.Inferred += t.Launches
			}
			// Copies are made from everywhere, as when a checkpoint is saved.
			if t.Kind == model.Kernel || t.Kind == model.Graph {
				f.callees.addLaunch(stack, t.Time, d)
			}
		}
	}
	f.GPUSites = launchers.largestFirst(func(s GPUSite) int64 { return s.Time })
}

// addLaunch takes a stack that launched work of that length. One that launched next to nothing is not the loop's.
func (c calleeFinder) addLaunch(stack event.Stack, length int64, d *attribute.Device) {
	if ratio(length, d.Length()-d.Idle()) < worthFixing/10 {
		return
	}
	for _, f := range stack {
		c.launching[f.Function] = true
	}
}
