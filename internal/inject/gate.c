//go:build cgo && linux && (amd64 || arm64)

// State for each thread that calls the tool, and the gate that all calls pass.
// Saving a profile runs the tool's destructors, so first the gate closes and
// the calls under way drain.

#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "shim.h"

// Threads count themselves in and out on different cache lines.
enum { LANES = 128 };
static struct {
	_Alignas(64) atomic_int inside;
} lanes[LANES];
static atomic_uint next_lane;
static atomic_int closed;

static __thread struct {
	atomic_int *inside;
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
}

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t key;
static int have_key;

static void make_key(void) { have_key = pthread_key_create(&key, thread_ends) == 0; }

static void thread_begins(void) {
	self.inside = &lanes[atomic_fetch_add(&next_lane, 1) % LANES].inside;
	pthread_once(&key_once, make_key);
	if (have_key)
		pthread_setspecific(key, &self);
	report_self();
}

// If gonvtx_enter returns 1, the tool may be called until gonvtx_leave.
int gonvtx_enter(void) {
	if (!self.inside)
		thread_begins();
	atomic_fetch_add(self.inside, 1);
	if (!atomic_load(&closed))
		return 1;
	gonvtx_leave();
	return 0;
}

void gonvtx_leave(void) { atomic_fetch_sub_explicit(self.inside, 1, memory_order_release); }

// Returns 0 if a call is still inside the tool after five seconds.
int gonvtx_close_gate(void) {
	atomic_store(&closed, 1);
	int waited_ms = 0;
	for (int i = 0; i < LANES; i++) {
		while (atomic_load(&lanes[i].inside)) {
			if (++waited_ms > 5000)
				return 0;
			nanosleep(&(struct timespec){0, 1000000}, NULL);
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
