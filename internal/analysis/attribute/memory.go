package attribute

import (
	"sort"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// DeviceMemory says how a process frees its memory on the GPU.
type DeviceMemory struct {
	Frees, ByFinalizers int           // calls to CUDA
	Stack               model.StackID // of a finalizer's
	// These need nsys's --cuda-memory-usage. Waiting is the most that finalizers
	// freed after one cycle, which is what had been waiting for it.
	Peak, Waiting int64
}

// DeviceMemory sums up the process's device memory.
func (p *Process) DeviceMemory() (m DeviceMemory) {
	byFinalizer := func(call int32) bool { return call >= 0 && p.numbered[p.callers[call]].isFinalizer }
	stacks := map[model.StackID]int{}
	for _, call := range p.CallsNamed(func(name string) bool {
		return mentions(name, "MemFree", "cudaFree") && !strings.Contains(name, "Host")
	}) {
		if !p.window.Holds(p.Calls[call].Start) {
			continue
		}
		if m.Frees++; byFinalizer(call) {
			m.ByFinalizers++
			stack := p.callPlace(call).Stack
			if stacks[stack]++; stack != 0 && (m.Stack == 0 || stacks[stack] > stacks[m.Stack]) {
				m.Stack = stack
			}
		}
	}
	used, freed := map[uint32]int64{}, map[int]int64{} // by device, and by cycle
	for _, c := range p.Memory {
		if used[c.Device] = max(used[c.Device]+c.Bytes, 0); !p.window.Holds(c.At) {
			continue
		}
		if m.Peak = max(m.Peak, used[c.Device]); c.Bytes < 0 && byFinalizer(p.correlated(new(interval.Finger), c.Correlation)) {
			cycle := sort.Search(len(p.Cycles), func(i int) bool { return p.Cycles[i].End > c.At })
			freed[cycle] -= c.Bytes
			m.Waiting = max(m.Waiting, freed[cycle])
		}
	}
	m.Waiting = min(m.Waiting, m.Peak)
	return m
}
