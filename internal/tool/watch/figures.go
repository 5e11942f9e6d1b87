package watch

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// These are values of labels, beside the analysis's causes and the program's functions.
const (
	shortGapsCause = "short_gaps" // the gaps under --min-gap, whose causes are only estimated
	noWorkCause    = "no_work"    // a whole window in which a device ran nothing
	noFunction     = "(unknown)"
)

// maxNameLength is in characters. Only the names of generic functions come near it.
const maxNameLength = 200

// idleCauses returns every value of the label "cause".
func idleCauses() (causes []string) {
	for cause := range profile.CauseCount {
		if cause.IsIdle() {
			causes = append(causes, cause.String())
		}
	}
	return append(causes, shortGapsCause, noWorkCause)
}

// figures is what some windows show of the devices. The zero value is empty.
type figures struct {
	// profile has no process ids, so that the devices of one number add up, across processes and restarts.
	profile profile.Profile
	// unused is each device's time in windows in which it ran nothing. That has no samples, as there is no launcher.
	unused map[uint32]time.Duration
}

// figuresOf returns the part of a process's profile that watch shows.
func figuresOf(p *profile.Profile) *profile.Profile {
	kept := &profile.Profile{Processes: []*profile.Process{{}}}
	for _, d := range p.Devices {
		kept.Devices = append(kept.Devices, &profile.Device{ID: d.ID, Length: d.Length, Collectives: d.Collectives})
	}
	for _, s := range p.Of(profile.Gap, profile.ShortGap, profile.Work, profile.InRange) {
		s = new(*s)
		s.PID = 0
		kept.Samples = append(kept.Samples, s)
	}
	return kept
}

func (f *figures) add(other *figures) {
	f.profile.Add(&other.profile)
	for device, idle := range other.unused {
		f.addUnused(device, idle)
	}
}

// addObserved adds time for which a device was observed, and was not found idle.
func (f *figures) addObserved(device uint32, length time.Duration) {
	f.profile.Add(figuresOf(&profile.Profile{Devices: []*profile.Device{{ID: device, Length: int64(length)}}}))
}

// addUnused makes observed time idle.
func (f *figures) addUnused(device uint32, idle time.Duration) {
	if f.unused == nil {
		f.unused = map[uint32]time.Duration{}
	}
	f.unused[device] += idle
}

// A usage is the time for which a device was observed, and parts of that.
type usage struct{ observed, idle, gc, noDemand, collectives time.Duration }

func (u usage) share(part time.Duration) float64 {
	return profile.Ratio(int64(part), int64(u.observed))
}

// devices returns the usage of each device that was observed.
func (f *figures) devices() map[uint32]usage {
	all, idle, gaps := map[uint32]usage{}, f.profile.Idle(), f.profile.Idle().Without(isShort)
	for _, d := range f.profile.Devices {
		own := gaps.Where(d.Has)
		all[d.ID] = usage{
			observed:    time.Duration(d.Length),
			idle:        time.Duration(idle.Where(d.Has).Time()) + f.unused[d.ID],
			gc:          time.Duration(own.Split().GC()),
			noDemand:    time.Duration(own.Where((*profile.Sample).AwaitsDemand).Time()),
			collectives: time.Duration(d.Collectives.Total()),
		}
	}
	return all
}

func isShort(s *profile.Sample) bool { return s.Kind == profile.ShortGap }

// badness is the largest share of a device's time in which it was idle, and not for lack of requests.
func (f *figures) badness() (worst float64) {
	for _, u := range f.devices() {
		worst = max(worst, u.share(u.idle-u.noDemand))
	}
	return worst
}

// A culprit is the labels of a function's series.
type culprit struct{ device, cause, function string }

func (c culprit) compare(other culprit) int {
	return cmp.Or(cmp.Compare(c.device, other.device), cmp.Compare(c.cause, other.cause),
		cmp.Compare(c.function, other.function))
}

type culpritTime struct {
	culprit
	idle time.Duration
}

// culprits returns a device's idle time, the largest first.
func (f *figures) culprits(device uint32) (rows []culpritTime) {
	labels := func(s *profile.Sample) culprit {
		if isShort(s) {
			return culprit{fmt.Sprint(device), shortGapsCause, noFunction}
		}
		function := words.Printable(cmp.Or(s.Function(), noFunction))
		return culprit{fmt.Sprint(device), s.Cause.String(), fmt.Sprintf("%.*s", maxNameLength, function)}
	}
	idle := f.profile.Idle().Where(func(s *profile.Sample) bool { return s.Device == device && s.Time > 0 })
	for _, group := range profile.GroupBy(idle, labels) {
		rows = append(rows, culpritTime{labels(group[0]), time.Duration(group.Time())})
	}
	if unused := f.unused[device]; unused > 0 {
		rows = append(rows, culpritTime{culprit{fmt.Sprint(device), noWorkCause, noFunction}, unused})
	}
	slices.SortFunc(rows, func(a, b culpritTime) int { return cmp.Or(cmp.Compare(b.idle, a.idle), a.compare(b.culprit)) })
	return rows
}
