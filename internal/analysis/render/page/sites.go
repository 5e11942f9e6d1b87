package page

import (
	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/verdict"
)

// A siteKey finds the row of the tables of sites that a piece's time is in.
type siteKey struct {
	profile.Line
	isStartUp bool
}

// addSites adds the rows that the text has, and then those of start-up.
func (b *builder) addSites() {
	if !b.f.HasStacks || b.f.IsAboutFocus {
		return
	}
	gaps := b.f.Of(profile.Gap)
	b.addPhaseSites(gaps.Where(profile.During(profile.Steady)), false)
	b.addPhaseSites(gaps.Where(profile.During(profile.StartUp)), true)
}

func (b *builder) addPhaseSites(sites profile.Samples, isStartUp bool) {
	lines := sites.ByLine()
	for _, line := range lines[:min(len(lines), maxTotals)] {
		s := line.Main()
		if verdict.Describe(line) == "" {
			continue
		}
		b.siteIDs[siteKey{s.Line(), isStartUp}] = id(len(b.Sites))
		b.Sites = append(b.Sites, site{
			Where: printable(s.Where()), Detail: printable(verdict.Detail(line)),
			NS: line.Time(), Paint: paint(s.Cause), IsStartUp: isStartUp,
		})
	}
}

// siteID returns the row that counts a place in one of d's gaps, or 0 if none does.
func (p *processBuilder) siteID(at *attribute.Place, d *attribute.Device) id {
	s := p.source.SampleAt(at)
	return p.siteIDs[siteKey{s.Line(), at.IsStartUp && d.StartUp.Len() > 0}]
}
