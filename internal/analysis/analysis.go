// Package analysis takes a report to its findings. Data goes one way through the packages under it:
//
//	load → attribute → profile → bottleneck → advice → verdict → render
//	                      └──→ diff, gate, ranks, and the metrics of gonvtx watch
//
// [Analyze] runs the stages from attribute to verdict, and package coverage adds what the report lacks.
// Package profile has the one result. A view only formats it, so all views agree.
package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/coverage"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/verdict"
)

// DefaultMinGap is the length from which a gap is listed, unless the user chooses another.
const DefaultMinGap time.Duration = profile.BriefGap

// Options says which gaps to look at.
type Options struct {
	MinGap time.Duration
	// Between, if set, takes ranges of that name for the work, GPU or no GPU.
	// The default is the name that the report remembers.
	Between string
	// From and To, if set, are each a time on the report's clock, such as 1.5s,
	// or else the name of a range: the start of its first, and the end of its last.
	From, To string
	// Beside is reports of other processes from the same time, for which those in this one may have waited.
	Beside []*model.Report
}

// Findings is a report's profile and verdict. The rest is for the views that show single events,
// and is good only until the report's store is closed.
type Findings struct {
	*profile.Profile
	Verdict *verdict.Verdict

	Report *model.Report
	Window interval.Span
	// Events are those behind the profile, and GPUEvents those behind its GPU, or nil.
	Events, GPUEvents *attribute.Result
}

// Analyze finds and explains the gaps in r. If Window refuses the options,
// nothing is in the window, and a note says why.
func Analyze(r *model.Report, options Options) *Findings {
	window, err := Window(r, options)
	explain := func(between string) *attribute.Result {
		result := attribute.Analyze(r, attribute.Options{
			MinGap: int64(options.MinGap), Between: between, Window: window, Beside: options.Beside,
		})
		result.Profile.From, result.Profile.To = options.From, options.To
		result.Profile.Coverage = coverage.Of(r, result, window)
		return result
	}
	var usual string // the ranges that stand for work unless the user names others
	if !r.HasWork() {
		usual = profile.DefaultBetween
	}
	events := explain(cmp.Or(options.Between, r.Between, usual))
	f := &Findings{Profile: events.Profile, Report: r, Window: window, Events: events}
	if err != nil {
		f.Lacks = slices.Insert(f.Lacks, 0, err.Error()+".")
	}
	if f.IsAsked() && (usual == "" || f.Range(usual) != nil) {
		if gpu := explain(usual); len(gpu.Devices) > 0 {
			f.GPU, f.GPUEvents = gpu.Profile, gpu
		}
	}
	f.Verdict = verdict.On(f.Profile)
	return f
}

// Window returns the part of the report that From and To choose.
func Window(r *model.Report, options Options) (interval.Span, error) {
	from, err := spanNamed(r, "--from", options.From)
	if err != nil {
		return interval.Span{}, err
	}
	to, err := spanNamed(r, "--to", options.To)
	if err != nil {
		return interval.Span{}, err
	}
	if from.Start >= to.End {
		return interval.Span{}, fmt.Errorf("--from %s is at %v, which is not before --to %s at %v", options.From,
			time.Duration(from.Start), options.To, time.Duration(to.End))
	}
	return interval.Span{Start: from.Start, End: to.End}, nil
}

func spanNamed(r *model.Report, flag, value string) (interval.Span, error) {
	if value == "" {
		return interval.Always, nil
	} else if at, err := time.ParseDuration(value); err == nil {
		return interval.Span{Start: int64(at), End: int64(at)}.Clip(interval.Always), nil
	}
	name, all := slices.Index(r.Names, value), interval.Never
	for _, p := range r.Processes {
		for one := range p.Ranges.All {
			if int(one.Name) == name {
				all = all.Hull(one.Span)
			}
		}
	}
	if all == interval.Never {
		return all, fmt.Errorf("%s %q is neither a time, such as 1.5s, nor the name of a range in the report", flag,
			value)
	}
	return all, nil
}
