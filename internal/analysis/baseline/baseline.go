// Package baseline reads the JSON of gonvtx stalls, from any release, back into a profile.
//
// This file decodes and checks the document, stream.go makes that safe for a file of any size and
// spelling, and profile.go turns its totals into samples. The profile has what a comparison needs, and no stacks.
// The JSON of the first releases has no key "run". It then lacks the time before and after the work, and its --from
// and --to cannot be checked.
package baseline

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/runs"
)

// A document is the JSON that gonvtx stalls wrote for one report, as far as a comparison reads it.
type document struct {
	Version       whole
	Source        string
	Complete      bool
	Verdict       string
	Notes, Advice []string
	MinGap        whole `json:"min_gap_ns"`
	Between       string
	Idle          share     `json:"idle_share"`
	GCBounds      *[2]share `json:"gc_share_bounds"`
	Totals        causes
	Devices       []device
	Sites         []site
	Worst         []struct{ Site site } `json:"worst_gaps"`
	Ranges        []namedRange
	Allocated     *whole `json:"allocated_bytes"`
	Overhead      span
	Pace          struct {
		Cycles  whole
		Alone   float64 `json:"cycles_alone"`
		Marking float64 `json:"marking_share"`
	}
	Run     *run       // nil in the JSON of the first releases
	Reports []struct{} // only in the JSON of several reports

	hasNullBounds bool
}

type causes map[string]whole

type span struct {
	Start    whole `json:"start_ns"`
	Duration whole `json:"duration_ns"`
}

type run struct {
	span
	CutShort   string `json:"cut_short"`
	From, To   string
	PerSample  whole  `json:"sample_ns"`
	FocusRange string `json:"focus_range"`
	AboutRange bool   `json:"about_range"`
}

type device struct {
	span
	PID, Device whole
	Work        whole `json:"work_count"`
	ShortGaps   whole `json:"short_gaps_ns"`
	GC          share `json:"gc_share"`
	Totals      causes
}

type site struct {
	Function, File, Cause, Basis string
	Outside                      string `json:"blocked_on"`
	Line, NS                     whole
}

type namedRange struct {
	Name   string
	Count  whole
	CPU    whole `json:"cpu_ns"`
	P50    whole `json:"p50_ns"`
	P99    whole `json:"p99_ns"`
	GC     share `json:"gc_share"`
	Causes causes
	Tail   causes `json:"slowest_causes"`
	Sites  []struct{}
}

// Read takes the options of the comparison. The JSON was made with options of its own, and it is an error if they differ.
func Read(name string, in io.Reader, options analysis.Options) (*runs.Report, error) {
	const damaged = "is like the JSON of gonvtx stalls, but damaged or cut short (%w)"
	d := new(document)
	switch err := d.decode(newStream(in)); {
	case err != nil:
		return nil, fmt.Errorf(damaged, err)
	case d.Reports != nil:
		return nil, errors.New("sums up several reports; keep the JSON of each by itself, all in one folder")
	case d.Totals == nil || d.Devices == nil:
		return nil, errors.New("is JSON, but neither a recording nor what gonvtx stalls --format json writes")
	case d.Version != runs.JSONVersion:
		return nil, fmt.Errorf("is version %d of the JSON of gonvtx stalls, and this gonvtx reads version %d", d.Version, runs.JSONVersion)
	}
	if err := d.checkOptions(options); err != nil {
		return nil, err
	}
	p := d.profile()
	if p.Length() > 0 && (d.Idle.isNull || d.hasNullBounds) {
		return nil, fmt.Errorf(damaged, errors.New("it has a device, and null for idle_share or gc_share_bounds"))
	}
	return &runs.Report{Name: name, Profile: p, Verdict: d.Verdict, Notes: d.Notes, Advice: d.Advice}, nil
}

// decode reads the long lists a row at a time, because there can be millions of gaps or of names.
func (d *document) decode(in *stream) error {
	return in.object(func(key string) error {
		switch key {
		case "gaps":
			return rows(in, func(struct{}) {})
		case "ranges":
			return rows(in, func(r namedRange) {
				if len(d.Ranges) < runs.MaxRanges {
					d.Ranges = append(d.Ranges, r)
				}
			})
		}
		var value json.RawMessage
		if err := in.Decode(&value); err != nil {
			return err
		}
		// The value goes to its field by way of an object that has only this key.
		object, _ := json.Marshal(map[string]json.RawMessage{key: value})
		err := json.Unmarshal(object, d)
		if key == "gc_share_bounds" {
			d.hasNullBounds = d.GCBounds == nil || !d.GCBounds[1].isGiven
		}
		return err
	})
}

func (d *document) checkOptions(options analysis.Options) error {
	differs := func(flag, saved string) error {
		if saved == "" {
			return fmt.Errorf("was written without %s, which cannot be applied to it now; give it to gonvtx stalls too", flag)
		}
		return fmt.Errorf("was written with %s %s; give gonvtx diff the same", flag, saved)
	}
	switch {
	case time.Duration(d.MinGap) != options.MinGap:
		return differs("--min-gap", time.Duration(d.MinGap).String())
	case options.Between != "" && options.Between != d.Between:
		return differs("--between", d.Between)
	case d.Run != nil && d.Run.From != options.From:
		return differs("--from", d.Run.From)
	case d.Run != nil && d.Run.To != options.To:
		return differs("--to", d.Run.To)
	}
	return nil
}
