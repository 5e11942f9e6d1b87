//go:build cgo && linux && (amd64 || arm64)

// This file keeps the buffers that CUPTI writes its records into. CUPTI asks
// for them on the program's threads, in the middle of a launch, so lending one
// never enters Go, and takes no lock while the pool lasts.

#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "abi.h"
#include "shim.h"

// From CUDA 13 on, CUPTI takes a buffer for each thread that calls CUDA. Changing
// buffers slows a launch, so the first are large. Goroutines can move over hundreds
// of threads, so the rest are small and many. All 48 MiB hold most of a second of
// the fastest launch loop, and only the parts that have been written take memory.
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

// A spare is a buffer from malloc, for a CUPTI that crashes if it is refused one.
// It lives only while CUPTI has it, so a reader that stalls cannot use up the memory.
typedef struct spare {
	struct spare *next;
	int64_t lent_at;
	uint8_t records[SMALL_BYTES];
} spare;

static struct {
	atomic_int are_needed;
	pthread_mutex_t lock;
	spare *lent;
	gonvtx_gpu_loss loss; // of the spares whose records found no room in the pool
} spares = {.lock = PTHREAD_MUTEX_INITIALIZER};

// This is the clock of Go's runtime.
int64_t gonvtx_gpu_now(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int gonvtx_gpu_open_buffers(bool needs_spares) {
	atomic_store(&spares.are_needed, needs_spares);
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

// Returns a buffer of the pool that is now the caller's, or -1 if there is none or nobody would read it.
static int claim(void) {
	if (atomic_load(&owner) != getpid()) {
		if (atomic_exchange(&owner, 0) != 0)
			warn_of_fork();
		return -1;
	}
	// The lowest free buffer is the likeliest to be in memory already.
	for (int i = 0; i < BUFFER_COUNT; i++) {
		int expected = FREE;
		if (slots[i].state == FREE && atomic_compare_exchange_strong(&slots[i].state, &expected, CLAIMED))
			return i;
	}
	return -1;
}

static uint8_t *lend_spare(void) {
	spare *s = calloc(1, sizeof *s);
	if (!s)
		return NULL;
	pthread_mutex_lock(&spares.lock);
	s->lent_at = gonvtx_gpu_now();
	s->next = spares.lent;
	spares.lent = s;
	pthread_mutex_unlock(&spares.lock);
	return s->records;
}

// CUPTI calls this for an empty buffer. If it gets none, it drops records and counts them.
void gonvtx_gpu_lend(uint8_t **buffer, size_t *size, size_t *max_records) {
	*max_records = 0;
	int i = claim();
	if (i < 0) {
		*buffer = atomic_load(&spares.are_needed) ? lend_spare() : NULL;
		*size = *buffer ? SMALL_BYTES : 0;
		return;
	}
	atomic_store(&slots[i].lent_at, gonvtx_gpu_now());
	atomic_store(&slots[i].state, LENT);
	*buffer = memory + offset_of(i);
	*size = size_of(i);
}

// Moves a spare's records into the pool if the reader has caught up, and otherwise counts them as lost.
static void empty_spare(spare *s, size_t filled) {
	int i = claim();
	if (i < 0) {
		if (spares.loss.count == 0 || s->lent_at < spares.loss.from)
			spares.loss.from = s->lent_at;
		spares.loss.count += gonvtx_gpu_count_records(s->records, filled);
		return;
	}
	memcpy(memory + offset_of(i), s->records, filled);
	slots[i].filled = filled;
	atomic_store(&slots[i].lent_at, s->lent_at);
	atomic_store(&slots[i].state, FILLED);
}

static void take_back_spare(uint8_t *buffer, size_t filled) {
	pthread_mutex_lock(&spares.lock);
	spare **link = &spares.lent;
	while (*link && (*link)->records != buffer)
		link = &(*link)->next;
	// One that is not found was lent by an earlier user of CUPTI.
	spare *s = *link;
	if (s) {
		*link = s->next;
		empty_spare(s, filled < SMALL_BYTES ? filled : SMALL_BYTES);
	}
	pthread_mutex_unlock(&spares.lock);
	free(s);
}

// CUPTI calls this with a buffer that it has finished.
void gonvtx_gpu_take_back(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t filled) {
	(void)context, (void)stream, (void)size;
	for (int i = 0; i < BUFFER_COUNT; i++) {
		if (buffer != memory + offset_of(i))
			continue;
		slots[i].filled = filled < size_of(i) ? filled : size_of(i);
		int expected = LENT;
		atomic_compare_exchange_strong(&slots[i].state, &expected, FILLED);
		return;
	}
	take_back_spare(buffer, filled);
}

// Returns the records of spares that were lost since the last call.
gonvtx_gpu_loss gonvtx_gpu_take_loss(void) {
	pthread_mutex_lock(&spares.lock);
	gonvtx_gpu_loss loss = spares.loss;
	spares.loss.count = 0;
	pthread_mutex_unlock(&spares.lock);
	return loss;
}

// Returns when the oldest buffer was lent that is neither read nor known to be lost, or else the present time.
int64_t gonvtx_gpu_oldest_loan(void) {
	int64_t oldest = gonvtx_gpu_now();
	pthread_mutex_lock(&spares.lock); // so that no spare moves into the pool unseen
	for (int i = 0; i < BUFFER_COUNT; i++) {
		int state = atomic_load(&slots[i].state);
		int64_t lent_at = atomic_load(&slots[i].lent_at);
		if ((state == LENT || state == FILLED) && lent_at < oldest)
			oldest = lent_at;
	}
	for (spare *s = spares.lent; s; s = s->next)
		if (s->lent_at < oldest)
			oldest = s->lent_at;
	if (spares.loss.count > 0 && spares.loss.from < oldest)
		oldest = spares.loss.from;
	pthread_mutex_unlock(&spares.lock);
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
