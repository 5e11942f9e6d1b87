package page

import (
	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/summary"
)

// A siteKey finds the row of the tables of sites that a piece's time is in.
type siteKey struct {
	summary.LineKey
	isStartUp bool
}

// addSites adds the rows that the text has, and then those of start-up.
func (b *builder) addSites() {
	if !b.f.HasStacks || b.f.AboutRequest() {
		return
	}
	b.addPhaseSites(b.f.Steady.Sites, false)
	if b.f.StartUp != nil {
		b.addPhaseSites(b.f.StartUp.Sites, true)
	}
}

func (b *builder) addPhaseSites(sites []summary.Site, isStartUp bool) {
	lines := summary.ByLine(sites)
	for _, s := range lines[:min(len(lines), maxTotals)] {
		if s.Describe() == "" {
			continue
		}
		b.siteIDs[siteKey{s.LineKey(), isStartUp}] = id(len(b.Sites))
		b.Sites = append(b.Sites, site{
			Where: printable(s.Where()), Detail: printable(s.Detail()),
			NS: s.Time, Paint: paint(s.Cause), IsStartUp: isStartUp,
		})
	}
}

// siteID returns the row that counts a place in one of d's gaps, or 0 if none does.
func (p *processBuilder) siteID(at *attribute.Place, d *attribute.Device) id {
	s := p.f.SiteOf(p.source, at)
	return p.siteIDs[siteKey{s.LineKey(), at.IsStartUp && p.f.StartsUp(d)}]
}
