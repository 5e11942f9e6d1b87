//go:build cgo && linux && (amd64 || arm64)

package inject

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/live/sink"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

// Ours, then NVIDIA's.
const constants = `
ABI_VERSION NVTX_VERSION  ABI_TABLE_CALLBACKS NVTX_ETID_CALLBACKS  ABI_TABLE_VERSION NVTX_ETID_VERSIONINFO
ABI_MODULE_CORE NVTX_CB_MODULE_CORE  ABI_MODULE_DOMAINS NVTX_CB_MODULE_CORE2  ABI_MODULE_COUNT NVTX_CB_MODULE_SIZE
ABI_MARK NVTX_CBID_CORE_MarkEx  ABI_START NVTX_CBID_CORE_RangeStartEx  ABI_END NVTX_CBID_CORE_RangeEnd
ABI_PUSH NVTX_CBID_CORE_RangePushEx  ABI_POP NVTX_CBID_CORE_RangePop
ABI_NAME_CATEGORY NVTX_CBID_CORE_NameCategoryA  ABI_NAME_THREAD NVTX_CBID_CORE_NameOsThreadA
ABI_DOMAIN_MARK NVTX_CBID_CORE2_DomainMarkEx  ABI_DOMAIN_START NVTX_CBID_CORE2_DomainRangeStartEx
ABI_DOMAIN_END NVTX_CBID_CORE2_DomainRangeEnd  ABI_DOMAIN_PUSH NVTX_CBID_CORE2_DomainRangePushEx
ABI_DOMAIN_POP NVTX_CBID_CORE2_DomainRangePop  ABI_DOMAIN_NAME_CATEGORY NVTX_CBID_CORE2_DomainNameCategoryA
ABI_DOMAIN_REGISTER NVTX_CBID_CORE2_DomainRegisterStringA  ABI_DOMAIN_CREATE NVTX_CBID_CORE2_DomainCreateA
ABI_INITIALIZE NVTX_CBID_CORE2_Initialize
ABI_MARK_TEXT NVTX_CBID_CORE_MarkA  ABI_START_TEXT NVTX_CBID_CORE_RangeStartA  ABI_PUSH_TEXT NVTX_CBID_CORE_RangePushA
ABI_MARK_WIDE NVTX_CBID_CORE_MarkW  ABI_START_WIDE NVTX_CBID_CORE_RangeStartW  ABI_PUSH_WIDE NVTX_CBID_CORE_RangePushW
ABI_DOMAIN_REGISTER_WIDE NVTX_CBID_CORE2_DomainRegisterStringW  ABI_DOMAIN_CREATE_WIDE NVTX_CBID_CORE2_DomainCreateW
ABI_MESSAGE_WIDE NVTX_MESSAGE_TYPE_UNICODE  ABI_NO_DEPTH NVTX_NO_PUSH_POP_TRACKING
ABI_COLOR_ARGB NVTX_COLOR_ARGB  ABI_MESSAGE_TEXT NVTX_MESSAGE_TYPE_ASCII  ABI_MESSAGE_HANDLE NVTX_MESSAGE_TYPE_REGISTERED
ABI_EXT_SLOTS NVTX_EXT_PAYLOAD_SLOT_COUNT  ABI_EXT_SLOTS NVTX_EXT_COUNTERS_SLOT_COUNT
ABI_EXT_PAYLOAD NVTX_EXT_PAYLOAD_MODULEID  ABI_EXT_PAYLOAD_COMPAT NVTX_EXT_PAYLOAD_COMPATID
ABI_EXT_COUNTERS NVTX_EXT_COUNTERS_MODULEID  ABI_EXT_COUNTERS_COMPAT NVTX_EXT_COUNTERS_COMPATID
ABI_SCHEMA_REGISTER NVTX3EXT_CBID_nvtxPayloadSchemaRegister  ABI_TIMESTAMP NVTX3EXT_CBID_nvtxTimestampGet
ABI_SUBMIT NVTX3EXT_CBID_nvtxEventSubmit  ABI_COUNTER_REGISTER NVTX3EXT_CBID_nvtxCounterRegister
ABI_COUNTER_SAMPLE NVTX3EXT_CBID_nvtxCounterSampleFloat64
ABI_TYPE_INT32 NVTX_PAYLOAD_ENTRY_TYPE_INT32  ABI_TYPE_UINT32 NVTX_PAYLOAD_ENTRY_TYPE_UINT32
ABI_TYPE_INT64 NVTX_PAYLOAD_ENTRY_TYPE_INT64  ABI_TYPE_UINT64 NVTX_PAYLOAD_ENTRY_TYPE_UINT64
ABI_TYPE_FLOAT NVTX_PAYLOAD_ENTRY_TYPE_FLOAT  ABI_TYPE_DOUBLE NVTX_PAYLOAD_ENTRY_TYPE_DOUBLE
ABI_TYPE_INFO_COUNT NVTX_PAYLOAD_ENTRY_TYPE_INFO_ARRAY_SIZE  ABI_TYPE_CATEGORY NVTX_PAYLOAD_ENTRY_TYPE_CATEGORY
ABI_TYPE_COLOR NVTX_PAYLOAD_ENTRY_TYPE_COLOR_ARGB  ABI_TYPE_CHARS NVTX_PAYLOAD_ENTRY_TYPE_CSTRING
ABI_TYPE_STRING_HANDLE NVTX_PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE
ABI_ENTRY_MESSAGE NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE  ABI_ENTRY_TIME NVTX_PAYLOAD_ENTRY_FLAG_TIMESTAMP
ABI_ENTRY_BEGIN NVTX_PAYLOAD_ENTRY_FLAG_RANGE_BEGIN  ABI_ENTRY_END NVTX_PAYLOAD_ENTRY_FLAG_RANGE_END
ABI_ENTRY_MARK NVTX_PAYLOAD_ENTRY_FLAG_MARK  ABI_SEMANTICS_TIME NVTX_SEMANTIC_ID_TIME_V1
ABI_SEMANTICS_TIME_VERSION NVTX_TIME_SEMANTIC_VERSION  ABI_CLOCK_TOOL NVTX_TIMESTAMP_TYPE_TOOL_PROVIDED
ABI_SCHEMA_STATIC NVTX_PAYLOAD_SCHEMA_TYPE_STATIC  ABI_SCHEMA_RANGE NVTX_PAYLOAD_SCHEMA_FLAG_RANGE_STARTEND
ABI_SCHEMA_MARK NVTX_PAYLOAD_SCHEMA_FLAG_MARK  ABI_SCOPE_PROCESS NVTX_SCOPE_CURRENT_SW_PROCESS
ABI_SCHEMA_MASK (F(TYPE)|F(FLAGS)|F(ENTRIES)|F(NUM_ENTRIES)|F(STATIC_SIZE))`

