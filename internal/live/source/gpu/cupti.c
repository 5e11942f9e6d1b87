//go:build cgo && linux && (amd64 || arm64)

// This file loads CUPTI, attaches it and detaches it.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "abi.h"
#include "shim.h"

typedef void callback_function(void *data, uint32_t domain, uint32_t id, const abi_callback *call);

typedef struct {
	int (*get_version)(uint32_t *);
	int (*result_string)(int, const char **);
	int (*callback_name)(uint32_t domain, uint32_t id, const char **);
	int (*subscribe)(void **, callback_function *, void *);
	int (*unsubscribe)(void *);
	int (*enable_callback)(uint32_t on, void *, uint32_t domain, uint32_t id);
	int (*enable_domain)(uint32_t on, void *, uint32_t domain);
	int (*set_attribute)(int, size_t *, void *);
	int (*get_time)(uint64_t *);
	int (*set_clock)(int64_t (*)(void));
	int (*set_thread_ids)(int);
	int (*set_buffers)(__typeof__(gonvtx_gpu_lend) *, __typeof__(gonvtx_gpu_take_back) *);
	int (*enable)(int kind);
	int (*disable)(int kind);
	int (*flush)(uint32_t flags);
	int (*next_record)(uint8_t *, size_t, void **);
	int (*dropped)(void *, uint32_t, size_t *);
	// The first releases of CUDA 12 lack these two.
	int (*enable_driver_call)(uint32_t id, uint8_t on);
	int (*enable_runtime_call)(uint32_t id, uint8_t on);
} functions;

static functions cupti;
static void *subscriber;

// C's exit destroys CUPTI while Go's threads run on, so from then on they must stay out of it.
static atomic_int is_exiting, is_inside;

static int enter(void) {
	atomic_store(&is_inside, 1);
	if (!atomic_load(&is_exiting))
		return 1;
	atomic_store(&is_inside, 0);
	return 0;
}

static void leave(void) { atomic_store(&is_inside, 0); }

// A call into CUPTI takes milliseconds. One that is stuck must not keep the program from ending.
enum { EXIT_PATIENCE_MS = 200 };

static void on_exit_begun(void) {
	atomic_store(&is_exiting, 1);
	for (int i = 0; i < EXIT_PATIENCE_MS && atomic_load(&is_inside); i++)
		usleep(1000);
}

static void *require(void *library, const char *name, const char **missing) {
	void *function = dlsym(library, name);
	if (!function && !*missing)
		*missing = name;
	return function;
}

// Returns the library's API version, or 0 and the reason. The library stays
// loaded for good, since it leaves threads and exit handlers behind.
uint32_t gonvtx_gpu_load(const char *path, char *why, size_t room) {
	void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (!library) {
		snprintf(why, room, "%s", dlerror());
		return 0;
	}
	const char *missing = NULL;
	functions found;
	found.get_version = require(library, "cuptiGetVersion", &missing);
	found.result_string = require(library, "cuptiGetResultString", &missing);
	found.callback_name = require(library, "cuptiGetCallbackName", &missing);
	found.subscribe = require(library, "cuptiSubscribe", &missing);
	found.unsubscribe = require(library, "cuptiUnsubscribe", &missing);
	found.enable_callback = require(library, "cuptiEnableCallback", &missing);
	found.enable_domain = require(library, "cuptiEnableDomain", &missing);
	found.set_attribute = require(library, "cuptiActivitySetAttribute", &missing);
	found.get_time = require(library, "cuptiGetTimestamp", &missing);
	found.set_clock = require(library, "cuptiActivityRegisterTimestampCallback", &missing);
	found.set_thread_ids = require(library, "cuptiSetThreadIdType", &missing);
	found.set_buffers = require(library, "cuptiActivityRegisterCallbacks", &missing);
	found.enable = require(library, "cuptiActivityEnable", &missing);
	found.disable = require(library, "cuptiActivityDisable", &missing);
	found.flush = require(library, "cuptiActivityFlushAll", &missing);
	found.next_record = require(library, "cuptiActivityGetNextRecord", &missing);
	found.dropped = require(library, "cuptiActivityGetNumDroppedRecords", &missing);
	found.enable_driver_call = dlsym(library, "cuptiActivityEnableDriverApi");
	found.enable_runtime_call = dlsym(library, "cuptiActivityEnableRuntimeApi");
	if (missing) {
		snprintf(why, room, "%s has no function %s", path, missing);
		return 0;
	}
	uint32_t version = 0;
	if (found.get_version(&version) != ABI_SUCCESS || version == 0) {
		snprintf(why, room, "%s does not give its version", path);
		return 0;
	}
	cupti = found;
	return version;
}

