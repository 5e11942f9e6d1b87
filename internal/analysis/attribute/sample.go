package attribute

import (
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/event"
)

// This file turns a Place, which has only numbers, into a profile's sample, which has names and stacks.

func (p *Process) samplesOf(places []placeTotal) profile.Samples {
	samples := make(profile.Samples, len(places))
	for i := range places {
		samples[i] = p.sampleOf(&places[i])
	}
	return samples
}

func (p *Process) sampleOf(t *placeTotal) *profile.Sample {
	s := p.SampleAt(&t.Place)
	s.Time, s.Slices, s.Count, s.WaitTime = t.Time, t.Slices, t.WaitCount, t.WaitTime
	return s
}

// SampleAt returns the sample, with no amount, that counts the time at one of the process's places.
func (p *Process) SampleAt(at *Place) *profile.Sample {
	stack, reason, links := p.StackOf(at), p.report.Names[at.Reason], at.Via.Links()
	s := &profile.Sample{Kind: at.Kind, PID: p.PID, IsBrief: at.IsBrief, Doubt: at.Doubt, Stack: stack, InC: p.describeInC(at.InC)}
	s.Site = profile.Site{
		Location: profile.Locate(stack), Cause: at.Cause, IsGC: at.IsGC(), Basis: at.Basis, Reason: reason, Class: at.Class,
		Outside: p.outsideOf(at, reason, stack), Goroutine: p.Owner(at).RoleName(at.Who),
		Until: profile.Locate(p.Stacks[at.Next]), Waker: p.RoleName(at.WakerWho), WakerAt: profile.Locate(p.Stacks[at.WakerStack]),
		IsBrokenOff: at.Ending == BrokenOff, IsHeldUp: at.IsHeldUp, IsPageable: at.IsPageable,
	}
	if at.IsStartUp {
		s.Phase = profile.StartUp
	}
	if at.In != nil {
		s.InPID = at.In.PID
	} else {
		s.Rhythm = p.rhythms[at.Stack]
	}
	for _, link := range links {
		s.Chain = append(s.Chain, p.StepOf(link))
	}

	if i := p.lastCaller(links); i >= 0 && s.InPID == 0 && !isEditable(stack) && !s.AwaitsDemand() && !s.IsGC {
		// A library's own goroutine, such as an HTTP client's reader, works for the code that waits for it.
		caller := p.Stacks[links[i].Stack]
		s.Stack = slices.Concat(stack, caller)
		// A standard package's line would tell the user nothing.
		if stack.Site() < 0 {
			stack, s.Location, s.Goroutine, s.Chain = caller, s.Chain[i].At, s.Chain[i].Goroutine, s.Chain[:i]
		}
	}
	// A CUDA call has a name of its own, and of time between two stacks neither says what went on.
	if at.Basis != profile.Between && at.Cause != profile.CUDAAPI && at.Cause != profile.Queued {
		s.Callee = p.callees.find(stack)
	}
	if len(s.Chain) > 0 {
		s.WaitAt = s.Chain[0].At
		s.Waker, s.WakerAt = s.Goroutine, profile.Locate(p.Stacks[links[0].WakerStack])
	}
	if len(s.Chain) > 1 {
		s.Waker = s.Chain[1].Goroutine
	}
	return s
}

func isEditable(stack event.Stack) bool {
	return slices.ContainsFunc(stack, func(f *event.Frame) bool { return f.Origin == event.MainModule })
}

// lastCaller returns the index of the last wait on a chain that is in the program
// or a dependency, if that was inside a call to a library. Else it returns -1.
func (p *Process) lastCaller(links []Link) int {
	for i, link := range slices.Backward(links) {
		if stack := p.Stacks[link.Stack]; stack.Site() >= 0 {
			if link.Kind == WakeLink && isInLibrary(stack) {
				return i
			}
			break
		}
	}
	return -1
}

// isInLibrary reports whether a stack's site has called a function that does more than pass on a wait.
func isInLibrary(stack event.Stack) bool {
	return slices.ContainsFunc(stack[:max(stack.Site(), 0)], isTelling)
}

// StepOf describes one wait on a chain.
func (p *Process) StepOf(link Link) profile.Step {
	stack := p.StackOf(&Place{Stack: link.Stack, Who: link.Who})
	means := meansOf(link.Kind, p.report.Names[link.Reason], stack)
	return profile.Step{Goroutine: p.RoleName(link.Who), At: profile.Locate(stack), Means: means}
}

func meansOf(kind LinkKind, reason string, stack event.Stack) profile.Means {
	switch inner := profile.Inner(stack); {
	case kind == LockLink:
		return profile.ByLock
	case kind == BirthLink:
		return profile.ByStart
	case kind == CPULink:
		return profile.ByCPU
	case kind == ProcessLink && profile.Shows(inner, "os.(*File)."):
		return profile.ByPipe
	case kind == ProcessLink:
		return profile.ByProcess
	case reason == event.ReasonCoroutine:
		return profile.ByIterator
	case strings.HasPrefix(reason, "chan") || reason == event.ReasonSelect:
		return profile.ByChannel
	case profile.Shows(inner, "sync.(*WaitGroup).Wait"):
		return profile.ByWaitGroup
	case profile.Shows(inner, "sync.(*Cond)."):
		return profile.ByCond
	}
	return profile.ByOther
}