// Each line is a struct and then its members, all as ours=NVIDIA's, or one name if they agree.
const layouts = `abi_callbacks=NvtxExportTableCallbacks size=struct_size module_slots=GetModuleFunctionTable
abi_version=NvtxExportTableVersionInfo size=struct_size version set_tool_version=SetInjectionNvtxVersion
abi_event=nvtxEventAttributes_t version size category color_type=colorType color payload_type=payloadType payload message_type=messageType message
abi_segment=nvtxExtModuleSegment_t id=segmentId count=slotCount slots=functionSlots
abi_extension=nvtxExtModuleInfo_t version=nvtxVer size=structSize module=moduleId compat=compatId segment_count=segmentsCount segments get_export=getExportFunction info=extInfo
abi_type_info=nvtxPayloadEntryTypeInfo_t size align
abi_time_semantics=nvtxSemanticsTime_t size=header.structSize id=header.semanticId version=header.version next=header.next clock=timeDomainId
abi_entry=nvtxPayloadSchemaEntry_t flags type name description detail=arrayOrUnionDetail offset semantics
abi_schema=nvtxPayloadSchemaAttr_t mask=fieldMask name type flags entries entry_count=numEntries payload_size=payloadStaticSize align=packAlign id=schemaId extension
abi_payload=nvtxPayloadData_t schema=schemaId size data=payload
abi_counter=nvtxCounterAttr_t size=structSize schema=schemaId name description scope=scopeId semantics id=counterId`

