//go:build cgo && linux && (amd64 || arm64)

package gpu

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

// constants gives NVIDIA's name for each of ours.
var constants = map[string]string{
	"ABI_SUCCESS":                  "CUPTI_SUCCESS",
	"ABI_NO_MORE_RECORDS":          "CUPTI_ERROR_MAX_LIMIT_REACHED",
	"ABI_NOT_INITIALIZED":          "CUPTI_ERROR_NOT_INITIALIZED",
	"ABI_HAS_SUBSCRIBER":           "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED",
	"ABI_DRIVER_NOT_INITIALIZED":   "CUDA_ERROR_NOT_INITIALIZED",
	"ABI_KIND_COPY":                "CUPTI_ACTIVITY_KIND_MEMCPY",
	"ABI_KIND_MEMSET":              "CUPTI_ACTIVITY_KIND_MEMSET",
	"ABI_KIND_DRIVER":              "CUPTI_ACTIVITY_KIND_DRIVER",
	"ABI_KIND_RUNTIME":             "CUPTI_ACTIVITY_KIND_RUNTIME",
	"ABI_KIND_KERNEL":              "CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL",
	"ABI_KIND_OVERHEAD":            "CUPTI_ACTIVITY_KIND_OVERHEAD",
	"ABI_KIND_PEER_COPY":           "CUPTI_ACTIVITY_KIND_MEMCPY2",
	"ABI_KIND_WAIT":                "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION",
	"ABI_KIND_GRAPH":               "CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
	"ABI_OVERHEAD_FLUSH":           "CUPTI_ACTIVITY_OVERHEAD_CUPTI_BUFFER_FLUSH",
	"ABI_OVERHEAD_INSTRUMENTATION": "CUPTI_ACTIVITY_OVERHEAD_CUPTI_INSTRUMENTATION",
	"ABI_OVERHEAD_RESOURCE":        "CUPTI_ACTIVITY_OVERHEAD_CUPTI_RESOURCE",
	"ABI_OVERHEAD_BUFFER_REQUEST":  "CUPTI_ACTIVITY_OVERHEAD_ACTIVITY_BUFFER_REQUEST",
	"ABI_OBJECT_THREAD":            "CUPTI_ACTIVITY_OBJECT_THREAD",
	"ABI_DOMAIN_DRIVER":            "CUPTI_CB_DOMAIN_DRIVER_API",
	"ABI_DOMAIN_RUNTIME":           "CUPTI_CB_DOMAIN_RUNTIME_API",
	"ABI_SITE_EXIT":                "CUPTI_API_EXIT",
	"ABI_ZEROED_BUFFERS":           "CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER",
	"ABI_FLUSH_FORCED":             "CUPTI_ACTIVITY_FLAG_FLUSH_FORCED",
	"ABI_SYSTEM_THREAD_IDS":        "CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM",
}

// passedOn holds the values that recordings take from CUPTI as they are.
var passedOn = map[string]int{
	"MEMCPY_KIND_HTOD": event.CopyHostToDevice, "MEMCPY_KIND_DTOH": event.CopyDeviceToHost,
	"MEMCPY_KIND_HTOA": event.CopyHostToArray, "MEMCPY_KIND_ATOH": event.CopyArrayToHost,
	"MEMCPY_KIND_DTOD": event.CopyDeviceToDevice, "MEMCPY_KIND_HTOH": event.CopyHostToHost,
	"MEMCPY_KIND_PTOP":     event.CopyPeerToPeer,
	"MEMORY_KIND_PAGEABLE": event.MemoryPageable, "MEMORY_KIND_PINNED": event.MemoryPinned,
	"MEMORY_KIND_DEVICE":                       event.MemoryDevice,
	"SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE":   event.HostWaitsForEvent,
	"SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT":   event.StreamWaitsForEvent,
	"SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE":  event.HostWaitsForStream,
	"SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE": event.HostWaitsForContext,
}

