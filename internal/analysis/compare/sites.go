package compare

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/summary"
)

// A Site is a function in which one cause kept the device idle.
type Site struct {
	Function, File string
	Line           int // that lost most
	Cause          attribute.Cause
	Share          Amount
	// rough means that there were too few CPU samples, so the time lies somewhere after this line.
	rough bool
}

// A siteKey leaves out what an edit shifts: the file, the line, and the numbers
// that the compiler gives to closures.
type siteKey struct {
	function string
	cause    attribute.Cause
}

var closureNumber = regexp.MustCompile(`(\.func|\.gowrap|\.deferwrap|-range)\d+(\.\d+)*`)

type siteTable struct {
	byKey map[siteKey]Site
	// The share of each cause that has no site, a rough one, and an exact one.
	siteless, rough, exact [attribute.CauseCount]float64
	perSample              float64 // the share of the run that one CPU sample stands for
}

func sitesOf(f *summary.Findings) *siteTable {
	if !f.HasStacks {
		return nil
	}
	t, span := &siteTable{byKey: map[siteKey]Site{}}, f.Span()
	sums := map[siteKey]*attribute.Slices{}
	for _, s := range f.Sites { // largest first
		rough := s.Basis == attribute.Between
		switch share := ratio(s.Time, span); {
		case s.Frame == nil:
			t.siteless[s.Cause] += share
			continue
		case rough:
			t.rough[s.Cause] += share
		default:
			t.exact[s.Cause] += share
		}
		key := siteKey{closureNumber.ReplaceAllString(s.Frame.Function, "$1"), s.Cause}
		if sums[key] == nil {
			sums[key] = new(attribute.Slices)
			t.byKey[key] = Site{Function: s.Frame.Function, File: s.Frame.File, Line: s.Frame.Line, Cause: s.Cause, rough: rough}
		}
		sums[key].Add(&s.Slices)
	}
	for key, site := range t.byKey {
		site.Share = shareOf(sums[key], span)
		t.byKey[key] = site
	}
	for _, d := range f.Devices {
		t.perSample = max(t.perSample, ratio(d.TimePerSample(), span))
	}
	return t
}

func isSampled(c attribute.Cause) bool { return c == attribute.Running || c == attribute.Throttled }

// shareAgainst returns the share of a site, which other is in the other run.
func (r *Run) shareAgainst(key siteKey, other Site) Amount {
	t := r.sites
	site, ok := t.byKey[key]
	share := site.Share
	share.Known, share.Hidden = r.Span > 0, t.siteless[key.cause]+r.Causes[key.cause].Hidden
	// Time that this run places in another way than the other does may be the site's under another name.
	if elsewhere := map[bool]float64{true: t.exact[key.cause], false: t.rough[key.cause]}[other.rough]; other.Function != "" {
		if ok && site.rough != other.rough {
			elsewhere = max(elsewhere-share.Value, 0)
		}
		share.Hidden += elsewhere
	}
	// Samples are pooled over the run, so their luck does not show in its parts.
	if isSampled(key.cause) {
		share.luck = math.Sqrt(max(share.Value, t.perSample) * t.perSample)
	}
	return share
}

// A SiteDelta compares the idle time of one cause in one function.
type SiteDelta struct {
	Sites [2]Site // before and after; Function is empty where it lost nothing
	Delta
}

// Site returns the site as it is in the later run that has it.
func (d SiteDelta) Site() Site {
	if d.Sites[1].Function == "" {
		return d.Sites[0]
	}
	return d.Sites[1]
}

func (d *Diff) compareSites() {
	keys := maps.Clone(d.Before.sites.byKey)
	maps.Copy(keys, d.After.sites.byKey)
	d.Sites = []SiteDelta{}
	for key := range keys {
		before, after := d.Before.sites.byKey[key], d.After.sites.byKey[key]
		delta := d.cause(key.cause, d.Before.shareAgainst(key, after), d.After.shareAgainst(key, before))
		d.Sites = append(d.Sites, SiteDelta{[2]Site{before, after}, delta})
	}
	slices.SortFunc(d.Sites, func(a, b SiteDelta) int { return cmp.Or(byImportance(a.Delta, b.Delta), byName(a.Site(), b.Site())) })
}

func byName(a, b Site) int {
	return cmp.Or(cmp.Compare(a.Function, b.Function), cmp.Compare(a.Cause, b.Cause))
}

func (r *Run) largestSites() []Site {
	if r.sites == nil {
		return nil
	}
	return slices.SortedFunc(maps.Values(r.sites.byKey), func(a, b Site) int {
		return cmp.Or(cmp.Compare(b.Share.Value, a.Share.Value), byName(a, b))
	})
}