func TestABIAgainstNVIDIAsHeaders(t *testing.T) {
	var checks strings.Builder
	same := func(ours, theirs string) {
		fmt.Fprintf(&checks, "_Static_assert((long)(%s) == (long)(%s), %q);\n", ours, theirs, ours)
	}
	pair := func(word string) (ours, theirs string) {
		ours, theirs, _ = strings.Cut(word, "=")
		return ours, cmp.Or(theirs, ours)
	}
	for words := range slices.Chunk(strings.Fields(constants), 2) {
		same(words[0], words[1])
	}
	for typ, name := range map[sink.Type]string{
		sink.Uint64: "UNSIGNED_INT64", sink.Int64: "INT64", sink.Float64: "DOUBLE",
		sink.Uint32: "UNSIGNED_INT32", sink.Int32: "INT32", sink.Float32: "FLOAT",
	} {
		same(fmt.Sprint(typ), "NVTX_PAYLOAD_TYPE_"+name)
	}
	same("GONVTX_MAX_FIELDS", fmt.Sprint(sink.MaxFields))
	same("8 * GONVTX_LABEL_WORDS", fmt.Sprint(sink.MaxLabelBytes))
	for line := range strings.Lines(layouts) {
		words := strings.Fields(line)
		ours, theirs := pair(words[0])
		same("sizeof("+ours+")", "sizeof("+theirs+")")
		for _, word := range words[1:] {
			a, b := pair(word)
			same(fmt.Sprintf("offsetof(%s, %s)", ours, a), fmt.Sprintf("offsetof(%s, %s)", theirs, b))
			same(fmt.Sprintf("sizeof(((%s *)0)->%s)", ours, a), fmt.Sprintf("sizeof(((%s *)0)->%s)", theirs, b))
		}
	}
	header, _ := os.ReadFile("abi.h")
	for _, match := range regexp.MustCompile(`(ABI_\w+) =|} (abi_\w+);`).FindAllStringSubmatch(string(header), -1) {
		if name := match[1] + match[2]; !strings.Contains(checks.String(), "("+name+")") {
			t.Errorf("%s is not checked", name)
		}
	}

	dir := t.TempDir()
	os.WriteFile(filepath.Join(dir, "check.c"), []byte(`
		#include <nvtx3/nvToolsExtCounters.h>
		#include <nvtx3/nvToolsExtSemanticsTime.h>
		#include "attach.c"
		#define F(name) NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_##name
		`+checks.String()+`
		void gonvtx_open_gate(void) {}
		int main(void) {
			const nvtxPayloadEntryTypeInfo_t *theirs = NVTX_EXT_PAYLOAD_VERSIONED_ID(nvtxExtPayloadTypeInfo);
			for (int i = 0; i < ABI_TYPE_INFO_COUNT; i++) // char8_t has a size only from C23 on
				if (theirs[i].size && memcmp(&theirs[i], &type_info[i], sizeof *theirs))
					return printf("type %d differs\n", i);
			for (int module = 1; module < ABI_MODULE_COUNT; module++) {
				unsigned count;
				NVTX_VERSIONED_IDENTIFIER(nvtxEtiGetModuleFunctionTable)(module, NULL, &count);
				if (count != slot_counts[module])
					return printf("module %d has %u slots\n", module, count);
			}
		}`), 0o666)
	here, _ := os.Getwd()
	testenv.Run(t, dir, "gcc", "-I"+testenv.Headers(t), "-I"+here, "-o", "check", "check.c", "-ldl")
	testenv.Run(t, dir, "./check")
}

// The tool's clock runs at 2.1 GHz and wanders by 100 ppm, and each reading is off by up to 40 ns.
func TestToolClockFollowsDrift(t *testing.T) {
	truth := func(ns int64) int64 { return 5e15 + int64(2.1*(float64(ns)+1e6*math.Sin(float64(ns)/1e10))) }
	now := int64(1e9)
	var c toolClock
	c.start(func() instant { return instant{now, truth(now) + now%169 - 84} })
	for ; now < 600e9; now += 150e6 + 7 {
		for _, ago := range []int64{0, 149e6, 20e9} {
			if at := max(now-ago, 1e9); now > 1e9 {
				if miss := float64(c.ticks(at)-truth(at)) / 2.1; math.Abs(miss) > 1000 {
					t.Fatalf("at %d s, a time %d ns back is off by %.0f ns", now/1e9, ago, miss)
				}
			}
		}
	}
	if n := len(*c.instants.Load()); n > maxInstants {
		t.Errorf("%d readings are kept", n)
	}
}
