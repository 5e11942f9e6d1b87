//go:build cgo && linux && amd64

// This file keeps the records between those who make them and the goroutine that
// reads them. A signal handler makes most, so adding one takes no lock.

#define _GNU_SOURCE
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "shim.h"

enum {
	// STACK_BYTES holds all but the outermost frames of a compiler or a parser, and takes about 10 µs to copy.
	STACK_BYTES = 64 << 10,
	// A half holds that much for 16 busy threads from one reading to the next. Only what is written takes memory.
	HALF_BYTES = 16 << 20,
	// Past this, records get no copy of the stack, so that none is lost.
	FULL_BYTES = HALF_BYTES - (2 << 20),
};

// Records go into one half while the other is being read.
static struct {
	_Atomic size_t used;
	atomic_int writers;
} halves[2];
static atomic_int current;
// The memory is never unmapped, so that a late signal cannot crash the program.
static uint8_t *memory;
static atomic_bool is_open;
static uintptr_t go_start, go_end;

// This is the clock of Go's runtime.
int64_t gonvtx_native_now(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

// Takes the addresses between which Go's own code lies.
bool gonvtx_native_open_records(uintptr_t start, uintptr_t end) {
	if (!memory) {
		int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
		void *mapped = mmap(NULL, 2 * HALF_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0);
		if (mapped == MAP_FAILED)
			return false;
		madvise(mapped, 2 * HALF_BYTES, MADV_NOHUGEPAGE);
		memory = mapped;
		go_start = start;
		go_end = end;
	}
	// The loader binds a function at its first call, which must not be the signal handler's.
	gonvtx_native_now();
	atomic_store(&is_open, true);
	return true;
}

static bool is_empty(int half) { return atomic_load(&halves[half].writers) == 0 && atomic_load(&halves[half].used) == 0; }

void gonvtx_native_close_records(void) {
	atomic_store(&is_open, false);
	gonvtx_native_take();
	gonvtx_native_take();
	// A late writer leaves records for the next capture, whose reader could not step over one that was zeroed.
	for (int half = 0; half < 2; half++)
		if (is_empty(half))
			madvise(memory + half * HALF_BYTES, HALF_BYTES, MADV_DONTNEED);
}

bool gonvtx_native_is_go(uintptr_t pc) { return pc >= go_start && pc < go_end; }

// The kernel does the copying, so an address that is not mapped ends the copy and harms nothing.
static size_t copy_memory(void *to, uintptr_t from, size_t size) {
	struct {
		uintptr_t address;
		size_t size;
	} local = {(uintptr_t)to, size}, remote = {from, size};
	long copied = syscall(SYS_process_vm_readv, syscall(SYS_gettid), &local, 1L, &remote, 1L, 0L);
	return copied > 0 ? copied : 0;
}

static size_t bytes_to_copy(uintptr_t sp, uintptr_t stack_top) {
	if (sp == 0)
		return 0;
	return stack_top > sp && stack_top - sp < STACK_BYTES ? (stack_top - sp) & ~(size_t)7 : STACK_BYTES;
}

// Adds a record with a copy of its stack, which ends at stack_top if that is close
// above it. Unless this returns NULL, the caller must commit the record, and may change it first.
gonvtx_native_record *gonvtx_native_begin(const gonvtx_native_record *head, uintptr_t stack_top) {
	int half = atomic_load(&current);
	atomic_fetch_add(&halves[half].writers, 1);
	if (half != atomic_load(&current) || !atomic_load(&is_open)) {
		atomic_fetch_sub(&halves[half].writers, 1);
		return NULL;
	}
	size_t at = atomic_load(&halves[half].used), stack_size;
	do {
		if (at + sizeof *head > HALF_BYTES) {
			atomic_fetch_sub(&halves[half].writers, 1);
			return NULL;
		}
		stack_size = at < FULL_BYTES ? bytes_to_copy(head->sp, stack_top) : 0;
	} while (!atomic_compare_exchange_weak(&halves[half].used, &at, at + sizeof *head + stack_size));

	gonvtx_native_record *r = (gonvtx_native_record *)(memory + half * HALF_BYTES + at);
	*r = *head;
	r->size = sizeof *r + stack_size;
	r->stack_size = stack_size ? copy_memory(r + 1, r->sp, stack_size) : 0;
	// The room that the copy did not need is given back, if no record has come after it.
	size_t end = at + r->size, needed = sizeof *r + ((r->stack_size + 7) & ~7u);
	if (atomic_compare_exchange_strong(&halves[half].used, &end, at + needed))
		r->size = needed;
	return r;
}

void gonvtx_native_commit(gonvtx_native_record *r) {
	atomic_fetch_sub(&halves[((uint8_t *)r - memory) / HALF_BYTES].writers, 1);
}

// A writer takes microseconds, unless it has lost its CPU.
enum { WRITER_PATIENCE_US = 20 * 1000, WRITER_STEP_US = 100 };

// Returns records that have not been taken yet, which are good until the next call.
// If a writer is late, its half is left for the next call.
gonvtx_native_records gonvtx_native_take(void) {
	int half = !atomic_load(&current);
	if (is_empty(half))
		half = atomic_exchange(&current, half);
	for (int waited = 0; atomic_load(&halves[half].writers) > 0; waited += WRITER_STEP_US) {
		if (waited >= WRITER_PATIENCE_US)
			return (gonvtx_native_records){NULL, 0};
		usleep(WRITER_STEP_US);
	}
	return (gonvtx_native_records){memory + half * HALF_BYTES, atomic_exchange(&halves[half].used, 0)};
}
