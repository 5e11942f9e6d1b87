// A fake libcupti.so.13, for the fake driver.
//
// FAKE_CUPTI_VERSION is the API version that it gives, and it has that version's faults:
//
//	under 27      it crashes if it is refused a buffer
//	under 130000  all threads share one buffer, and a graph that was traced whole crashes after the capture
//	under 130101  in any capture but the first, a graph's launches and their work keep the correlation of its first launch
//	any           a kernel loses its times if the clock was set again before it
//
// FAKE_CUPTI_LOG names a file that gets a line for each step of its life. FAKE_CUPTI_FAULT is one of:
//
//	taken     it has a subscriber already
//	mismatch  it does not start with this driver
//	refuse    it cannot trace kernels
//	drop      it drops the 20th to the 29th kernel, and all records between them
//	untimed   those kernels get no times
//	broken    it cannot read a buffer past the 20th kernel
//	untraced  from the 20th kernel on, it leaves out every other one and does not count it
//	hoard     it hands back no buffer until that is forced
//	hang      unsubscribing never returns

#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fake.h"

enum { MAX_BUFFERS = 4096, FIRST_FAULTY = 20, LAST_FAULTY = 29, NOT_SUPPORTED = 27, INVALID_KIND = 21 };

typedef struct {
	fake_record *records;
	size_t count, room;
	pid_t thread; // 0 if all share it
} buffer;

enum { CALL_IDS = CALL_GET_CONTEXT + 1 };
static const char *const call_names[CALL_IDS] = {
	[CALL_LAUNCH] = "cuLaunchKernel", [CALL_SYNCHRONIZE] = "cuStreamSynchronize", [CALL_COPY] = "cuMemcpyHtoDAsync_v2",
	[CALL_MEMSET] = "cuMemsetD8Async", [CALL_WAIT] = "cuStreamWaitEvent", [CALL_GRAPH] = "cuGraphLaunch",
	[CALL_ALLOC] = "cuMemAlloc_v2", [CALL_FREE] = "cuMemFree_v2", [CALL_HOST] = "cuLaunchHostFunc",
	[CALL_GET_CONTEXT] = "cuCtxGetCurrent",
};
static _Atomic int calls_back[CALL_IDS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static buffer buffers[MAX_BUFFERS]; // a thread's last one is being filled
static int buffer_count, kernels, is_subscribed, captures, traced_whole_graph, lost_clock;
static uint32_t version, first_graph_launch;
static int64_t (*tell_time)(void);
static size_t dropped;
static uint64_t enabled;
static void (*request)(uint8_t **, size_t *, size_t *);
static void (*complete)(void *, uint32_t, uint8_t *, size_t, size_t);
static void (*callback)(void *, uint32_t, uint32_t, const abi_callback *);
static const char *fault;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void drop_lock(void) { pthread_mutex_unlock(&lock); }

__attribute__((constructor)) static void start(void) {
	fault = getenv("FAKE_CUPTI_FAULT");
	const char *text = getenv("FAKE_CUPTI_VERSION");
	version = text ? atoi(text) : 130000;
	pthread_atfork(take_lock, drop_lock, drop_lock);
}

// The real library is slow to end, and has freed its state by then.
static _Atomic int is_destroyed;

__attribute__((destructor)) static void end(void) {
	is_destroyed = 1;
	usleep(300 * 1000);
}

static int has_fault(const char *name) { return fault && strcmp(fault, name) == 0; }

static void note(const char *line) {
	const char *path = getenv("FAKE_CUPTI_LOG");
	FILE *log = path ? fopen(path, "a") : NULL;
	if (log) {
		fprintf(log, "%s\n", line);
		fclose(log);
	}
}

static fake_hooks *hooks(void) {
	static fake_hooks *found;
	if (!found)
		found = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "fake_cuda_hooks");
	return found;
}

