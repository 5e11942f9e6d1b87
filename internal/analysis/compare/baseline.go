package compare

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// A baseline is the JSON that gonvtx stalls wrote for one report, as far as a comparison reads it.
type baseline struct {
	Version  whole
	Source   string
	Complete bool
	Verdict  string
	Notes    []string
	Advice   []string
	MinGap   whole `json:"min_gap_ns"`
	Between  string
	Idle     *float64     `json:"idle_share"`
	GC       *float64     `json:"gc_share"`
	GCBounds *[2]*float64 `json:"gc_share_bounds"`
	Totals   savedCauses
	Devices  []savedDevice
	Sites    []savedSite
	Ranges   []savedRange
	Overhead struct {
		Duration whole `json:"duration_ns"`
	}
	Pace struct {
		Cycles  whole
		Alone   float64 `json:"cycles_alone"`
		Marking float64 `json:"marking_share"`
	}
	// Run is nil in the JSON of the first release.
	Run *savedRun
	// Reports is in the JSON of several reports only.
	Reports []struct{}

	// slices holds the time of each cause in each part of the run. It is empty if the gaps were removed.
	slices [profile.CauseCount]profile.Slices
}

type savedRun struct {
	Start     whole  `json:"start_ns"`
	Duration  whole  `json:"duration_ns"`
	CutShort  string `json:"cut_short"`
	From, To  string
	PerSample whole `json:"sample_ns"`
	// FocusRange names the range that the findings explain from within, and AboutRange says that the verdict does.
	FocusRange string `json:"focus_range"`
	AboutRange bool   `json:"about_range"`
}

type savedCauses map[string]whole

type savedSpan struct {
	PID, Device whole
	Start       whole `json:"start_ns"`
	Duration    whole `json:"duration_ns"`
}

func (s savedSpan) span() interval.Span {
	return interval.Span{Start: int64(s.Start), End: int64(s.Start + s.Duration)}
}

type savedDevice struct {
	savedSpan
	Work      whole `json:"work_count"`
	ShortGaps whole `json:"short_gaps_ns"`
	Totals    savedCauses
}

type savedSite struct {
	Function, File, Cause, Basis string
	Line                         whole
	NS                           whole
}

type savedRange struct {
	Name   string
	Count  whole
	CPU    whole    `json:"cpu_ns"`
	P50    whole    `json:"p50_ns"`
	P99    whole    `json:"p99_ns"`
	GC     *float64 `json:"gc_share"`
	Causes savedCauses
	Sites  []struct{}
}

// ReadBaseline makes a run from the JSON of gonvtx stalls. That was made with
// options of its own, and it is an error if they are not those of the comparison.
func ReadBaseline(name string, in io.Reader, options analysis.Options) (*Run, error) {
	b := new(baseline)
	if err := b.decode(newStream(in)); err != nil {
		return nil, fmt.Errorf("is like the JSON of gonvtx stalls, but damaged or cut short (%w)", err)
	}
	switch {
	case b.Reports != nil:
		return nil, errors.New("sums up several reports; keep the JSON of each by itself, all in one folder")
	case b.Totals == nil || b.Devices == nil:
		return nil, errors.New("is JSON, but neither a recording nor what gonvtx stalls --format json writes")
	case b.Version != jsonVersion:
		return nil, fmt.Errorf("is version %d of the JSON of gonvtx stalls, and this gonvtx reads version %d",
			b.Version, jsonVersion)
	}
	if err := b.checkOptions(options); err != nil {
		return nil, err
	}
	return b.run(name), nil
}

// decode reads the long lists a row at a time, because there can be millions of gaps.
func (b *baseline) decode(in *stream) error {
	var early []savedGap // that came before their devices
	err := in.object(func(key string) error {
		switch key {
		case "gaps":
			return rows(in, func(gap savedGap) {
				if b.Devices == nil {
					early = append(early, gap)
				} else {
					b.addGap(gap)
				}
			})
		case "ranges":
			return rows(in, func(r savedRange) { b.Ranges = append(b.Ranges, r)[:min(len(b.Ranges)+1, maxRanges)] })
		}
		// The value goes to its field by way of an object that has only this key.
		var value json.RawMessage
		if err := in.Decode(&value); err != nil {
			return err
		}
		object, _ := json.Marshal(map[string]json.RawMessage{key: value})
		return json.Unmarshal(object, b)
	})
	for _, gap := range early {
		b.addGap(gap)
	}
	return err
}

type savedGap struct {
	savedSpan
	Causes savedCauses
}

func (b *baseline) addGap(gap savedGap) {
	for _, d := range b.Devices {
		if d.PID == gap.PID && d.Device == gap.Device {
			for name, ns := range gap.Causes {
				b.slices[causeNamed(name)].AddOver(d.span(), gap.span(), int64(ns))
			}
		}
	}
}

func (b *baseline) checkOptions(options analysis.Options) error {
	differs := func(flag, saved string) error {
		if saved == "" {
			return fmt.Errorf("was written without %s, which cannot be applied to it now; "+
				"give it to gonvtx stalls too", flag)
		}
		return fmt.Errorf("was written with %s %s; give gonvtx diff the same", flag, saved)
	}
	switch {
	case b.MinGap != whole(options.MinGap):
		return differs("--min-gap", time.Duration(b.MinGap).String())
	case options.Between != "" && options.Between != b.Between:
		return differs("--between", b.Between)
	case b.Run != nil && b.Run.From != options.From:
		return differs("--from", b.Run.From)
	case b.Run != nil && b.Run.To != options.To:
		return differs("--to", b.Run.To)
	}
	return nil
}

// causeNamed takes a cause of a later release for unknown time.
func causeNamed(name string) profile.Cause {
	for c := range profile.CauseCount {
		if c.String() == name {
			return c
		}
	}
	return profile.Unknown
}

func (s savedCauses) split() (split profile.Split) {
	for name, ns := range s {
		split.By[causeNamed(name)] += int64(ns)
	}
	return split
}
