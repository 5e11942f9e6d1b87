package summary

import (
	"fmt"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// A GCCost is the time that the collector took from goroutines, whatever they
// were for. It takes the place of the gaps in a report that has none.
type GCCost struct {
	// Total adds up the goroutines' times, so it can be more than the run's length.
	Total  int64
	Lines  []GCLine                 // largest first
	Places [][]attribute.PlaceTotal // for each of Findings.Processes
}

// A GCLine is what the collector cost the goroutines of one start function at one line.
type GCLine struct {
	Location
	Goroutine string
	attribute.Split
}

func (f *Findings) findGCCost() {
	if len(f.Devices) > 0 {
		return
	}
	type key struct {
		Location
		goroutine string
	}
	var lines ranking[key, GCLine]
	for _, p := range f.Processes {
		places := p.GCCosts()
		for i := range places {
			t := &places[i]
			at, goroutine := Locate(p.StackOf(&t.Place)), p.RoleName(t.Who)
			lines.at(key{at, goroutine}, GCLine{Location: at, Goroutine: goroutine}).By[t.Cause] += t.Time
			f.GCCost.Total += t.Time
		}
		f.GCCost.Places = append(f.GCCost.Places, places)
	}
	f.GCCost.Lines = lines.largestFirst(func(l GCLine) int64 { return l.Total() })
}

// sentence names the function that lost most, at its costliest line. It is empty if no line is known.
func (c *GCCost) sentence() string {
	var functions ranking[string, GCLine]
	for _, line := range c.Lines {
		if line.Frame != nil {
			functions.at(line.Function(), GCLine{Location: line.Location}).Add(&line.Split)
		}
	}
	sorted := functions.largestFirst(func(l GCLine) int64 { return l.Total() })
	if len(sorted) == 0 {
		return ""
	}
	top := sorted[0]
	return fmt.Sprintf(" The collector cost the goroutines %s in all, %s of that in %s, which %s.",
		words.Duration(c.Total), words.Percent(top.Total(), c.Total), top.Location.String(), top.Top().Meaning())
}