// times_of returns the start and end of work, or NULL for another record.
static uint64_t *times_of(fake_record *r) {
	switch (r->kind) {
	case ABI_KIND_KERNEL: return &r->kernel.start;
	case ABI_KIND_COPY: return &r->copy.start;
	case ABI_KIND_MEMSET: return &r->memset.start;
	case ABI_KIND_GRAPH: return &r->graph.start;
	}
	return NULL;
}

// Hands back the buffers whose work has ended, or all of them if that is forced.
static void hand_back(int is_forced, int only_full) {
	if (has_fault("hoard") && !is_forced)
		return;
	uint64_t now = fake_now();
	int kept = 0;
	for (int i = 0; i < buffer_count; i++) {
		buffer *b = &buffers[i];
		int is_finished = !only_full || b->count == b->room;
		for (size_t j = 0; j < b->count && is_finished; j++) {
			uint64_t *times = times_of(&b->records[j]);
			if (times && times[1] > now && is_forced)
				times[0] = times[1] = 0;
			else if (times && times[1] > now)
				is_finished = 0;
		}
		if (is_finished)
			complete(NULL, 0, (uint8_t *)b->records, b->room * sizeof(fake_record), b->count * sizeof(fake_record));
		else
			buffers[kept++] = *b;
	}
	buffer_count = kept;
}

static fake_record *new_record(void) {
	pid_t thread = version >= 130000 ? gettid() : 0;
	for (int i = buffer_count - 1; i >= 0; i--)
		if (buffers[i].thread == thread && buffers[i].count < buffers[i].room)
			return &buffers[i].records[buffers[i].count++];
	hand_back(0, 1); // the real one has a thread for this
	uint8_t *memory = NULL;
	size_t size, max_records;
	request(&memory, &size, &max_records);
	if (!memory && version < 27)
		abort();
	if (!memory)
		return NULL;
	buffers[buffer_count++] = (buffer){(fake_record *)memory, 1, size / sizeof(fake_record), thread};
	return (fake_record *)memory;
}

// graph_correlation returns the correlation of a graph's launch or work, or NULL for another record.
static uint32_t *graph_correlation(fake_record *r) {
	if (r->kind == ABI_KIND_KERNEL && r->kernel.graph)
		return &r->kernel.correlation;
	if (r->kind == ABI_KIND_GRAPH)
		return &r->graph.correlation;
	return r->kind == ABI_KIND_DRIVER && r->call.id == CALL_GRAPH ? &r->call.correlation : NULL;
}

static void spoil_as_version_does(fake_record *r) {
	uint32_t *correlation = graph_correlation(r);
	if (correlation && !first_graph_launch)
		first_graph_launch = *correlation;
	if (correlation && captures > 1 && version < 130101)
		*correlation = first_graph_launch;
	if (r->kind == ABI_KIND_KERNEL && lost_clock)
		r->kernel.start = r->kernel.end = lost_clock = 0;
}

static void record(const fake_record *r) {
	take_lock();
	if (r->kind == ABI_KIND_GRAPH && enabled >> ABI_KIND_GRAPH & 1)
		traced_whole_graph = 1;
	if (r->kind == ABI_KIND_GRAPH && traced_whole_graph && !enabled) {
		if (version < 130000)
			abort();
		dropped++;
	}
	int is_in_whole_graph = r->kind == ABI_KIND_KERNEL && r->kernel.graph && enabled >> ABI_KIND_GRAPH & 1;
	if (enabled >> r->kind & 1 && !is_in_whole_graph) {
		kernels += r->kind == ABI_KIND_KERNEL;
		int is_faulty = kernels >= FIRST_FAULTY && kernels <= LAST_FAULTY;
		if (r->kind == ABI_KIND_KERNEL && kernels >= FIRST_FAULTY && kernels % 2 && has_fault("untraced"))
			return drop_lock();
		fake_record *kept = is_faulty && has_fault("drop") ? NULL : new_record();
		if (kept) {
			*kept = *r;
			spoil_as_version_does(kept);
		} else {
			dropped++;
		}
		if (kept && r->kind == ABI_KIND_KERNEL && is_faulty && has_fault("untimed"))
			kept->kernel.start = kept->kernel.end = 0;
		if (kept && r->kind == ABI_KIND_KERNEL && kernels == FIRST_FAULTY && has_fault("broken"))
			kept->kind = 0;
	}
	drop_lock();
}

