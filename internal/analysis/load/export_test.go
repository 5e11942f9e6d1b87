package load

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/series"
	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

const madeUpTables = `
	CREATE TABLE META_DATA_EXPORT (name, value);
	CREATE TABLE ANALYSIS_DETAILS (duration, stopTime);
	CREATE TABLE StringIds (id, value);
	CREATE TABLE NVTX_EVENTS (start, "end", eventType, globalTid, domainId, text, category, uint64Value, jsonText);
	CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, "end", globalPid, deviceId, copyKind);
	CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, "end", globalTid, nameId);
	CREATE TABLE CUPTI_ACTIVITY_KIND_OVERHEAD (start, "end", globalTid, overheadType);
	CREATE TABLE DIAGNOSTIC_EVENT (severity, text, globalPid);
	INSERT INTO NVTX_EVENTS (start, eventType, globalTid, domainId, text) VALUES (0, 75, 1<<24, 1, 'Go'), (0, 75, 1<<24, 2, 'runtime/trace');`

func all[T interval.Bounded](s *series.Series[T]) []T { return s.Touching(interval.Always, nil) }

func TestMadeUpExports(t *testing.T) {
	ranges := func(r *model.Report) string { return fmt.Sprint(all(&r.Processes[0].Ranges)) }
	work := func(r *model.Report) string { return fmt.Sprint(all(&r.Processes[0].Work)[0].Span) }
	for name, c := range map[string]struct {
		rows string
		read func(*model.Report) string // nil if it must be refused
		want string
	}{
		"open ranges end with the capture": {`INSERT INTO ANALYSIS_DETAILS VALUES (1000, 9000000);
			INSERT INTO NVTX_EVENTS (start, "end", eventType, globalTid) VALUES (10, 9000000, 60, 1<<24), (20, NULL, 59, 1<<24)`,
			ranges, "[{{10 1000} 0 0 0} {{20 1000} 0 0 0}]"},
		"a region has its goroutine": {`INSERT INTO NVTX_EVENTS VALUES (1, 2, 60, 1<<24, 2, '', 0, 0, '{"goroutine":7}')`, ranges, "[{{1 2} 0 0 7}]"},
		"normalized times": {`INSERT INTO META_DATA_EXPORT VALUES ('EXPORT_CONFIG_TIME_SHIFT', '1800000000000000000');
			INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (1800000000000000005, 1800000000000000009, 1<<24, 0, 1)`, work, "{5 9}"},
		"with no word of it": {`INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (1800000000000000005, 1800000000000000009, 1<<24, 0, 1)`, nil, "--ts-normalize"},
		"a part of the time": {`INSERT INTO META_DATA_EXPORT VALUES ('EXPORT_PARAM_TIMES_TO_EXPORT', '1s/2s')`, nil, "--times"},
		"unified memory": {`INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (0, 1, 1<<24, 0, 10), (0, 1, 1<<24, 0, 11), (0, 1, 1<<24, 0, 13)`, func(r *model.Report) string {
			w := all(&r.Processes[0].Work)
			return fmt.Sprint(w[0].Kind == model.Migration, w[1].Kind == model.Migration, w[2].Kind == model.Migration)
		}, "false true true"},
		"CUPTI's own time, and not CUDA's": {`INSERT INTO StringIds VALUES (4, 'cuMemcpyHtoDAsync_v2_ptsz'); INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (0, 9, 1<<24, 4);
			INSERT INTO CUPTI_ACTIVITY_KIND_OVERHEAD VALUES (1, 2, 1<<24, 3), (3, 4, 1<<24, 2), (5, 6, 1<<24, 7)`, func(r *model.Report) string {
			return fmt.Sprint(r.Names[all(&r.Processes[0].Calls)[0].Name], all(&r.Processes[0].Overhead))
		}, "cuMemcpyHtoDAsync[{{1 2} 0 0 0 0}]"},
		"the memory of copies": {`ALTER TABLE CUPTI_ACTIVITY_KIND_MEMCPY ADD srcKind; ALTER TABLE CUPTI_ACTIVITY_KIND_MEMCPY ADD dstKind;
			INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (0, 1, 1<<24, 0, 1, 0, 2), (1, 2, 1<<24, 0, 2, 2, 1), (2, 3, 1<<24, 0, 1, NULL, NULL)`,
			func(r *model.Report) string {
				w := all(&r.Processes[0].Work)
				return fmt.Sprint(w[0].IsPageable, w[1].IsPageable, w[2].IsPageable)
			}, "true false false"},
		"streams, slices and MPS": {`INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (0, 1, 1<<24, 0, 1);
			CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION AS SELECT 5 start, 1<<24 globalPid, 6 correlationId, 7 streamId, 2 syncType;
			INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (8, 1<<24, 9, 7, 3);
			CREATE TABLE TARGET_INFO_CUDA_DEVICE AS SELECT 1 pid, 0 cudaId, 3 gpuId, 'MIG-a' uuid;
			CREATE TABLE PROCESSES AS SELECT 'nvidia-cuda-mps' name`, func(r *model.Report) string {
			return fmt.Sprint(all(&r.Processes[0].StreamWaits), r.Processes[0].GPUs, r.UsesMPS)
		}, "[{5 6 7}] map[0:{3 MIG-a}] true"},
		"warnings": {`INSERT INTO DIAGNOSTIC_EVENT VALUES (1, 'fine', 0), (2, 'odd', 1<<24), (2, 'odd', 1<<24), (3, 'bad', NULL)`,
			func(r *model.Report) string { return fmt.Sprint(r.Warnings) }, "[{1 odd false} {0 bad true}]"},
		"corrections": {`INSERT INTO NVTX_EVENTS VALUES (5, NULL, 34, 1<<24, 1, 'GC was forced', 0, 1, NULL), (1, 2, 60, 1<<24, 1, 'GC', 1, 1, NULL),
			(3, 4, 60, 1<<24, 1, 'GC', 2, 2, NULL), (5, NULL, 34, 1<<24, 1, 'GC was automatic', 0, 2, NULL)`, func(r *model.Report) string {
			return fmt.Sprint(r.Processes[0].Cycles[0].Forced, r.Processes[0].Cycles[1].Forced)
		}, "true false"},
		"a damaged carrier": {`INSERT INTO NVTX_EVENTS VALUES (1, 2, 60, 1<<24, 1, 'blocked', 0, 0, '{"packed":"/w=="}')`, nil, "damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			path, _ := testenv.Database(t, madeUpTables+c.rows)
			r, err := File(t.Context(), path, Options{})
			switch {
			case c.read == nil && (err == nil || !strings.Contains(err.Error(), c.want)):
				t.Errorf("got %v, want an error that names %s", err, c.want)
			case c.read == nil:
			case err != nil:
				t.Fatal(err)
			case c.read(r) != c.want:
				t.Errorf("got %s, want %s", c.read(r), c.want)
			}
		})
	}
}

