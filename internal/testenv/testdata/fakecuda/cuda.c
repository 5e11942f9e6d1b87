// A fake libcuda.so.1. Its GPU is a timetable: work takes its place at the end
// of its stream, and a kernel lasts for as many nanoseconds as its first argument says.
//
// FAKE_CUDA_VERSION is the version that it gives. It is 13000 by default. With FAKE_CUDA_RUNTIME
// set, each kernel's launch looks as if the runtime had made it, and lets other threads in between.

#define _GNU_SOURCE
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fake.h"

fake_hooks fake_cuda_hooks;

enum { MAX_STREAMS = 64, LATENCY_NS = 2000 };

typedef struct {
	_Atomic int64_t free_at;
	int64_t *captured; // the length of the graph that it is capturing, if it is
} stream;

static stream streams[MAX_STREAMS];
static atomic_uint stream_count, correlations, is_initialized;

static stream *or_default(stream *s) { return s ? s : streams; }
static uint32_t id_of(stream *s) { return 7 + (or_default(s) - streams); }

static void emit(const fake_record *r) {
	void (*record)(const fake_record *) = fake_cuda_hooks.record;
	if (record)
		record(r);
}

static void call_back(uint32_t site, uint32_t id) {
	void (*function)(uint32_t, uint32_t) = fake_cuda_hooks.call_back;
	if (function)
		function(site, id);
}

static abi_call enter(uint32_t id) {
	call_back(0, id);
	return (abi_call){.kind = ABI_KIND_DRIVER, .id = id, .start = fake_now(), .correlation = ++correlations};
}

static int leave(abi_call call) {
	call.end = fake_now();
	call.thread = gettid();
	emit(&(fake_record){.call = call});
	call_back(ABI_SITE_EXIT, call.id);
	return 0;
}

// schedule returns when work of that length starts.
static int64_t schedule(stream *s, int64_t length) {
	int64_t start = fake_now() + LATENCY_NS;
	s = or_default(s);
	if (start < s->free_at)
		start = s->free_at;
	s->free_at = start + length;
	return start;
}

static void wait_until(int64_t time) {
	while (fake_now() < time) {
	}
}

int cuDriverGetVersion(int *version) {
	const char *text = getenv("FAKE_CUDA_VERSION");
	*version = text ? atoi(text) : 13000;
	return 0;
}

// The real driver takes some hundreds of milliseconds to start, in which gonvtx
// attaches. So that a loaded machine cannot change the outcome, this one waits
// until gonvtx has, for up to FAKE_CUDA_START_MS.
int cuInit(unsigned flags) {
	const char *text = getenv("FAKE_CUDA_START_MS");
	for (int left = text ? atoi(text) : 300; left > 0 && !fake_cuda_hooks.record; left--)
		usleep(1000);
	usleep(20 * 1000);
	is_initialized = 1;
	return 0;
}