const char *gonvtx_gpu_error(int status) {
	const char *text = NULL;
	return cupti.result_string(status, &text) == ABI_SUCCESS && text ? text : "an unknown error";
}

// These calls only read or set a value on the host, and libraries make several
// for each launch. Recording them would cost more than they do, and explain no gap.
static const char *const trivial_calls[] = {
	"cuCtxGetCurrent", "cuCtxGetDevice", "cuCtxGetId", "cuCtxGetApiVersion", "cuCtxPushCurrent", "cuCtxPopCurrent",
	"cuDevicePrimaryCtxGetState", "cuDeviceGet", "cuDeviceGetAttribute", "cuDeviceGetCount", "cuDeviceGetUuid",
	"cuDriverGetVersion", "cuFuncGetAttribute", "cuKernelGetAttribute", "cuGetProcAddress", "cuPointerGetAttribute",
	"cuPointerGetAttributes", "cuStreamGetCtx", "cuStreamGetCaptureInfo", "cudaGetDevice", "cudaGetDeviceCount",
	"cudaDeviceGetAttribute", "cudaGetLastError", "cudaPeekAtLastError", "cudaStreamGetCaptureInfo",
	"__cudaPushCallConfiguration", "__cudaPopCallConfiguration",
};

static int is_trivial(const char *name) {
	for (size_t i = 0; i < sizeof trivial_calls / sizeof *trivial_calls; i++) {
		size_t length = strlen(trivial_calls[i]);
		// A version may follow the name, as in "_v2".
		if (strncmp(name, trivial_calls[i], length) == 0 && (name[length] == '\0' || name[length] == '_'))
			return 1;
	}
	return 0;
}

// Returns the name of a call, or NULL if it is not worth recording.
const char *gonvtx_gpu_call_name(uint32_t domain, uint32_t id) {
	const char *name = NULL;
	if (cupti.callback_name(domain, id, &name) != ABI_SUCCESS || !name)
		return "CUDA call";
	return is_trivial(name) ? NULL : name;
}

static void skip_trivial_calls(uint32_t domain, int (*enable_call)(uint32_t, uint8_t)) {
	for (uint32_t id = 1; enable_call && id < GONVTX_GPU_CALL_IDS; id++)
		if (!gonvtx_gpu_call_name(domain, id))
			enable_call(id, 0);
}

// CUPTI cannot be switched safely while another thread launches. Switching on
// then leaves that thread's stream without kernel records, and before CUDA 13.0
// Update 1 switching off can deadlock. So new calls wait at their entry, and
// those under way get SETTLE_US to return, which is a hundred launches' time.
// No call waits for more than MAX_HOLD_NS, whatever becomes of the switch.
enum { SETTLE_US = 1000, HOLD_STEP_US = 50, MAX_HOLD_NS = 15 * 1000 * 1000 };
static _Atomic int64_t hold_until;
static __thread int is_holding;

static void hold_calls(void) {
	is_holding = 1;
	atomic_store(&hold_until, gonvtx_gpu_now() + MAX_HOLD_NS);
	for (uint32_t domain = ABI_DOMAIN_DRIVER; domain <= ABI_DOMAIN_RUNTIME; domain++)
		cupti.enable_domain(1, subscriber, domain);
	usleep(SETTLE_US);
}

// Afterwards on_call no longer runs, so that it costs a launch nothing.
static void release_calls(void) {
	atomic_store(&hold_until, 0);
	is_holding = 0;
	for (uint32_t domain = ABI_DOMAIN_DRIVER; domain <= ABI_DOMAIN_RUNTIME; domain++)
		for (uint32_t id = 1; id < GONVTX_GPU_CALL_IDS; id++)
			cupti.enable_callback(0, subscriber, domain, id);
	usleep(SETTLE_US); // the calls that were held leave on_call
}

static void on_call(void *data, uint32_t domain, uint32_t id, const abi_callback *call) {
	(void)data, (void)domain, (void)id;
	if (call->site == ABI_SITE_EXIT)
		return;
	while (!is_holding && gonvtx_gpu_now() < atomic_load(&hold_until))
		usleep(HOLD_STEP_US);
}

// CUPTI has one subscriber, which is how its users keep out of each other's way.
int gonvtx_gpu_subscribe(void) { return cupti.subscribe(&subscriber, on_call, NULL); }

// The calls come first, so that all recorded work has its launch.
static const struct {
	int kind, is_required;
} kinds[] = {
	{ABI_KIND_DRIVER, 1}, {ABI_KIND_RUNTIME, 1}, {ABI_KIND_WAIT, 0}, {ABI_KIND_OVERHEAD, 0}, {ABI_KIND_COPY, 1},
	{ABI_KIND_PEER_COPY, 0}, {ABI_KIND_MEMSET, 1}, {ABI_KIND_KERNEL, 1},
};
enum { KIND_COUNT = sizeof kinds / sizeof *kinds };

