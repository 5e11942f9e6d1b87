// The part of CUPTI's binary interface that gonvtx uses. A test holds every
// constant and member here against NVIDIA's headers for CUDA 12 and 13.
//
// A record type gains members at its end from one release to the next. Each
// struct here stops at the last member that gonvtx reads.

#ifndef GONVTX_GPU_ABI_H
#define GONVTX_GPU_ABI_H

#include <stdint.h>

enum {
	ABI_SUCCESS = 0,
	ABI_NO_MORE_RECORDS = 12,
	ABI_NOT_INITIALIZED = 15,
	ABI_HAS_SUBSCRIBER = 39,
	ABI_DRIVER_NOT_INITIALIZED = 3,

	ABI_KIND_COPY = 1,
	ABI_KIND_MEMSET = 2,
	ABI_KIND_DRIVER = 4,
	ABI_KIND_RUNTIME = 5,
	ABI_KIND_KERNEL = 10, // the concurrent kind: the plain one would run kernels one at a time
	ABI_KIND_OVERHEAD = 17,
	ABI_KIND_PEER_COPY = 22,
	ABI_KIND_WAIT = 38,
	ABI_KIND_GRAPH = 51,

	ABI_OVERHEAD_FLUSH = 1 << 16,
	ABI_OVERHEAD_INSTRUMENTATION = 2 << 16,
	ABI_OVERHEAD_RESOURCE = 3 << 16,
	ABI_OVERHEAD_BUFFER_REQUEST = 7 << 16,
	ABI_OBJECT_THREAD = 2,

	ABI_DOMAIN_DRIVER = 1,
	ABI_DOMAIN_RUNTIME = 2,
	ABI_SITE_EXIT = 1,

	ABI_FLUSH_FORCED = 1,
	ABI_ZEROED_BUFFERS = 5,
	ABI_SYSTEM_THREAD_IDS = 1,
};

typedef struct {
	uint32_t kind, unused1[3];
	uint64_t start, end, unused2;
	uint32_t device, unused3, stream, unused4[10], correlation;
	uint64_t unused5;
	const char *name;
	uint32_t unused6[11], graph;
} abi_kernel;

typedef struct {
	uint32_t kind;
	uint8_t direction, from, to, unused1;
	uint64_t bytes, start, end;
	uint32_t device, unused2, stream, correlation, unused3[6], graph;
} abi_copy;

typedef struct {
	uint32_t kind;
	uint8_t direction, from, to, unused1;
	uint64_t bytes, start, end;
	uint32_t device, unused2, stream, unused3[4], correlation, unused4[4], graph;
} abi_peer_copy;

typedef struct {
	uint32_t kind, unused1;
	uint64_t bytes, start, end;
	uint32_t device, unused2, stream, correlation, unused3[6], graph;
} abi_memset;

typedef struct {
	uint32_t kind, correlation;
	uint64_t start, end;
	uint32_t device, graph, unused1, stream;
} abi_graph;

typedef struct {
	uint32_t kind, id;
	uint64_t start, end;
	uint32_t unused1, thread, correlation, status;
} abi_call;

typedef struct {
	uint32_t kind, type;
	uint64_t start, end;
	uint32_t correlation, unused1, stream, event;
} abi_wait;

typedef struct {
	uint32_t kind, type, object, unused1, thread, unused2;
	uint64_t start, end;
} abi_overhead;

typedef struct {
	uint32_t site;
	const char *name;
} abi_callback;

#endif