int cuDeviceGet(int *device, int ordinal) { return *device = ordinal, 0; }
int cuDeviceGetName(char *name, int room, int device) { return strncpy(name, "fake GPU", room), 0; }
int cuDeviceGetUuid_v2(char *uuid, int device) { return memset(uuid, 0xa0 + device, 16), 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { return *context = streams, 0; }
int cuCtxSetCurrent(void *context) { return 0; }
int cuModuleLoadData(void **module, const void *image) { return *module = streams, 0; }
int cuModuleGetFunction(char **function, void *module, const char *name) { return *function = strdup(name), 0; }
int cuStreamCreate(stream **s, unsigned flags) { return *s = &streams[++stream_count % MAX_STREAMS], 0; }
int cuMemAlloc_v2(uint64_t *address, size_t bytes) { return *address = 4096, leave(enter(CALL_ALLOC)); }
int cuMemFree_v2(uint64_t address) { return leave(enter(CALL_FREE)); }
int cuMemGetInfo_v2(size_t *available, size_t *total) { return *available = *total = 1 << 30, 0; }
int cuEventCreate(int64_t **event, unsigned flags) { return *event = calloc(1, sizeof **event), 0; }
int cuEventRecord(int64_t *event, stream *s) { return *event = or_default(s)->free_at, 0; }
int cuStreamBeginCapture_v2(stream *s, int mode) { return s->captured = calloc(1, sizeof *s->captured), 0; }
int cuStreamEndCapture(stream *s, int64_t **graph) { return *graph = s->captured, s->captured = NULL, 0; }
int cuGraphInstantiateWithFlags(int64_t **ready, int64_t *graph, uint64_t flags) { return *ready = graph, 0; }

int cuCtxGetCurrent(void **context) {
	*context = streams;
	return is_initialized ? leave(enter(CALL_GET_CONTEXT)) : ABI_DRIVER_NOT_INITIALIZED;
}

int cuLaunchKernel(const char *name, int gx, int gy, int gz, int bx, int by, int bz, int shared, stream *s,
		int64_t **arguments, void **extra) {
	abi_call call = enter(CALL_LAUNCH);
	int64_t length = *arguments[0];
	if (or_default(s)->captured) {
		*s->captured += length;
		return leave(call);
	}
	int64_t start = schedule(s, length);
	emit(&(fake_record){.kernel = {
		.kind = ABI_KIND_KERNEL, .start = start, .end = start + length, .stream = id_of(s),
		.correlation = call.correlation, .name = name,
	}});
	if (getenv("FAKE_CUDA_RUNTIME")) {
		leave(call);
		sched_yield();
		call.kind = ABI_KIND_RUNTIME;
	}
	return leave(call);
}

int cuGraphLaunch(int64_t *length, stream *s) {
	abi_call call = enter(CALL_GRAPH);
	int64_t start = schedule(s, *length);
	// CUPTI keeps either the nodes or the whole. The two nodes run partly side by side.
	for (int node = 0; node < 2; node++) {
		int64_t node_start = start + node * *length / 3;
		emit(&(fake_record){.kernel = {
			.kind = ABI_KIND_KERNEL, .start = node_start, .end = node_start + *length * 2 / 3, .stream = id_of(s),
			.correlation = call.correlation, .graph = 2, .name = "node",
		}});
	}
	emit(&(fake_record){.graph = {
		.kind = ABI_KIND_GRAPH, .start = start, .end = start + *length, .stream = id_of(s),
		.correlation = call.correlation, .graph = 2,
	}});
	return leave(call);
}

int cuMemcpyHtoDAsync_v2(uint64_t to, void *from, size_t bytes, stream *s) {
	enum { HOST_TO_DEVICE = 1, PAGEABLE = 1, DEVICE = 3 };
	abi_call call = enter(CALL_COPY);
	int64_t length = 1000 + bytes / 10, start = schedule(s, length);
	emit(&(fake_record){.copy = {
		.kind = ABI_KIND_COPY, .start = start, .end = start + length, .stream = id_of(s),
		.correlation = call.correlation, .bytes = bytes, .direction = HOST_TO_DEVICE, .from = PAGEABLE, .to = DEVICE,
	}});
	return leave(call);
}

int cuMemsetD8Async(uint64_t to, unsigned char value, size_t bytes, stream *s) {
	abi_call call = enter(CALL_MEMSET);
	int64_t length = 1000 + bytes / 1000, start = schedule(s, length);
	emit(&(fake_record){.memset = {
		.kind = ABI_KIND_MEMSET, .start = start, .end = start + length, .stream = id_of(s),
		.correlation = call.correlation, .bytes = bytes,
	}});
	return leave(call);
}

// The function is not called. It holds the stream for as many nanoseconds as its argument says.
int cuLaunchHostFunc(stream *s, void (*function)(void *), void *length) {
	abi_call call = enter(CALL_HOST);
	schedule(s, (intptr_t)length);
	return leave(call);
}

static int leave_wait(abi_call call, uint32_t type, uint32_t stream, uint32_t event) {
	emit(&(fake_record){.wait = {
		.kind = ABI_KIND_WAIT, .type = type, .start = call.start, .end = fake_now(), .stream = stream,
		.correlation = call.correlation, .event = event,
	}});
	return leave(call);
}

enum { STREAM_WAITS = 2, HOST_WAITS_FOR_STREAM = 3, HOST_WAITS_FOR_CONTEXT = 4, NONE = -1 };

int cuStreamWaitEvent(stream *s, int64_t *event, unsigned flags) {
	abi_call call = enter(CALL_WAIT);
	if (or_default(s)->free_at < *event)
		or_default(s)->free_at = *event;
	return leave_wait(call, STREAM_WAITS, id_of(s), 1);
}

int cuStreamSynchronize(stream *s) {
	abi_call call = enter(CALL_SYNCHRONIZE);
	wait_until(or_default(s)->free_at);
	return leave_wait(call, HOST_WAITS_FOR_STREAM, id_of(s), NONE);
}

int cuCtxSynchronize(void) {
	abi_call call = enter(CALL_SYNCHRONIZE);
	for (int i = 0; i < MAX_STREAMS; i++)
		wait_until(streams[i].free_at);
	return leave_wait(call, HOST_WAITS_FOR_CONTEXT, NONE, NONE);
}