static int traces_whole_graphs;

// Says whether the buffers that CUPTI is lent hold zeroes already.
static void promise_zeroes(uint8_t promised) {
	size_t size = sizeof promised;
	cupti.set_attribute(ABI_ZEROED_BUFFERS, &size, &promised);
}

static __thread bool was_asked_the_time;

static int64_t tell_time(void) {
	was_asked_the_time = true;
	return gonvtx_gpu_now();
}

// Setting the clock again after the GPU has idled can cost the next kernel its
// times. So it is set only if CUPTI has another, which a different user may have set.
static int use_our_clock(void) {
	uint64_t time;
	was_asked_the_time = false;
	cupti.get_time(&time);
	return was_asked_the_time ? ABI_SUCCESS : cupti.set_clock(tell_time);
}

static int enable_kinds(bool can_trace_whole_graphs) {
	promise_zeroes(1);
	int status = use_our_clock();
	if (status == ABI_SUCCESS)
		status = cupti.set_thread_ids(ABI_SYSTEM_THREAD_IDS);
	if (status == ABI_SUCCESS)
		status = cupti.set_buffers(gonvtx_gpu_lend, gonvtx_gpu_take_back);
	for (int i = 0; i < KIND_COUNT && status == ABI_SUCCESS; i++) {
		int result = cupti.enable(kinds[i].kind);
		if (kinds[i].is_required)
			status = result;
	}
	if (status != ABI_SUCCESS)
		return status;
	// Tracing a graph as one piece is cheaper, and is what nsys does. But CUPTI
	// then crashes on a graph that was made before it attached. So once CUDA is
	// initialized, each node of a graph gets a record instead. So it does under
	// CUDA 12, whose CUPTI can crash on such a graph's first launch after the capture.
	if (can_trace_whole_graphs && gonvtx_gpu_call_driver() == ABI_DRIVER_NOT_INITIALIZED)
		traces_whole_graphs = cupti.enable(ABI_KIND_GRAPH) == ABI_SUCCESS;
	skip_trivial_calls(ABI_DOMAIN_DRIVER, cupti.enable_driver_call);
	skip_trivial_calls(ABI_DOMAIN_RUNTIME, cupti.enable_runtime_call);
	return ABI_SUCCESS;
}

int gonvtx_gpu_enable(bool can_trace_whole_graphs) {
	if (!enter())
		return ABI_NOT_INITIALIZED;
	hold_calls();
	int status = enable_kinds(can_trace_whole_graphs);
	release_calls();
	// Handlers run last first, so this one must be registered after CUPTI's.
	static int has_handler;
	if (!has_handler)
		has_handler = atexit(on_exit_begun) == 0;
	leave();
	return status;
}

void gonvtx_gpu_disable(void) {
	if (!enter())
		return;
	hold_calls();
	if (traces_whole_graphs)
		cupti.disable(ABI_KIND_GRAPH);
	traces_whole_graphs = 0;
	for (int i = KIND_COUNT - 1; i >= 0; i--)
		cupti.disable(kinds[i].kind);
	release_calls();
	promise_zeroes(0); // for CUPTI's next user
	leave();
}

// Only a forced flush returns the buffers that hold unfinished work. Neither kind waits for the GPU.
void gonvtx_gpu_flush(int forced) {
	if (!enter())
		return;
	cupti.flush(forced ? ABI_FLUSH_FORCED : 0);
	leave();
}

// Returns how many records CUPTI has dropped since the last call.
size_t gonvtx_gpu_dropped(void) {
	size_t count = 0;
	if (!enter())
		return 0;
	int status = cupti.dropped(NULL, 0, &count);
	leave();
	return status == ABI_SUCCESS ? count : 0;
}

int gonvtx_gpu_next_record(uint8_t *buffer, size_t size, void **record) {
	if (!enter())
		return ABI_NOT_INITIALIZED;
	int status = cupti.next_record(buffer, size, record);
	leave();
	return status;
}

// This one is for CUPTI's own calls to gonvtx, during which CUPTI cannot have been destroyed.
size_t gonvtx_gpu_count_records(uint8_t *buffer, size_t size) {
	size_t count = 0;
	for (void *record = NULL; size > 0 && cupti.next_record(buffer, size, &record) == ABI_SUCCESS;)
		count++;
	return count;
}

// Launches stay a little slower until cuptiFinalize is called, and yet it never is. Attaching again
// after it can crash a thread that launches. It also frees memory that CUPTI has made graphs write to.
// And it leaks memory on the host and the device each time.
void gonvtx_gpu_detach(void) {
	if (!enter())
		return;
	cupti.unsubscribe(subscriber);
	leave();
}
