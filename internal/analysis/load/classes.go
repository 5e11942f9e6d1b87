package load

import (
	"regexp"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
)

// callClasses lists the CUDA calls that the analysis tells apart. The driver's
// names begin with "cu" and the runtime's with "cuda", which are left off here.
// A name that ends in "*" stands for all that begin with it.
var callClasses = []struct {
	class model.CallClass
	names string
}{
	{model.LaunchCall, "Launch LaunchKernel* LaunchCooperativeKernel* LaunchGrid*"},
	{model.GraphLaunchCall, "GraphLaunch"},
	{model.CopyCall, "Memcpy* Memset* MemPrefetch*"},
	{model.AllocateCall, "MemAlloc MemAllocAsync MemAllocFromPoolAsync MemAllocManaged MemAllocPitch MemCreate " +
		"ArrayCreate Array3DCreate Malloc MallocAsync MallocFromPoolAsync MallocManaged MallocPitch " +
		"Malloc3D Malloc3DArray MallocArray MallocMipmappedArray"},
	{model.FreeCall, "MemFree MemFreeAsync MemRelease ArrayDestroy Free FreeAsync FreeArray FreeMipmappedArray"},
	{model.PinCall, "MemAllocHost MemHostAlloc MemHostRegister MemHostUnregister MemFreeHost " +
		"MallocHost HostAlloc HostRegister HostUnregister FreeHost"},
	{model.WaitCall, "CtxSynchronize DeviceSynchronize ThreadSynchronize StreamSynchronize EventSynchronize"},
	{model.BarrierCall, "StreamWait* WaitExternalSemaphores*"},
	{model.HostFunctionCall, "LaunchHostFunc StreamAddCallback"},
}

// callVersion is what CUDA's headers add to the name that a programmer writes.
var callVersion = regexp.MustCompile(`(_v\d+|_pt(sz|ds))+$`)

// A callName is all that follows from the name of a CUDA call.
type callName struct {
	name  model.Name
	class model.CallClass
}

// callNamed is slow, so callers remember its answers.
func (l *lookup) callNamed(symbol string) callName {
	name := callVersion.ReplaceAllString(symbol, "")
	return callName{l.nameOf(name), classOf(name)}
}

func classOf(call string) model.CallClass {
	rest, isRuntimes := strings.CutPrefix(call, "cuda")
	if !isRuntimes {
		rest = strings.TrimPrefix(call, "cu")
	}
	for _, row := range callClasses {
		for name := range strings.FieldsSeq(row.names) {
			prefix, isPrefix := strings.CutSuffix(name, "*")
			if rest == name || isPrefix && strings.HasPrefix(rest, prefix) {
				return row.class
			}
		}
	}
	return model.OtherCall
}