func TestClassesOfCalls(t *testing.T) {
	for symbol, want := range map[string]model.CallClass{
		"cuLaunchKernelEx": model.LaunchCall, "cudaLaunchKernel_ptsz_v7000": model.LaunchCall, "cudaGraphLaunch_v10000": model.GraphLaunchCall,
		"cuMemcpyHtoD_v2": model.CopyCall, "cuMemAlloc_v2": model.AllocateCall, "cudaFree_v3020": model.FreeCall,
		"cudaFreeHost": model.PinCall, "cuMemAllocHost_v2": model.PinCall, "cuStreamSynchronize": model.WaitCall,
		"cuStreamWaitEvent": model.BarrierCall, "cuLaunchHostFunc": model.HostFunctionCall,
		"cuMemGetAllocationGranularity": model.OtherCall, "cuGraphAddMemFreeNode": model.OtherCall, "": model.OtherCall,
	} {
		if got := newBuilder(t.Context()).newLookup().callNamed(symbol).class; got != want {
			t.Errorf("got class %d for %q, want %d", got, symbol, want)
		}
	}
}

func TestCarrierIsReplacedByWhatItHolds(t *testing.T) {
	var packer event.Packer
	packer.Add(&event.Event{Kind: event.Blocked, Start: 100, End: 300, Goroutine: 4, Busy: 200, Reason: "select"})
	carrier := packer.Carrier()
	path, _ := testenv.Database(t, madeUpTables+fmt.Sprintf(`INSERT INTO NVTX_EVENTS VALUES (100, 300, 60, 1<<24, 1, 'blocked', 0, 0, '{"reason":%q,"packed":%q}')`, carrier.Reason, carrier.Packed))
	r, err := File(t.Context(), path, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := all(&r.Processes[0].Losses); len(got) != 1 || got[0].Goroutine != 4 || got[0].Start != 100 || r.Names[got[0].Reason] != "select" {
		t.Errorf("got %+v, want only goroutine 4's select", got)
	}
}
