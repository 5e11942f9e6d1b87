//go:build cgo && linux && (amd64 || arm64)

// State for each thread that calls the tool, and the gate that all calls pass.
// Saving a profile runs the tool's destructors, so first the gate closes and
// the calls under way drain.

#define _GNU_SOURCE
#include <linux/membarrier.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "shim.h"

// A lane says whether its thread is inside the tool. Lanes are reused and never freed.
typedef struct lane {
	_Alignas(64) atomic_int inside;
	atomic_int taken;
	struct lane *next;
} lane;
static _Atomic(lane *) lanes;
static atomic_int closed;

// With membarrier, the one who closes the gate pays for the fence, and not every call.
static int have_membarrier;

static __thread struct {
	lane *lane;
	gonvtx_place *places; // by domain index
	uint32_t place_count;
} self;

// Sightings that do not fit are dropped: those threads get their names from /proc or go without.
enum { MAX_SIGHTINGS = 4096 };
static pthread_mutex_t sightings_lock = PTHREAD_MUTEX_INITIALIZER;
static gonvtx_sighting sightings[MAX_SIGHTINGS];
static int sighting_count;

static void report_self(void) {
	gonvtx_sighting s = {.tid = syscall(SYS_gettid)};
	prctl(PR_GET_NAME, s.name);
	pthread_mutex_lock(&sightings_lock);
	if (sighting_count < MAX_SIGHTINGS)
		sightings[sighting_count++] = s;
	pthread_mutex_unlock(&sightings_lock);
}

int gonvtx_sightings(gonvtx_sighting *out, int max) {
	pthread_mutex_lock(&sightings_lock);
	int n = sighting_count < max ? sighting_count : max;
	memcpy(out, sightings, n * sizeof *out);
	sighting_count -= n;
	memmove(sightings, sightings + n, sighting_count * sizeof *out);
	pthread_mutex_unlock(&sightings_lock);
	return n;
}

static void thread_ends(void *unused) {
	(void)unused;
	report_self(); // the last chance to see a name that a C library gave it
	free(self.places);
	self.places = NULL;
	self.place_count = 0;
	atomic_store(&self.lane->taken, 0);
	self.lane = NULL;
}

static pthread_key_t key;
static int have_key;

void gonvtx_open_gate(void) {
	have_key = pthread_key_create(&key, thread_ends) == 0;
	have_membarrier = syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

static lane *take_lane(void) {
	lane *l;
	for (l = atomic_load(&lanes); l; l = l->next)
		if (!atomic_load(&l->taken) && !atomic_exchange(&l->taken, 1))
			return l;
	if ((l = aligned_alloc(_Alignof(lane), sizeof *l))) {
		*l = (lane){.taken = 1, .next = atomic_load(&lanes)};
		while (!atomic_compare_exchange_weak(&lanes, &l->next, l)) {
		}
	}
	return l;
}

static int thread_begins(void) {
	if (!(self.lane = take_lane()))
		return 0;
	if (have_key)
		pthread_setspecific(key, &self);
	report_self();
	return 1;
}

// If gonvtx_enter returns 1, the tool may be called until gonvtx_leave.
int gonvtx_enter(void) {
	if (!self.lane && !thread_begins())
		return 0;
	atomic_store_explicit(&self.lane->inside, 1, memory_order_relaxed);
	if (have_membarrier)
		atomic_signal_fence(memory_order_seq_cst);
	else
		atomic_thread_fence(memory_order_seq_cst);
	if (!atomic_load_explicit(&closed, memory_order_relaxed))
		return 1;
	gonvtx_leave();
	return 0;
}

void gonvtx_leave(void) { atomic_store_explicit(&self.lane->inside, 0, memory_order_release); }

// Returns 0 if a call is still inside the tool after five seconds.
int gonvtx_close_gate(void) {
	static const struct timespec millisecond = {0, 1000000};
	atomic_store(&closed, 1);
	if (have_membarrier && syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0)
		nanosleep(&millisecond, NULL); // a sandbox has closed since; stores drain long before this
	int waited_ms = 0;
	for (lane *l = atomic_load(&lanes); l; l = l->next) {
		while (atomic_load(&l->inside)) {
			if (++waited_ms > 5000)
				return 0;
			nanosleep(&millisecond, NULL);
		}
	}
	return 1;
}

// Returns this thread's state for a domain, or NULL.
gonvtx_place *gonvtx_place_of(uint32_t index, int create) {
	if (index >= self.place_count) {
		uint32_t count = 2 * index + 4;
		gonvtx_place *grown = create ? realloc(self.places, count * sizeof *grown) : NULL;
		if (!grown)
			return NULL;
		memset(grown + self.place_count, 0, (count - self.place_count) * sizeof *grown);
		self.places = grown;
		self.place_count = count;
	}
	return &self.places[index];
}