int cuptiActivityFlushAll(uint32_t flags) {
	if (is_destroyed)
		abort();
	take_lock();
	hand_back(flags == ABI_FLUSH_FORCED, 0);
	drop_lock();
	return 0;
}

int cuptiActivityGetNextRecord(fake_record *records, size_t size, fake_record **r) {
	*r = *r ? *r + 1 : records;
	if (*r >= records + size / sizeof(fake_record))
		return ABI_NO_MORE_RECORDS;
	return (*r)->kind ? 0 : INVALID_KIND;
}

int cuptiActivityGetNumDroppedRecords(void *context, uint32_t stream, size_t *count) {
	take_lock();
	*count = dropped;
	dropped = 0;
	drop_lock();
	return 0;
}

int cuptiActivityEnable(int kind) {
	if (kind == ABI_KIND_KERNEL && has_fault("refuse"))
		return NOT_SUPPORTED;
	take_lock();
	enabled |= 1ULL << kind;
	drop_lock();
	if (kind == ABI_KIND_KERNEL) // gonvtx enables it after the other kinds of work
		hooks()->record = record;
	return 0;
}

int cuptiActivityDisable(int kind) {
	take_lock();
	enabled &= ~(1ULL << kind);
	drop_lock();
	return 0;
}

int cuptiActivityRegisterCallbacks(__typeof__(request) on_request, __typeof__(complete) on_complete) {
	request = on_request;
	complete = on_complete;
	return 0;
}

int cuptiSubscribe(void **handle, __typeof__(callback) function, void *data) {
	if (has_fault("mismatch"))
		return ABI_NOT_INITIALIZED;
	if (is_subscribed || has_fault("taken"))
		return ABI_HAS_SUBSCRIBER;
	note("subscribe");
	is_subscribed = 1;
	captures++;
	callback = function;
	return 0;
}

int cuptiUnsubscribe(void *handle) {
	note("unsubscribe");
	while (has_fault("hang"))
		sleep(1);
	is_subscribed = 0;
	hooks()->call_back = NULL;
	return 0;
}

static void call_back(uint32_t site, uint32_t id) {
	if (calls_back[id]) {
		callback(NULL, ABI_DOMAIN_DRIVER, id, &(abi_callback){site, call_names[id]});
	}
}

int cuptiEnableCallback(uint32_t on, void *handle, uint32_t domain, uint32_t id) {
	if (domain == ABI_DOMAIN_DRIVER && id < CALL_IDS)
		calls_back[id] = on;
	hooks()->call_back = call_back;
	return 0;
}

int cuptiEnableDomain(uint32_t on, void *handle, uint32_t domain) {
	for (int id = 0; id < CALL_IDS; id++)
		cuptiEnableCallback(on, handle, domain, id);
	return 0;
}

int cuptiFinalize(void) {
	note("finalize");
	hooks()->record = NULL;
	hooks()->call_back = NULL;
	take_lock();
	is_subscribed = buffer_count = enabled = 0;
	drop_lock();
	return 0;
}

int cuptiActivityRegisterTimestampCallback(int64_t (*clock)(void)) {
	lost_clock = tell_time != NULL;
	tell_time = clock;
	return 0;
}

int cuptiGetTimestamp(uint64_t *time) { return *time = tell_time ? tell_time() : 0, 0; }
int cuptiGetVersion(uint32_t *result) { return *result = version, 0; }

int cuptiGetCallbackName(uint32_t domain, uint32_t id, const char **name) {
	*name = id < CALL_IDS ? call_names[id] : NULL;
	return *name == NULL;
}

int cuptiGetResultString(int status, const char **text) { return *text = "CUPTI_ERROR_NOT_SUPPORTED", 0; }
int cuptiSetThreadIdType(int type) { return 0; }
int cuptiActivitySetAttribute(int attribute, size_t *size, void *value) { return 0; }
