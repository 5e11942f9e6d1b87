package verdict

import (
	"fmt"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// This file says in words what C code did.

// A part of the time in C is named from leastOfC of it.
const leastOfC = 0.2

// sampledInC returns the samples that say what C code did, if they are most of all.
func sampledInC(all profile.Samples) profile.Samples {
	if known := all.InC(); 2*known.Time() > all.Time() {
		return known
	}
	return nil
}

// doingInC is doing for samples that say what C code did.
func doingInC(known profile.Samples) string {
	switch ran := profile.Ratio(known.Where((*profile.Sample).RunsInC).Time(), known.Time()); {
	case ran < profile.NearlyAll:
		return "was in C code"
	case known.Mostly(func(s *profile.Sample) bool { return s.InC.IsHelper }):
		return "was waiting for threads of C's that were running"
	}
	return "was running C code"
}

// withC adds what C code did to the words on the Go functions that a place calls. Either can be empty.
func withC(callees string, samples profile.Samples) string {
	inC := inCText(sampledInC(samples))
	if callees != "" && inC != "" {
		return callees + ", and in C " + inC
	}
	return callees + inC
}

// inCText says which C function had the time of such samples and, unless it only ran, what it did there.
// An example is "in open_session (libdriver.so), waiting for a lock (70%) and waiting in read (30%)".
func inCText(known profile.Samples) string {
	var parts []string
	if main, inMain := known.MainCFunction(); main != nil {
		text := "in " + main.String()
		switch share := profile.Ratio(inMain.Time(), known.Time()); {
		case share < 0.5:
			text = fmt.Sprintf("partly %s, which has %.0f%%", text, 100*share)
		case share < profile.NearlyAll:
			text = "mostly " + text
		}
		parts = append(parts, text)
		callees := shares(inMain.ByCSite(), known, func(site profile.Samples) string {
			if f := site[0].InC.Site(); *f != *main {
				return f.Function
			}
			return ""
		})
		if callees != "" {
			parts = append(parts, "which calls "+callees)
		}
	}
	if states := shares(profile.GroupBy(known, stateInC), known, func(s profile.Samples) string { return stateInC(s[0]) }); states != "running" && states != "" {
		parts = append(parts, states)
	}
	return strings.Join(parts, ", ")
}

func stateInC(s *profile.Sample) string {
	switch call := s.InC.WaitsIn; {
	case call == "":
		return "running"
	case s.WaitsForCLock():
		return "waiting for a lock"
	case call == "unknown":
		return "waiting"
	case call == "page fault":
		return "waiting for a page fault"
	default:
		return "waiting in " + call
	}
}

// shares lists the large groups that have names, each with its share of the whole unless that is nearly all.
func shares(groups []profile.Samples, whole profile.Samples, nameOf func(profile.Samples) string) string {
	var parts []string
	for _, group := range groups {
		switch name, share := nameOf(group), profile.Ratio(group.Time(), whole.Time()); {
		case name == "" || share < leastOfC:
		case share >= profile.NearlyAll:
			return name
		default:
			parts = append(parts, fmt.Sprintf("%s (%.0f%%)", name, 100*share))
		}
	}
	return strings.Join(parts, " and ")
}
