package compare

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// A Site is a function in which one cause kept the device idle.
type Site struct {
	Function, File string
	Line           int // that lost most
	Cause          profile.Cause
	Share          Amount
	ns             int64
	// rough means that there were too few CPU samples, so the time lies somewhere after this line.
	rough bool
}

// A siteKey leaves out what an edit shifts: the file, the line, and the numbers
// that the compiler gives to closures.
type siteKey struct {
	function string
	cause    profile.Cause
}

var closureNumber = regexp.MustCompile(`(\.func|\.gowrap|\.deferwrap|-range)\d+(\.\d+)*`)

type siteTable struct {
	byKey map[siteKey]Site
	// The share of each cause that has no site, a rough one, and an exact one.
	siteless, rough, exact [profile.CauseCount]float64
	perSample              float64 // the share of the run that one CPU sample stands for
}

func sitesOf(f *analysis.Findings) *siteTable {
	if !f.HasStacks {
		return nil
	}
	t, span := &siteTable{byKey: map[siteKey]Site{}}, f.Length()
	for _, group := range f.Of(profile.Gap).BySite() {
		s, sum := group[0], group.Sum()
		site := Site{Cause: s.Cause, ns: sum.Time, Share: shareOf(&sum.Slices, span), rough: s.Basis == profile.Between}
		if s.Frame != nil {
			site.Function, site.File, site.Line = s.Frame.Function, s.Frame.File, s.Frame.Line
		}
		t.add(site, span)
	}
	for _, d := range f.Devices {
		t.perSample = max(t.perSample, ratio(d.PerSample, span))
	}
	return t
}

// add takes the sites from the largest, so that a function keeps the line that lost most.
func (t *siteTable) add(site Site, span int64) {
	switch {
	case site.Function == "":
		t.siteless[site.Cause] += site.Share.Value
		return
	case site.rough:
		t.rough[site.Cause] += site.Share.Value
	default:
		t.exact[site.Cause] += site.Share.Value
	}
	key := siteKey{closureNumber.ReplaceAllString(site.Function, "$1"), site.Cause}
	if sum, ok := t.byKey[key]; ok {
		sum.ns += site.ns
		sum.Share.Value = ratio(sum.ns, span)
		for i := range min(len(sum.Share.parts), len(site.Share.parts)) {
			sum.Share.parts[i] += site.Share.parts[i]
		}
		site = sum
	}
	t.byKey[key] = site
}

func isSampled(c profile.Cause) bool { return c == profile.Running || c == profile.Throttled }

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
	Delta         // of its share
	Time  Delta   // for one unit of work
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
		share, time := d.cause(key.cause,
			func(r *Run) Amount { return r.shareAgainst(key, after) },
			func(r *Run) Amount { return r.shareAgainst(key, before) })
		d.Sites = append(d.Sites, SiteDelta{[2]Site{before, after}, share, time})
	}
	slices.SortFunc(d.Sites, func(a, b SiteDelta) int {
		return cmp.Or(byImportance(d.shown(a.Delta, a.Time), d.shown(b.Delta, b.Time)), byName(a.Site(), b.Site()))
	})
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
