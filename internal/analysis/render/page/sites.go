package page

import (
	"fmt"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/verdict"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// A siteKey finds the row of the tables of sites that a piece's time is in.
type siteKey struct {
	profile.Line
	isStartUp bool
}

// addSites adds the lines of the gaps after start-up, which the text has, and then those of start-up.
func (b *builder) addSites() {
	if !b.f.HasStacks || b.f.IsAboutFocus {
		return
	}
	for _, phase := range []profile.Phase{profile.Steady, profile.StartUp} {
		lines := b.f.Of(profile.Gap).Where(profile.During(phase)).ByLine()
		for _, line := range lines[:min(len(lines), maxTotals)] {
			if verdict.Describe(line) == "" {
				continue
			}
			s := line.Main()
			b.siteIDs[siteKey{s.Line(), phase == profile.StartUp}] = id(len(b.Sites))
			b.Sites = append(b.Sites, site{
				Where: printable(s.Where()), Detail: printable(verdict.Detail(line)), NS: line.Time(),
				Paint: paint(s.Cause), IsStartUp: phase == profile.StartUp, Processes: b.processesOf(line),
			})
		}
	}
}

// processesOf names the processes that a line's time was in, with the time of each if there are several.
func (b *builder) processesOf(line profile.Samples) (names []string) {
	if len(b.f.Processes) < 2 {
		return nil
	}
	parts := profile.GroupBy(line, func(s *profile.Sample) uint32 { return s.PID })
	for _, part := range parts {
		name := fmt.Sprint("process ", part[0].PID)
		if len(parts) > 1 {
			name += ": " + words.Duration(part.Time())
		}
		names = append(names, name)
	}
	return names
}

// siteID returns the row that counts a sample of one of d's gaps, or 0 if none does.
func (b *builder) siteID(s *profile.Sample, d *attribute.Device) id {
	// The first gaps are start-up's only if the device turned out to have one.
	return b.siteIDs[siteKey{s.Line(), s.Phase == profile.StartUp && d.StartUp.Len() > 0}]
}

// worstGap gives a gap the line that the text names for it.
func (b *builder) worstGap(gap *profile.WorstGap) worstGap {
	out := worstGap{Where: printable(gap.MainSite().Main().Where()), Mixes: map[paint][]sampled{}}
	for _, s := range gap.Samples {
		if s.Basis == profile.Sampled || s.Basis == profile.Inferred || s.InC.IsKnown {
			share := profile.Ratio(s.Time, gap.Samples.Where(profile.Because(s.Cause)).Time())
			out.Mixes[paint(s.Cause)] = append(out.Mixes[paint(s.Cause)], sampled{Stack: b.stackOf(s), Share: share})
		}
	}
	return out
}
