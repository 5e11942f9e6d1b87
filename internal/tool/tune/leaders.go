package tune

import (
	"cmp"
	"maps"
	"slices"
)

const (
	// mostLeaders bounds the settings of the later rounds.
	mostLeaders = 4
	// gainForMemory is the part of the best gain that may be given up for a setting that needs less memory.
	gainForMemory = 0.05
)

// add returns a new candidate, or nothing if the setting has one already.
func (s *search) add(setting setting) []*candidate {
	if slices.ContainsFunc(s.candidates, func(c *candidate) bool { return maps.Equal(c.setting, setting) }) {
		return nil
	}
	c := newCandidate(setting)
	s.candidates = append(s.candidates, c)
	return []*candidate{c}
}

// addCapped gives a second chance, under a GOMEMLIMIT, to the first GOGC that
// outgrew the limit. The profile gives the usual live heap, and its peak can be higher.
func (s *search) addCapped() {
	for _, c := range s.candidates {
		if c.status == statusOverMemory && c.setting.changesHeap() && c.setting[limitVariable] == "" {
			s.add(c.setting.with(memoryLimit(s.heapRoom)))
			return
		}
	}
}

// addCombined joins the best setting of the heap with the best GOMAXPROCS, if each helped alone.
func (s *search) addCombined() []*candidate {
	var heap, procs []*candidate
	for _, c := range s.helpful() {
		if c.setting.changesHeap() {
			heap = append(heap, c)
		} else {
			procs = append(procs, c)
		}
	}
	if len(heap) == 0 || len(procs) == 0 {
		return nil
	}
	return s.add(s.leanest(heap).setting.with(procs[0].setting))
}

// helpful returns the sound candidates that seem faster than the baseline, the fastest first.
func (s *search) helpful() []*candidate {
	return s.fastestWhere(func(c *candidate) bool { return c.score()*(1+leastGain) < s.baseline.score() })
}

// fastestWhere returns the sound candidates that pass a test, the fastest first.
func (s *search) fastestWhere(passes func(*candidate) bool) (list []*candidate) {
	for _, c := range s.candidates {
		if c.isSound() && passes(c) {
			list = append(list, c)
		}
	}
	slices.SortStableFunc(list, func(a, b *candidate) int { return cmp.Compare(a.score(), b.score()) })
	return list
}

// leaders returns the candidates that may yet win, the fastest first.
func (s *search) leaders() []*candidate {
	list := s.helpful()
	if len(list) == 0 || !s.isClearlyFaster(list[0]) {
		// Noise may hide a gain, so one run that beat the baseline's slowest earns more runs.
		slowest := slices.Max(s.baseline.search.costs)
		list = s.fastestWhere(func(c *candidate) bool { return slices.Min(c.search.costs)*(1+leastGain) < slowest })
		return list[:min(len(list), mostLeaders)]
	}
	// One with under half of the best gain will not catch up.
	halfway := (list[0].score() + s.baseline.score()) / 2
	leanest := s.leanest(list)
	list = slices.DeleteFunc(list, func(c *candidate) bool { return c != leanest && c.score() > halfway })
	if slices.Index(list, leanest) >= mostLeaders {
		list[mostLeaders-1] = leanest
	}
	return list[:min(len(list), mostLeaders)]
}

// isClearlyFaster reports whether each of c's runs beat each of the baseline's.
func (s *search) isClearlyFaster(c *candidate) bool {
	return c.isSound() && slices.Max(c.search.costs) < slices.Min(s.baseline.search.costs)
}

// pick returns the candidate to confirm, or nil if none seems to help.
func (s *search) pick() *candidate {
	list := s.helpful()
	if len(list) == 0 {
		return nil
	}
	return s.leanest(list)
}

// leanest returns, of the candidates that are as fast as the first, the one that needs least memory.
func (s *search) leanest(fastestFirst []*candidate) *candidate {
	chosen := fastestFirst[0]
	best := chosen.score()
	slowest := best + max(leastGain*best, gainForMemory*(s.baseline.score()-best))
	for _, c := range fastestFirst {
		if c.score() <= slowest && c.isLeanerThan(chosen) {
			chosen = c
		}
	}
	return chosen
}
