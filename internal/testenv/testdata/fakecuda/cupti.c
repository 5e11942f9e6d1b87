// A fake libcupti.so.13, for the fake driver.
//
// FAKE_CUPTI_VERSION is the API version that it gives. FAKE_CUPTI_LOG names a
// file that gets a line for each step of its life. FAKE_CUPTI_FAULT is one of:
//
//	taken     it has a subscriber already
//	mismatch  it does not start with this driver
//	refuse    it cannot trace kernels
//	drop      it drops the 20th to the 29th kernel, and all records between them
//	untimed   those kernels get no times
//	broken    it cannot read a buffer past the 20th kernel
//	untraced  from the 20th kernel on, it leaves out every other one and does not count it
//	hang      unsubscribing never returns

#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fake.h"

enum { MAX_BUFFERS = 1024, FIRST_FAULTY = 20, LAST_FAULTY = 29, NOT_SUPPORTED = 27, INVALID_KIND = 21 };

typedef struct {
	fake_record *records;
	size_t count, room;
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
static buffer buffers[MAX_BUFFERS]; // the last one is being filled
static int buffer_count, kernels, is_subscribed;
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

static fake_record *new_record(void) {
	if (buffer_count == 0 || buffers[buffer_count - 1].count == buffers[buffer_count - 1].room) {
		uint8_t *memory = NULL;
		size_t size, max_records;
		request(&memory, &size, &max_records);
		if (!memory)
			return NULL;
		buffers[buffer_count++] = (buffer){(fake_record *)memory, 0, size / sizeof(fake_record)};
	}
	buffer *last = &buffers[buffer_count - 1];
	return &last->records[last->count++];
}

static void record(const fake_record *r) {
	take_lock();
	int is_in_whole_graph = r->kind == ABI_KIND_KERNEL && r->kernel.graph && enabled >> ABI_KIND_GRAPH & 1;
	if (enabled >> r->kind & 1 && !is_in_whole_graph) {
		kernels += r->kind == ABI_KIND_KERNEL;
		int is_faulty = kernels >= FIRST_FAULTY && kernels <= LAST_FAULTY;
		if (r->kind == ABI_KIND_KERNEL && kernels >= FIRST_FAULTY && kernels % 2 && has_fault("untraced"))
			return drop_lock();
		fake_record *kept = is_faulty && has_fault("drop") ? NULL : new_record();
		if (kept)
			*kept = *r;
		else
			dropped++;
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
	uint64_t now = fake_now();
	int kept = 0;
	for (int i = 0; i < buffer_count; i++) {
		buffer *b = &buffers[i];
		int is_finished = 1;
		for (size_t j = 0; j < b->count; j++) {
			uint64_t *times = times_of(&b->records[j]);
			if (times && times[1] > now && flags == ABI_FLUSH_FORCED)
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

int cuptiGetVersion(uint32_t *version) {
	const char *text = getenv("FAKE_CUPTI_VERSION");
	*version = text ? atoi(text) : 130000;
	return 0;
}

int cuptiGetCallbackName(uint32_t domain, uint32_t id, const char **name) {
	*name = id < CALL_IDS ? call_names[id] : NULL;
	return *name == NULL;
}

int cuptiGetResultString(int status, const char **text) { return *text = "CUPTI_ERROR_NOT_SUPPORTED", 0; }
int cuptiActivityRegisterTimestampCallback(void *clock) { return 0; }
int cuptiSetThreadIdType(int type) { return 0; }
int cuptiActivitySetAttribute(int attribute, size_t *size, void *value) { return 0; }
