package summary

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A Step is one goroutine's wait for the next on the chain from a launcher to a culprit.
type Step struct {
	Goroutine string // the function that it was started with
	At        Location
	WokenAt   Location // where the next one ended the wait
	Means     Means
	Reason    string // the runtime's word for the wait

	isSend bool // it waited to send on a channel
}

// A Means is what a goroutine waited for the next one through. It is stored in users' files.
type Means string

const (
	ByChannel   Means = "channel"
	ByLock      Means = "lock"
	ByWaitGroup Means = "waitgroup"
	ByCond      Means = "cond"
	ByIterator  Means = "iterator"
	ByStart     Means = "start"   // it did not exist until the next one started it
	ByCPU       Means = "cpu"     // the next one had the CPU
	ByProcess   Means = "process" // the next one is in another process
	ByPipe      Means = "pipe"    // the same, and it writes to a pipe or standard input
	ByOther     Means = "other"
)

var meansWords = map[Means]string{
	ByChannel: "waits on a channel for", ByLock: "waits for a lock held by", ByWaitGroup: "waits in a WaitGroup for",
	ByCond: "waits on a Cond for", ByIterator: "waits for the iterator", ByStart: "has yet to be started by",
	ByCPU: "waits for a CPU behind", ByProcess: "waits for another process, which runs", ByOther: "waits for",
	ByPipe: "waits on a pipe for another process, which runs",
}

func hasFunction(stack event.Stack, prefixes ...string) bool {
	return slices.ContainsFunc(stack, func(f *event.Frame) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(f.Function, prefix) })
	})
}

// innerFrames returns the system's frames at the inner end of a stack, which say what it waits for.
func innerFrames(stack event.Stack) event.Stack {
	end := slices.IndexFunc(stack, func(f *event.Frame) bool { return f.Origin != event.System })
	if end < 0 {
		return stack
	}
	return stack[:end]
}

func meansOf(link attribute.Link, reason string, stack event.Stack) Means {
	switch inner := innerFrames(stack); {
	case link.Kind == attribute.LockLink:
		return ByLock
	case link.Kind == attribute.BirthLink:
		return ByStart
	case link.Kind == attribute.CPULink:
		return ByCPU
	case link.Kind == attribute.ProcessLink && hasFunction(inner, "os.(*File)."):
		return ByPipe
	case link.Kind == attribute.ProcessLink:
		return ByProcess
	case reason == event.ReasonCoroutine:
		return ByIterator
	case strings.HasPrefix(reason, "chan") || reason == event.ReasonSelect:
		return ByChannel
	case hasFunction(inner, "sync.(*WaitGroup).Wait"):
		return ByWaitGroup
	case hasFunction(inner, "sync.(*Cond)."):
		return ByCond
	}
	return ByOther
}

// waitsToSend tells the direction of a select by what its waker did.
func waitsToSend(reason string, waker event.Stack) bool {
	isReceivedFrom := hasFunction(innerFrames(waker), "runtime.chanrecv", "runtime.selectnbrecv")
	return reason == event.ReasonSend || reason == event.ReasonSelect && isReceivedFrom
}

func (f *Findings) stepsOf(p *attribute.Process, chain attribute.Chain) (steps []Step) {
	for _, link := range chain.Links() {
		reason, stack := f.Report.Names[link.Reason], p.StackOf(&attribute.Place{Stack: link.Stack, Who: link.Who})
		steps = append(steps, Step{
			Goroutine: p.RoleName(link.Who), At: Locate(stack), WokenAt: Locate(p.Stacks[link.WakerStack]),
			Means: meansOf(link, reason, stack), Reason: reason, isSend: waitsToSend(reason, p.Stacks[link.WakerStack]),
		})
	}
	return steps
}

func (s Step) name() string {
	if s.At.Frame != nil {
		return s.At.Frame.String()
	}
	return cmp.Or(ShortName(s.Goroutine), "a goroutine")
}

// ChainText says in one sentence how the launcher came to wait for the culprit.
// It is empty if the launcher is the culprit.
func (s *Site) ChainText() string {
	if len(s.Via) == 0 {
		return ""
	}
	var b strings.Builder
	for i, step := range s.Via {
		b.WriteString(s.nameOnChain(step))
		if i > 0 {
			b.WriteString(", which")
		}
		b.WriteString(" " + meansWords[step.Means] + " ")
	}
	b.WriteString(Step{Goroutine: s.Goroutine, At: s.Location}.name())
	return b.String() + "."
}

// nameOnChain adds the caller where several goroutines wait on one line, as in a helper that sends on a channel.
func (s *Site) nameOnChain(step Step) string {
	isNamesake := func(other Step) bool { return other.At.Frame == step.At.Frame && other.At != step.At }
	if step.At.Frame != nil && slices.ContainsFunc(s.Via, isNamesake) {
		return culpritAt(step.At).name()
	}
	return step.name()
}

// IsBehind reports whether any goroutine on the chain waited by that means.
func (s *Site) IsBehind(means Means) bool {
	return slices.ContainsFunc(s.Via, func(step Step) bool { return step.Means == means })
}
