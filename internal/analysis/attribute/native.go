package attribute

import (
	"cmp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/event"
)

// This file says what C code did with the time of the cause Native. The samples of the
// threads that the time was spent on are pooled by the Go stack of the call, like CPU
// samples. Here a Share counts nanoseconds, since one sample can stand for a long wait.

// An InC is where in C code a thread was. The zero InC says that this is not known.
type InC struct {
	// Stack has only C frames. It is model.OtherStacks if the sample has none.
	Stack   model.StackID
	WaitsIn model.Name // 0 if it ran
	// Helper is 1 if the thread is one of the library's own, and the one in question waited for it.
	Helper uint32
}

func inCOf(s *model.NativeSample) InC {
	return InC{Stack: cmp.Or(s.Stack, model.OtherStacks), WaitsIn: s.WaitsIn}
}

func (c InC) compare(other InC) int {
	return cmp.Or(cmp.Compare(c.Stack, other.Stack), cmp.Compare(c.WaitsIn, other.WaitsIn), cmp.Compare(c.Helper, other.Helper))
}

func (p *Process) describeInC(c InC) profile.InC {
	return profile.InC{
		IsKnown: c != InC{}, Stack: p.Stacks[c.Stack], WaitsIn: p.report.Names[c.WaitsIn], IsHelper: c.Helper != 0,
	}
}

// weightIn returns the part of a sample's weight that is in a span.
func weightIn(s *model.NativeSample, span interval.Span) int64 {
	if s.Len() > 0 {
		return profile.Scale(s.Weight, s.Clip(span).Len(), s.Len())
	}
	if span.Start <= s.Start && s.Start < span.End {
		return s.Weight
	}
	return 0
}

// nativeSamples is the samples of C code in a window.
type nativeSamples struct {
	byThread map[uint64]*interval.List[model.NativeSample]
	running  interval.List[model.NativeSample]
}

func (w *window) readNativeSamples() nativeSamples {
	all := w.NativeSamples.Touching(w.span.Widen(1), nil)
	running := slices.DeleteFunc(slices.Clone(all), func(s model.NativeSample) bool { return s.WaitsIn != 0 })
	return nativeSamples{listsOf(all, func(s *model.NativeSample) uint64 { return uint64(s.TID) }), interval.NewList(running)}
}

// countInC pools the samples of a piece of the cause Native.
func (t *tally) countInC(w *window, piece *Piece) {
	calls := w.history(goroutineActor(piece.Goroutine)).cCalls.Near(piece.Span)
	if piece.cThread != 0 {
		t.countThread(w, piece, piece.cThread, piece.Span, calls)
		return
	}
	for _, c := range calls {
		t.countThread(w, piece, c.TID, c.Clip(piece.Span), nil)
	}
}

// countThread pools the samples of one thread in a span. Where it waited for other
// threads, it pools those of the threads that it may have waited for too: the ones that
// C has started, and any that are in the calls of askers.
func (t *tally) countThread(w *window, piece *Piece, tid uint32, span interval.Span, askers []model.CCall) {
	samples, pool := w.nativeSamples.get(w.readNativeSamples), poolOf(&piece.Place)
	own := samples.byThread[uint64(tid)]
	if own == nil || span.Len() == 0 {
		return
	}
	near := own.Near(span.Widen(1))
	for i := range near {
		s := &near[i]
		weight := weightIn(s, span)
		if weight == 0 {
			continue
		}
		t.countSample(pool, sampleKey{InC: inCOf(s)}, weight)
		if !t.waitsForThreads(inCOf(s)) {
			continue
		}
		// A wait that was seen only once is taken to have lasted for its weight, up to that instant.
		during := interval.Span{Start: s.End - s.Weight, End: s.End}.Clip(span)
		for _, other := range samples.running.Starting(during) {
			isAsker := slices.ContainsFunc(askers, func(c model.CCall) bool { return c.TID == other.TID && weightIn(&other, c.Span) > 0 })
			if other.TID != tid && (isAsker || !t.goThreads[other.TID] && sharesLibrary(t.Stacks[s.Stack], t.Stacks[other.Stack])) {
				t.countSample(pool, sampleKey{InC: InC{Stack: inCOf(&other).Stack, Helper: 1}}, other.Weight)
			}
		}
	}
}

