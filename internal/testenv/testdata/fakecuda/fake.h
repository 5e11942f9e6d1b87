// What the fake driver shares with the fake CUPTI. They stand in for NVIDIA's
// libraries where there is no GPU, and prove nothing about the real ones.

#include <stdint.h>
#include <time.h>

#include "abi.h"

// A record is one of CUPTI's. All have one size here.
typedef union {
	uint32_t kind;
	abi_kernel kernel;
	abi_copy copy;
	abi_memset memset;
	abi_graph graph;
	abi_call call;
	abi_wait wait;
} fake_record;

// The driver calls these while CUPTI is attached.
typedef struct {
	void (*_Atomic record)(const fake_record *);
	void (*_Atomic call_back)(uint32_t site, uint32_t id);
} fake_hooks;

enum {
	CALL_LAUNCH = 1, CALL_SYNCHRONIZE, CALL_COPY, CALL_MEMSET, CALL_WAIT, CALL_GRAPH, CALL_ALLOC, CALL_FREE, CALL_HOST,
	CALL_GET_CONTEXT,
};

static inline int64_t fake_now(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}
