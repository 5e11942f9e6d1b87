package attribute

import (
	"sort"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// sumDeviceMemory finds how the process frees its memory on the GPU.
func (p *Process) sumDeviceMemory() {
	if p.freeCalls == 0 && p.Memory.Len() == 0 {
		return
	}
	m := &p.Figures.DeviceMemory
	for c := range p.calls.All {
		if c.class != model.FreeCall || !p.window.Holds(c.Start) {
			continue
		}
		m.Frees++
		if p.isFinalizer(c.thread.goroutine()) {
			m.ByFinalizers++
		}
	}
	p.findPeak(m)
}

func (p *Process) findPeak(m *profile.DeviceMemory) {
	used, freed := map[uint32]int64{}, map[int]int64{} // by device, and by cycle
	var changes []model.MemoryChange
	var calls correlated[launchRecord]
	for _, stretch := range p.stretches {
		changes = p.Memory.Starting(stretch, changes)
		calls.read(&p.launches, len(changes), func(i int) uint32 { return changes[i].Correlation })
		for _, c := range changes {
			used[c.Device] = max(used[c.Device]+c.Bytes, 0)
			if !p.window.Holds(c.At) {
				continue
			}
			m.Peak = max(m.Peak, used[c.Device])
			if by := calls.of(c.Correlation); c.Bytes < 0 && len(by) > 0 && p.isFinalizer(by[0].thread.goroutine()) {
				cycle := sort.Search(len(p.Cycles), func(i int) bool { return p.Cycles[i].End > c.At })
				freed[cycle] -= c.Bytes
				m.Waiting = max(m.Waiting, freed[cycle])
			}
		}
	}
	m.Waiting = min(m.Waiting, m.Peak)
}
