//go:build cgo && linux && (amd64 || arm64)

// This file keeps the buffers that CUPTI writes its records into. CUPTI asks
// for them on the program's threads, in the middle of a launch, so lending one
// takes no lock and never enters Go.

#define _GNU_SOURCE
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "abi.h"
#include "shim.h"

// CUPTI takes a buffer for each thread that calls CUDA. Changing buffers slows a
// launch, so the first are large. Goroutines can move over hundreds of threads,
// so the rest are small and many. All 48 MiB hold most of a second of the
// fastest launch loop, and only the parts that have been written take memory.
enum {
	LARGE_BYTES = 1 << 20, LARGE_COUNT = 32,
	SMALL_BYTES = 32 << 10, SMALL_COUNT = 512,
	BUFFER_COUNT = LARGE_COUNT + SMALL_COUNT,
};

static size_t size_of(int index) { return index < LARGE_COUNT ? LARGE_BYTES : SMALL_BYTES; }

static size_t offset_of(int index) {
	return index < LARGE_COUNT ? index * LARGE_BYTES : LARGE_COUNT * LARGE_BYTES + (index - LARGE_COUNT) * SMALL_BYTES;
}

enum { FREE, CLAIMED, LENT, FILLED };

typedef struct {
	atomic_int state;
	_Atomic int64_t lent_at;
	size_t filled;
} slot;

static slot slots[BUFFER_COUNT];
// The memory is never unmapped, so that a late write by CUPTI cannot crash the program.
static uint8_t *memory;
// owner is the process that is recording, or 0.
static _Atomic pid_t owner;

// This is the clock of Go's runtime.
int64_t gonvtx_gpu_now(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int gonvtx_gpu_open_buffers(void) {
	if (!memory) {
		int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
		void *mapped = mmap(NULL, offset_of(BUFFER_COUNT), PROT_READ | PROT_WRITE, flags, -1, 0);
		if (mapped == MAP_FAILED)
			return 0;
		memory = mapped;
	}
	atomic_store(&owner, getpid());
	return 1;
}

// Gives the memory back to the system, except for the buffers that CUPTI still has.
void gonvtx_gpu_close_buffers(void) {
	atomic_store(&owner, 0);
	for (int i = 0; i < BUFFER_COUNT; i++) {
		int state = atomic_load(&slots[i].state);
		int is_ours = state == FREE || state == FILLED;
		if (!is_ours || !atomic_compare_exchange_strong(&slots[i].state, &state, CLAIMED))
			continue;
		if (atomic_exchange(&slots[i].lent_at, 0) != 0)
			madvise(memory + offset_of(i), size_of(i), MADV_DONTNEED);
		atomic_store(&slots[i].state, FREE);
	}
}

// A forked child has none of Go's threads, so nobody would read its records.
static void warn_of_fork(void) {
	static const char line[] = "gonvtx: a forked child uses CUDA, and its GPU work is not recorded\n";
	ssize_t ignored = write(STDERR_FILENO, line, sizeof line - 1);
	(void)ignored;
}

// CUPTI calls this for an empty buffer. If it gets none, it drops records and counts them.
void gonvtx_gpu_lend(uint8_t **buffer, size_t *size, size_t *max_records) {
	*buffer = NULL;
	*size = 0;
	*max_records = 0;
	if (atomic_load(&owner) != getpid()) {
		if (atomic_exchange(&owner, 0) != 0)
			warn_of_fork();
		return;
	}
	// The lowest free buffer is the likeliest to be in memory already.
	for (int i = 0; i < BUFFER_COUNT; i++) {
		int expected = FREE;
		if (slots[i].state != FREE || !atomic_compare_exchange_strong(&slots[i].state, &expected, CLAIMED))
			continue;
		atomic_store(&slots[i].lent_at, gonvtx_gpu_now());
		atomic_store(&slots[i].state, LENT);
		*buffer = memory + offset_of(i);
		*size = size_of(i);
		return;
	}
}

// CUPTI calls this with a buffer that it has finished.
void gonvtx_gpu_take_back(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t filled) {
	(void)context, (void)stream, (void)size;
	// One that is not found was lent by an earlier user of CUPTI.
	for (int i = 0; i < BUFFER_COUNT; i++) {
		if (buffer != memory + offset_of(i))
			continue;
		slots[i].filled = filled < size_of(i) ? filled : size_of(i);
		int expected = LENT;
		atomic_compare_exchange_strong(&slots[i].state, &expected, FILLED);
		return;
	}
}

// Returns when the oldest buffer that has not been read was lent, or the present time if there is none.
int64_t gonvtx_gpu_oldest_loan(void) {
	int64_t oldest = gonvtx_gpu_now();
	for (int i = 0; i < BUFFER_COUNT; i++) {
		int state = atomic_load(&slots[i].state);
		int64_t lent_at = atomic_load(&slots[i].lent_at);
		if ((state == LENT || state == FILLED) && lent_at < oldest)
			oldest = lent_at;
	}
	return oldest;
}

static struct {
	int64_t began;
	slot *from;   // NULL between buffers
	void *record; // the last one that was read from it
	gonvtx_gpu_batch batch;
} reader;

// Buffers that are lent from now on wait for the next round, so that a round ends however fast they come.
void gonvtx_gpu_begin_reading(void) { reader.began = gonvtx_gpu_now(); }

static slot *oldest_filled(void) {
	slot *oldest = NULL;
	for (slot *s = slots; s < slots + BUFFER_COUNT; s++)
		if (atomic_load(&s->state) == FILLED && s->lent_at <= reader.began && (!oldest || s->lent_at < oldest->lent_at))
			oldest = s;
	return oldest;
}

// Returns the next batch, which is good until the next call, or NULL at the end of the round.
const gonvtx_gpu_batch *gonvtx_gpu_read(void) {
	gonvtx_gpu_batch *batch = &reader.batch;
	if (reader.from && batch->is_last) {
		// CUPTI wants zeroes. Writing them here takes that work off the program's threads.
		memset(memory + offset_of(reader.from - slots), 0, reader.from->filled);
		atomic_store(&reader.from->state, FREE);
		reader.from = NULL;
	}
	if (!reader.from) {
		reader.from = oldest_filled();
		reader.record = NULL;
	}
	if (!reader.from)
		return NULL;

	uint8_t *buffer = memory + offset_of(reader.from - slots);
	int status = reader.from->filled > 0 ? ABI_SUCCESS : ABI_NO_MORE_RECORDS;
	batch->count = 0;
	while (status == ABI_SUCCESS && batch->count < GONVTX_GPU_BATCH) {
		status = gonvtx_gpu_next_record(buffer, reader.from->filled, &reader.record);
		if (status == ABI_SUCCESS)
			batch->records[batch->count++] = reader.record;
	}
	batch->lent_at = reader.from->lent_at;
	batch->is_last = status != ABI_SUCCESS;
	batch->is_broken = batch->is_last && status != ABI_NO_MORE_RECORDS;
	return batch;
}
