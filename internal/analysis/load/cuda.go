package load

import (
	"cmp"
	"errors"
	"regexp"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
)

// Values of the export's enumerations.
const (
	firstUnifiedCopy, lastUnifiedCopy = 11, 13 // CUPTI_ACTIVITY_KIND_MEMCPY.copyKind
	memoryPageable, memoryPinned      = 0, 1   // CUDA_GPU_MEMORY_USAGE_EVENTS.memKind: the host's
	memoryFreed                       = 1      // its memoryOperationType
)

// isProfilers reports whether an overheadType is the profiler's doing. The
// others are CUDA's own, such as compiling and loading, and happen without one too.
func isProfilers(overheadType int64) bool { return overheadType != 2 && overheadType < 6 }

// A callReader reads the CUDA calls. It cannot share a builder, so until they
// are adopted their names are indexes into nameIDs.
type callReader struct {
	*builder
	session
	nameIDs []int64
}

func (c *callReader) read(db *database) error {
	numbers := map[int64]model.Name{}
	readOverhead := func(table string) error {
		return db.scan(table, "start end globalTid overheadType?", func(r row) {
			if span, thread := c.spanOf(r), r.Int(2); plausible(span) && isProfilers(r.Int(3)) {
				p := c.process(pidOf(thread))
				p.Overhead = push(p.Overhead, model.Call{Span: span, TID: tidOf(thread)})
			}
		})
	}
	return cmp.Or(db.scan("CUPTI_ACTIVITY_KIND_RUNTIME", "start end globalTid correlationId? nameId?", func(r row) {
		span, thread, id := c.spanOf(r), r.Int(2), r.Int(4)
		if r.IsNull(4) {
			id = -1
		}
		name, ok := numbers[id]
		if !ok {
			name = model.Name(len(c.nameIDs))
			numbers[id], c.nameIDs = name, append(c.nameIDs, id)
		}
		if plausible(span) {
			p := c.process(pidOf(thread))
			p.Calls = push(p.Calls, model.Call{Span: span, TID: tidOf(thread), Correlation: uint32(r.Int(3)), Name: name})
		}
	}), readOverhead("PROFILER_OVERHEAD"), readOverhead("CUPTI_ACTIVITY_KIND_OVERHEAD"))
}

// callVersion is what CUDA's headers add to the name that a programmer writes.
var callVersion = regexp.MustCompile(`(_v\d+|_pt(sz|ds))+$`)

func (x *export) adopt(c *callReader) {
	names := make([]model.Name, len(c.nameIDs))
	for i, id := range c.nameIDs {
		names[i] = x.nameOf(callVersion.ReplaceAllString(x.strings[id], ""))
	}
	for pid, from := range c.processes {
		if x.processes[pid] == nil && len(from.Calls) == 0 {
			continue
		}
		for i := range from.Calls {
			from.Calls[i].Name = names[from.Calls[i].Name]
		}
		p := x.process(pid)
		p.Calls, p.Overhead = from.Calls, from.Overhead
	}
}

func (x *export) readWork() error {
	var kept, far bool
	for _, kind := range []struct{ table, name string }{
		{"CUPTI_ACTIVITY_KIND_KERNEL", "kernel"},
		{"CUPTI_ACTIVITY_KIND_MEMCPY", "memcpy"},
		{"CUPTI_ACTIVITY_KIND_MEMSET", "memset"},
		{"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", "graph"},
	} {
		name := x.nameOf(kind.name)
		err := x.db.scan(kind.table, "start end globalPid deviceId correlationId? shortName? copyKind?", func(r row) {
			w := model.Work{Span: x.spanOf(r), Device: uint32(r.Int(3)), Correlation: uint32(r.Int(4)), Name: name, IsKernel: kind.name == "kernel"}
			if !r.IsNull(5) {
				w.Name = cmp.Or(x.nameByID(r.Int(5)), name)
			}
			if copyKind := r.Int(6); copyKind >= firstUnifiedCopy && copyKind <= lastUnifiedCopy {
				w.IsMigration, w.Name = true, x.nameOf("unified memory copy")
			}
			if far = far || w.Start >= maxTime; plausible(w.Span) {
				p := x.process(pidOf(r.Int(2)))
				p.Work, kept = push(p.Work, w), true
			}
		})
		if err != nil {
			return err
		}
	}
	if far && !kept {
		return errors.New("has times that are years long, as from nsys export --ts-normalize, and does not say where they start; export it without")
	}
	return nil
}

func (x *export) readMemory() error {
	return x.db.scan("CUDA_GPU_MEMORY_USAGE_EVENTS", "start globalPid deviceId bytes memKind memoryOperationType correlationId?", func(r row) {
		if kind := r.Int(4); kind == memoryPageable || kind == memoryPinned {
			return
		}
		change := model.MemoryChange{At: r.Int(0) - x.shift, Bytes: int64(size(uint64(r.Int(3)))), Device: uint32(r.Int(2)), Correlation: uint32(r.Int(6))}
		if r.Int(5) == memoryFreed {
			change.Bytes = -change.Bytes
		}
		p := x.process(pidOf(r.Int(1)))
		p.Memory = push(p.Memory, change)
	})
}

// readGPUs finds out which GPU a process means by a number, which CUDA_VISIBLE_DEVICES changes.
func (x *export) readGPUs() error {
	return x.db.scan("TARGET_INFO_CUDA_DEVICE", "pid? cudaId? gpuId?", func(r row) {
		if p := x.processes[uint32(r.Int(0))]; p != nil && !r.IsNull(2) {
			if p.GPUs == nil {
				p.GPUs = map[uint32]uint32{}
			}
			p.GPUs[uint32(r.Int(1))] = uint32(r.Int(2))
		}
	})
}