const (
	workMembers = "kind start end device=deviceId stream=streamId correlation=correlationId graph=graphId"
	copyMembers = workMembers + " bytes direction=copyKind from=srcKind to=dstKind"
)

// layouts has each of our structs, a pattern for all the versions of NVIDIA's that CUDA 12
// and 13 deliver, and the members. A member is ours=NVIDIA's, or one name if they agree.
var layouts = []struct{ ours, theirs, members string }{
	{"abi_kernel", `CUpti_ActivityKernel([89]|\d\d)`, workMembers + " name"},
	{"abi_copy", `CUpti_ActivityMemcpy[5-9]`, copyMembers},
	{"abi_peer_copy", `CUpti_ActivityMemcpyPtoP[4-9]`, copyMembers},
	{"abi_memset", `CUpti_ActivityMemset[4-9]`, workMembers + " bytes"},
	{"abi_graph", `CUpti_ActivityGraphTrace\d?`, workMembers},
	{"abi_call", `CUpti_ActivityAPI`,
		"kind id=cbid start end thread=threadId correlation=correlationId status=returnValue"},
	{"abi_wait", `CUpti_ActivitySynchronization\d?`,
		"kind type start end correlation=correlationId stream=streamId event=cudaEventId"},
	{"abi_overhead", `CUpti_ActivityOverhead\d?`,
		"kind type=overheadKind object=objectKind thread=objectId.pt.threadId start end"},
	{"abi_callback", `CUpti_CallbackData`, "site=callbackSite name=functionName"},
}

func TestABIAgainstNVIDIAsHeaders(t *testing.T) {
	for _, release := range testenv.CUPTIReleases {
		t.Run(release, func(t *testing.T) {
			include := filepath.Join(testenv.CUPTI(t, release), "include")
			declared := testenv.Run(t, include, "gcc", "-E", "-I.", "cupti.h")
			var checks strings.Builder
			same := func(ours, theirs string) {
				fmt.Fprintf(&checks, "_Static_assert((long)(%s) == (long)(%s), %q);\n", ours, theirs, theirs)
			}
			for ours, theirs := range constants {
				same(ours, theirs)
			}
			for theirs, ours := range passedOn {
				same(fmt.Sprint(ours), "CUPTI_ACTIVITY_"+theirs)
			}
			same("GONVTX_GPU_CALL_IDS > CUPTI_DRIVER_TRACE_CBID_SIZE + CUPTI_RUNTIME_TRACE_CBID_SIZE", "1")
			for _, layout := range layouts {
				versions := regexp.MustCompile(`} (`+layout.theirs+`);`).FindAllStringSubmatch(declared, -1)
				if len(versions) == 0 {
					t.Errorf("got no struct %s in the headers, want one or more", layout.theirs)
				}
				for _, version := range versions {
					for member := range strings.FieldsSeq(layout.members) {
						ours, theirs, _ := strings.Cut(member, "=")
						theirs = cmp.Or(theirs, ours)
						for _, measure := range []string{"offsetof(%s, %s)", "sizeof(((%s *)0)->%s)"} {
							same(fmt.Sprintf(measure, layout.ours, ours), fmt.Sprintf(measure, version[1], theirs))
						}
					}
				}
			}

			header, _ := os.ReadFile("abi.h")
			declaration := regexp.MustCompile(`(ABI_\w+) =|} (abi_\w+);`)
			for _, match := range declaration.FindAllStringSubmatch(string(header), -1) {
				if name := match[1] + match[2]; !strings.Contains(checks.String(), "("+name) {
					t.Errorf("got no check of %s, want one", name)
				}
			}
			source := filepath.Join(t.TempDir(), "check.c")
			const includes = "#include <cupti.h>\n#include \"abi.h\"\n#include \"shim.h\"\n"
			os.WriteFile(source, []byte(includes+checks.String()), 0o666)
			testenv.Run(t, "", "gcc", "-fsyntax-only", "-I"+include, "-I.", source)
		})
	}
}
