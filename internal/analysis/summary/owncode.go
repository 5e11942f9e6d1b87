package summary

import (
	"fmt"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

// This file finds the evidence for the remedies of code that is slow with no mechanism in its stacks.

// onOwnCode leaves out the functions of which the report can say more.
func onOwnCode(a *adviser, _ *remedy) []finding {
	isOwn := func(s *Site) bool {
		isSystems := s.Frame != nil && s.Frame.Origin == event.System // the user cannot change that
		return s.Cause == attribute.Running && !s.IsBehind(ByLock) && !isSystems
	}
	found := a.each(isOwn, noFacts)
	return slices.DeleteFunc(found, func(f finding) bool {
		var known int64
		for i := range a.mechanisms {
			if a.mechanisms[i].function() == f.at.Function() {
				known += a.mechanisms[i].own
			}
		}
		return 2*known > f.stake || a.hasManyCCalls(f.at)
	})
}

func (a *adviser) hasManyCCalls(c *culprit) bool {
	return slices.ContainsFunc(a.cCalls, func(f finding) bool { return f.at.Function() == c.Function() })
}

func onNativeCode(a *adviser, _ *remedy) []finding {
	found := a.each(hasCause(attribute.Native), noFacts)
	return slices.DeleteFunc(found, func(f finding) bool { return a.hasManyCCalls(f.at) })
}

func onPageFaults(a *adviser, _ *remedy) []finding {
	var major, minor int64
	for p := range a.process.Pagings.All {
		if p.Touches(a.during) {
			major += int64(p.MajorFaults)
			minor += int64(p.MinorFaults)
		}
	}
	faults := fmt.Sprintf(". The program had %s page faults, of which %s read from the disk",
		words.Number(major+minor), words.Number(major))
	return a.each(hasCause(attribute.Paging), func(*culprit) facts { return facts{"faults": faults} })
}
