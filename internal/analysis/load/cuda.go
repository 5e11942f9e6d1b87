package load

import (
	"cmp"
	"errors"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
)

// Values of the export's enumerations.
const (
	// CUPTI_ACTIVITY_KIND_MEMCPY.copyKind
	copyToDevice, copyToHost, copyToArray, copyFromArray = 1, 2, 3, 4
	firstUnifiedCopy, lastUnifiedCopy                    = 11, 13
	// Its srcKind and dstKind, and CUDA_GPU_MEMORY_USAGE_EVENTS.memKind. These two are the host's.
	memoryPageable, memoryPinned = 0, 1
	// CUDA_GPU_MEMORY_USAGE_EVENTS.memoryOperationType
	memoryFreed = 1
	// CUPTI_ACTIVITY_KIND_SYNCHRONIZATION.syncType
	streamWaitsForEvent = 2
)

func (x *exportReader) readCalls() error {
	var names memo[callName]
	return x.db.scan("CUPTI_ACTIVITY_KIND_RUNTIME", "start end globalTid correlationId? nameId?", func(r row) {
		span, thread, id := x.spanOf(r), r.Int(2), r.Int(4)
		if r.IsNull(4) {
			id = -1
		}
		named, ok := names.at(uint64(id))
		if !ok {
			*named = x.callNamed(x.strings[id])
		}
		if plausible(span) {
			x.process(pidOf(thread)).calls.Add(model.Call{
				Span: span, TID: tidOf(thread), Correlation: uint32(r.Int(3)), Name: named.name, Class: named.class,
			})
		}
	})
}

// isProfilers reports whether an overheadType is the profiler's doing. The
// others are CUDA's own, such as compiling and loading, and happen without one too.
func isProfilers(overheadType int64) bool { return overheadType != 2 && overheadType < 6 }

// readOverhead must come last: a process that did nothing else, such as nsys's launcher, is left out.
func (x *exportReader) readOverhead() error {
	const columns = "start end globalTid overheadType?"
	visit := func(r row) {
		span, thread := x.spanOf(r), r.Int(2)
		if p := x.processes[pidOf(thread)]; p != nil && plausible(span) && isProfilers(r.Int(3)) {
			p.overhead.Add(model.Call{Span: span, TID: tidOf(thread)})
		}
	}
	return cmp.Or(
		x.db.scan("PROFILER_OVERHEAD", columns, visit),
		x.db.scan("CUPTI_ACTIVITY_KIND_OVERHEAD", columns, visit),
	)
}

// These are the columns of all tables of work, and of each kind besides.
const (
	workColumns   = "start end globalPid deviceId correlationId? streamId? "
	kernelColumns = "shortName?"
	copyColumns   = "bytes? copyKind? srcKind? dstKind?"

	colWorkProcess, colDevice, colCorrelation, colStream = 2, 3, 4, 5
	colKernelName                                        = 6
	colBytes, colCopyKind, colSource, colDestination     = 6, 7, 8, 9
)

func (x *exportReader) readWork() error {
	var keptAny, sawYears bool
	for _, table := range []struct {
		name, columns string
		kind          model.WorkKind
		workName      string
	}{
		{"CUPTI_ACTIVITY_KIND_KERNEL", kernelColumns, model.Kernel, "kernel"},
		{"CUPTI_ACTIVITY_KIND_MEMCPY", copyColumns, model.Copy, "memcpy"},
		{"CUPTI_ACTIVITY_KIND_MEMSET", "", model.Memset, "memset"},
		{"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", "", model.Graph, "graph"},
	} {
		name := x.nameOf(table.workName)
		err := x.db.scan(table.name, workColumns+table.columns, func(r row) {
			w := model.Work{
				Span: x.spanOf(r), Name: name, Kind: table.kind,
				Device: uint32(r.Int(colDevice)), Correlation: uint32(r.Int(colCorrelation)), Stream: uint32(r.Int(colStream)),
			}
			if w.Kind == model.Copy {
				x.describeCopy(&w, r)
			} else if w.Kind == model.Kernel && !r.IsNull(colKernelName) {
				w.Name = cmp.Or(x.stringByID(r.Int(colKernelName)).name, name)
			}
			sawYears = sawYears || w.Start >= maxTime
			if plausible(w.Span) {
				x.addWork(x.process(pidOf(r.Int(colWorkProcess))), w)
				keptAny = true
			}
		})
		if err != nil {
			return err
		}
	}
	if sawYears && !keptAny {
		return errors.New("has times that are years long, as from nsys export --ts-normalize, " +
			"and does not say where they start; export it without")
	}
	return nil
}

func (x *exportReader) describeCopy(w *model.Work, r row) {
	isPageable := func(column int) bool { return !r.IsNull(column) && r.Int(column) == memoryPageable }
	w.Bytes = size(uint64(r.Int(colBytes)))
	switch kind := r.Int(colCopyKind); {
	case kind == copyToDevice || kind == copyToArray:
		w.IsPageable = isPageable(colSource)
	case kind == copyToHost || kind == copyFromArray:
		w.IsPageable = isPageable(colDestination)
	case kind >= firstUnifiedCopy && kind <= lastUnifiedCopy:
		w.Kind, w.Name = model.Migration, x.nameOf("unified memory copy")
	}
}

func (x *exportReader) readStreamWaits() error {
	const columns = "start globalPid? correlationId? streamId? syncType?"
	return x.db.scan("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", columns, func(r row) {
		wait := model.StreamWait{At: r.Int(0) - x.shift, Correlation: uint32(r.Int(2)), Stream: uint32(r.Int(3))}
		if r.Int(4) == streamWaitsForEvent && plausible(wait.Bounds()) {
			x.process(pidOf(r.Int(1))).streamWaits.Add(wait)
		}
	})
}

func (x *exportReader) readMemory() error {
	const columns = "start globalPid deviceId bytes memKind memoryOperationType correlationId?"
	return x.db.scan("CUDA_GPU_MEMORY_USAGE_EVENTS", columns, func(r row) {
		change := model.MemoryChange{
			At: r.Int(0) - x.shift, Bytes: int64(size(uint64(r.Int(3)))), Device: uint32(r.Int(2)),
			Correlation: uint32(r.Int(6)),
		}
		if r.Int(5) == memoryFreed {
			change.Bytes = -change.Bytes
		}
		if kind := r.Int(4); kind != memoryPageable && kind != memoryPinned && plausible(change.Bounds()) {
			x.process(pidOf(r.Int(1))).memory.Add(change)
		}
	})
}

// readGPUs finds out which GPU a process means by a number, which CUDA_VISIBLE_DEVICES changes.
func (x *exportReader) readGPUs() error {
	return x.db.scan("TARGET_INFO_CUDA_DEVICE", "pid? cudaId? gpuId? uuid?", func(r row) {
		if p := x.processes[uint32(r.Int(0))]; p != nil && !r.IsNull(2) {
			p.GPUs[uint32(r.Int(1))] = model.GPU{Number: uint32(r.Int(2)), UUID: string(r.Text(3))}
		}
	})
}

// readMPS looks for the service among the machine's processes. Linux cuts a name to 15 bytes.
func (x *exportReader) readMPS() error {
	return x.db.scan("PROCESSES", "name?", func(r row) {
		if strings.Contains(string(r.Text(0)), "nvidia-cuda-mps") {
			x.report.UsesMPS = true
		}
	})
}
