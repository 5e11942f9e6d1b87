package compare

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/summary"
)

// A baseline is the JSON that gonvtx stalls wrote for one report, as far as a comparison reads it.
type baseline struct {
	Version  int
	Source   string
	Complete bool
	Verdict  string
	Notes    []string
	Advice   []string
	MinGap   int64 `json:"min_gap_ns"`
	Between  string
	Idle     float64    `json:"idle_share"`
	GC       *float64   `json:"gc_share"`
	GCBounds [2]float64 `json:"gc_share_bounds"`
	Totals   savedCauses
	Devices  []savedDevice
	Sites    []savedSite
	Ranges   []savedRange
	Overhead struct {
		Duration int64 `json:"duration_ns"`
	}
	Pace struct {
		Cycles  int
		Alone   float64 `json:"cycles_alone"`
		Marking float64 `json:"marking_share"`
	}
	// Run is nil in the JSON of the first release.
	Run *savedRun
	// Reports is in the JSON of several reports only.
	Reports []struct{}

	// slices holds the time of each cause in each part of the run. It is empty if the gaps were removed.
	slices [attribute.CauseCount]attribute.Slices
}

type savedRun struct {
	Start     int64  `json:"start_ns"`
	Duration  int64  `json:"duration_ns"`
	CutShort  string `json:"cut_short"`
	From, To  string
	PerSample int64 `json:"sample_ns"`
	// FocusRange names the range that the findings explain from within, and AboutRange says that the verdict does.
	FocusRange string `json:"focus_range"`
	AboutRange bool   `json:"about_range"`
}

type savedCauses map[string]int64

type savedSpan struct {
	PID, Device uint32
	Start       int64 `json:"start_ns"`
	Duration    int64 `json:"duration_ns"`
}

func (s savedSpan) span() interval.Span {
	return interval.Span{Start: s.Start, End: s.Start + s.Duration}
}

type savedDevice struct {
	savedSpan
	Work      int   `json:"work_count"`
	ShortGaps int64 `json:"short_gaps_ns"`
}

type savedSite struct {
	Function, File, Cause, Basis string
	Line                         int
	NS                           int64
}

type savedRange struct {
	Name   string
	Count  int
	CPU    int64    `json:"cpu_ns"`
	P50    int64    `json:"p50_ns"`
	P99    int64    `json:"p99_ns"`
	GC     *float64 `json:"gc_share"`
	Causes savedCauses
	Sites  []struct{}
}

// ReadBaseline makes a run from the JSON of gonvtx stalls. That was made with
// options of its own, and it is an error if they are not those of the comparison.
func ReadBaseline(name string, in io.Reader, options summary.Options) (*Run, error) {
	b := new(baseline)
	if err := b.decode(json.NewDecoder(in)); err != nil {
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

// decode reads the gaps one at a time, because there can be millions.
func (b *baseline) decode(in *json.Decoder) error {
	if _, err := in.Token(); err != nil {
		return err
	}
	for in.More() {
		key, err := in.Token()
		if err != nil {
			return err
		}
		if key == "gaps" {
			err = b.decodeGaps(in)
		} else {
			err = b.decodeMember(in, fmt.Sprint(key))
		}
		if err != nil {
			return err
		}
	}
	_, err := in.Token()
	return err
}

// decodeMember reads the value of one key into its field, by way of an object that has only that key.
func (b *baseline) decodeMember(in *json.Decoder, key string) error {
	var value json.RawMessage
	if err := in.Decode(&value); err != nil {
		return err
	}
	object, err := json.Marshal(map[string]json.RawMessage{key: value})
	if err != nil {
		return err
	}
	return json.Unmarshal(object, b)
}

func (b *baseline) decodeGaps(in *json.Decoder) error {
	if first, err := in.Token(); err != nil || first != json.Delim('[') {
		return errors.Join(err, errors.New("gaps is not a list"))
	}
	spans := map[[2]uint32]interval.Span{}
	for _, d := range b.Devices {
		spans[[2]uint32{d.PID, d.Device}] = d.span()
	}
	for in.More() {
		var gap struct {
			savedSpan
			Causes savedCauses
		}
		if err := in.Decode(&gap); err != nil {
			return err
		}
		whole, ok := spans[[2]uint32{gap.PID, gap.Device}]
		if !ok {
			continue
		}
		for name, ns := range gap.Causes {
			b.slices[causeNamed(name)].AddOver(whole, gap.span(), ns)
		}
	}
	_, err := in.Token()
	return err
}

func (b *baseline) checkOptions(options summary.Options) error {
	differs := func(flag, saved string) error {
		if saved == "" {
			return fmt.Errorf("was written without %s, which cannot be applied to it now; "+
				"give it to gonvtx stalls too", flag)
		}
		return fmt.Errorf("was written with %s %s; give gonvtx diff the same", flag, saved)
	}
	switch {
	case b.MinGap != int64(options.MinGap):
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
func causeNamed(name string) attribute.Cause {
	for c := range attribute.CauseCount {
		if c.String() == name {
			return c
		}
	}
	return attribute.Unknown
}

func (s savedCauses) split() (split attribute.Split) {
	for name, ns := range s {
		split.By[causeNamed(name)] += ns
	}
	return split
}