// waitsForThreads reports whether a thread waits for a condition, a semaphore or another thread's end.
func (p *Process) waitsForThreads(c InC) bool {
	return p.report.Names[c.WaitsIn] == "futex" && !p.Stacks[c.Stack].TakesCLock()
}

// sharesLibrary reports whether a thread is in the library that another one waits in. If
// it is not, it is more likely to be busy with something else than to be what that one waits for.
func sharesLibrary(waiter, other event.Stack) bool {
	site := waiter.NativeSite()
	return site >= 0 && !waiter[site].IsOfCSystem() &&
		slices.ContainsFunc(other, func(f *event.Frame) bool { return f.File == waiter[site].File })
}

// giveWaitsToHelpers gives the time of the waits for other threads to the threads that ran
// meanwhile, as far as those ran for that long. However many they were, they get no more.
func (p *Process) giveWaitsToHelpers(mix []Share) []Share {
	var waited, helped int64
	for _, share := range mix {
		if share.InC.Helper != 0 {
			helped += share.Samples
		} else if p.waitsForThreads(share.InC) {
			waited += share.Samples
		}
	}
	given := min(waited, helped)
	for i := range mix {
		if share := &mix[i]; share.InC.Helper != 0 {
			share.Samples = profile.Scale(share.Samples, given, helped)
		} else if p.waitsForThreads(share.InC) {
			share.Samples = profile.Scale(share.Samples, waited-given, waited)
		}
	}
	return slices.DeleteFunc(mix, func(share Share) bool { return share.Samples == 0 })
}

// speaksForC reports whether samples of that weight are enough for some time in C. They
// fall short where the thread was too short-lived to be seen, or the time too short to be hit.
func speaksForC(weight, time int64) bool {
	const enough = enoughSamples * 5_000_000 // the sampler looks about every 5 ms
	return weight > 0 && (weight >= enough || 2*weight >= time)
}

// addInC pools the samples of the long calls to C, for the kind profile.Own.
func (sums *ownSums) addInC(stretch interval.Span) {
	samples := sums.NativeSamples.Starting(stretch, nil)
	if len(samples) == 0 {
		return
	}
	long := slices.DeleteFunc(sums.CCalls.Touching(hullOf(samples).Widen(1), nil), func(c model.CCall) bool { return c.Len() < model.LongCCall })
	byThread := listsOf(long, func(c *model.CCall) uint64 { return uint64(c.TID) })
	for i := range samples {
		s := &samples[i]
		calls := byThread[uint64(s.TID)]
		if calls == nil {
			continue
		}
		for _, c := range calls.Near(s.Widen(1)) {
			for phase, during := range sums.phases() {
				if weight := weightIn(s, c.Clip(during)); weight > 0 {
					key := ownKey{stack: c.Stack, who: sums.roleOf(c.Goroutine), cause: profile.Native, phase: profile.Phase(phase)}
					sums.inC.add(key, inCOf(s), weight)
				}
			}
		}
	}
}

// ownWeights holds the weight of the samples of C code, for each place that calls it.
type ownWeights map[ownKey]map[InC]int64

func (all ownWeights) add(key ownKey, c InC, weight int64) {
	if all[key] == nil {
		all[key] = map[InC]int64{}
	}
	all[key][c] += weight
}

// splitInC divides a sample of the kind profile.Own by what C code did, if that is known.
func (p *Process) splitInC(whole *profile.Sample, weights map[InC]int64) (parts profile.Samples) {
	var mix []Share
	for c, weight := range weights {
		mix = append(mix, Share{sampleKey{InC: c}, weight})
	}
	all := sampleCount(mix)
	if whole.Time == 0 || !speaksForC(all, whole.Time) {
		return profile.Samples{whole}
	}
	sortMix(mix)
	var before int64
	for _, share := range mix {
		// The parts of each figure add up exactly.
		partOf := func(n int64) int64 {
			return profile.Scale(n, before+share.Samples, all) - profile.Scale(n, before, all)
		}
		part := new(*whole)
		part.InC = p.describeInC(share.InC)
		part.Amount = profile.Amount{
			Time: partOf(whole.Time), Count: partOf(whole.Count), WaitTime: partOf(whole.WaitTime), InGaps: partOf(whole.InGaps),
		}
		// The call's time includes its waits for a CPU, which no sample stands for.
		if share.InC.WaitsIn == 0 {
			part.CPU = min(share.Samples, part.Time)
		}
		parts = append(parts, part)
		before += share.Samples
	}
	return parts
}
