//go:build cgo && linux && amd64

// This file has the thread that looks at all others. It samples those that wait,
// by reading /proc, and gives those that run a timer. It is a thread of C's, so
// that it is on time however busy Go's scheduler is, and adds nothing to Go's trace.

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "shim.h"

enum {
	MS = 1000 * 1000,
	// A round comes this often on average, which gives about as many samples as ticks do.
	PERIOD_NS = 5 * MS,
	// With many busy threads it comes less often, so that the poller takes under 1% of one CPU.
	REST_PER_WORK = 100,
	// A wait that goes on is written this often, which is all that a program loses if it is killed.
	WAIT_PART_NS = 1000 * MS,
	// A new thread gets this much CPU time in which to block the signal.
	GRACE_NS = 1 * MS,
	// A thread that blocked the signal may only have been starting, so it is tried again after at most so much CPU time.
	RETRY_NS = 20 * MS,
	// This is longer than such a call as ppoll takes on its way in or out.
	RAN_ON_NS = 50 * 1000,
	// Values of a thread's timer.
	NO_TIMER = -1, NEVER_A_TIMER = -2,
};

typedef struct {
	int tid; // 0 if the slot is free
	int timer;
	int64_t cpu, retry_at; // on its CPU clock
	// When try_ticks last looked at it, on the same clock, it had waited that many times.
	int64_t looked_at;
	uint64_t waits;
	// It has not run since a wait in C was recorded, or since one in Go was passed over.
	enum { MAY_RUN, WAITS_IN_C, WAITS_IN_GO } state;
	int64_t written_to; // of a wait in C
} thread;

// Only the poller uses these, and gonvtx_native_settle, each with the lock.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static thread threads[GONVTX_NATIVE_THREADS];
static int slots_used, thread_count, own_tid;
static int64_t last_round;
static bool may_tick, has_syscall_files;

static atomic_int limits;
static pthread_t poller;
static sem_t stop_asked;

// This is how Linux numbers a thread's CPU clock.
static int cpu_clock_of(int tid) { return ~(unsigned)tid << 3 | 6; }

// Returns -1 if the thread has ended.
static int64_t cpu_time(int clock) {
	struct timespec t;
	return clock_gettime(clock, &t) == 0 ? t.tv_sec * 1000000000LL + t.tv_nsec : -1;
}

// Returns the text of one of a thread's files, which is good until the next call. It is empty after an error.
static char *read_file(int tid, const char *name) {
	static char text[4096];
	snprintf(text, sizeof text, "/proc/self/task/%d/%s", tid, name);
	int file = open(text, O_RDONLY | O_CLOEXEC);
	ssize_t length = file < 0 ? 0 : read(file, text, sizeof text - 1);
	if (file >= 0)
		close(file);
	text[length > 0 ? length : 0] = '\0';
	return text;
}

static void write_record(gonvtx_native_record head) {
	gonvtx_native_record *r = gonvtx_native_begin(&head, 0);
	if (r)
		gonvtx_native_commit(r);
}

static void write_wait_so_far(thread *t, uint32_t kind) {
	write_record((gonvtx_native_record){
		.kind = kind, .tid = t->tid, .start = t->written_to, .end = last_round, .weight = last_round - t->written_to,
	});
	t->written_to = last_round;
}

static void end_wait(thread *t) {
	if (t->state == WAITS_IN_C)
		write_wait_so_far(t, GONVTX_NATIVE_WAITED);
	t->state = MAY_RUN;
}

static void stop_ticks(thread *t, int instead) {
	if (t->timer >= 0)
		gonvtx_native_stop_ticks(t->timer);
	t->timer = instead;
}

static void forget(thread *t) {
	end_wait(t);
	stop_ticks(t, NO_TIMER);
	t->tid = 0;
	thread_count--;
}

static void meet(int tid) {
	thread *free_slot = slots_used < GONVTX_NATIVE_THREADS ? &threads[slots_used] : NULL;
	for (thread *t = threads + slots_used; t-- > threads;) {
		if (t->tid == tid)
			return;
		if (t->tid == 0)
			free_slot = t;
	}
	if (!free_slot) {
		atomic_fetch_or(&limits, GONVTX_NATIVE_TOO_MANY_THREADS);
		return;
	}
	if (free_slot == &threads[slots_used])
		slots_used++;
	*free_slot = (thread){.tid = tid, .timer = NO_TIMER, .retry_at = GRACE_NS};
	thread_count++;
}

// Listing the threads costs more than the rest of a round, so their number is checked first.
static void meet_new_threads(void) {
	enum { OTHER_LINKS = 3 }; // a folder's own two, and the poller
	struct stat status;
	if (stat("/proc/self/task", &status) != 0 || (int)status.st_nlink - OTHER_LINKS == thread_count)
		return;
	int folder = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder < 0)
		return;
	// opendir would call malloc, which gives a thread an arena of its own.
	typedef struct {
		uint64_t inode, offset;
		uint16_t size;
		uint8_t type;
		char name[];
	} entry;
	static uint64_t entries[1024];
	for (long size; (size = syscall(SYS_getdents64, (long)folder, entries, sizeof entries)) > 0;) {
		for (char *at = (char *)entries; at < (char *)entries + size; at += ((entry *)at)->size) {
			int tid = atoi(((entry *)at)->name);
			if (tid > 0 && tid != own_tid)
				meet(tid);
		}
	}
	close(folder);
}

// Reports whether a system call was given a mask of signals, to use in place of the thread's own.
static bool has_other_mask(int64_t call, const uint64_t *arguments) {
	enum { IO_PGETEVENTS = 333, IO_URING_ENTER = 426, EPOLL_PWAIT2 = 441 }; // which older headers lack
	switch (call) {
	case SYS_ppoll:
		return arguments[3] != 0;
	case SYS_epoll_pwait: case EPOLL_PWAIT2: case IO_URING_ENTER:
		return arguments[4] != 0;
	case SYS_pselect6: case IO_PGETEVENTS:
		return arguments[5] != 0;
	}
	return call == SYS_rt_sigsuspend || call == SYS_rt_sigtimedwait;
}

// Returns the value after a label in the text of a status file, or all ones if there is none.
static uint64_t status_value(const char *status, const char *label, int base) {
	const char *found = strstr(status, label);
	return found ? strtoull(found + strlen(label), NULL, base) : UINT64_MAX;
}

// A thread that blocks the signal gets no timer. A tick would stay pending, and cut
// short a later call such as ppoll, which lets signals in while it waits.
//
// The status shows that call's mask until the thread is running again. So it is believed
// only of a thread that waits in another call, or has run on without a wait since the last look.
static void try_ticks(thread *t, bool is_waiting) {
	enum { MOST_LOOKS = 8 }; // which take longer than RAN_ON_NS
	int clock = cpu_clock_of(t->tid);
	for (int look = 0; look < MOST_LOOKS; look++) {
		int64_t before = cpu_time(clock);
		const char *status = read_file(t->tid, "status");
		int64_t after = cpu_time(clock);
		if (gonvtx_native_signal_is_in(status_value(status, "\nSigBlk:", 16))) {
			t->retry_at = after + (after < RETRY_NS ? after : RETRY_NS);
			t->looked_at = 0;
			return;
		}
		uint64_t waits = status_value(status, "\nvoluntary_ctxt_switches:", 10);
		if (t->looked_at == 0 || waits != t->waits) {
			t->waits = waits;
			t->looked_at = after;
		}
		if (before - t->looked_at >= RAN_ON_NS || (is_waiting && after == t->cpu)) {
			int timer = gonvtx_native_start_ticks(t->tid, clock, t - threads);
			t->timer = timer < 0 ? NEVER_A_TIMER : timer;
			return;
		}
		if (after == before)
			return;
	}
}

enum { ARGUMENTS = 6 };

// Fills in a record's kind and, for a wait, its place and its call's arguments. It returns false if the thread has ended.
static bool look_at(thread *t, gonvtx_native_record *r, uint64_t arguments[ARGUMENTS]) {
	r->kind = GONVTX_NATIVE_WAITS;
	r->call = GONVTX_NATIVE_UNKNOWN_CALL;
	if (!has_syscall_files) {
		const char *name_end = strrchr(read_file(t->tid, "stat"), ')');
		if (name_end && strncmp(name_end, ") R", 3) == 0)
			r->kind = GONVTX_NATIVE_RUNS;
		return name_end != NULL;
	}
	// This is "running", or else the call's number, its six arguments if it is one, sp and pc.
	char *text = read_file(t->tid, "syscall");
	if (*text == 'r') {
		r->kind = GONVTX_NATIVE_RUNS;
		return true;
	}
	r->call = strtoll(text, &text, 10);
	for (int i = 0; i < ARGUMENTS && r->call >= 0; i++)
		arguments[i] = strtoull(text, &text, 16);
	r->sp = strtoull(text, &text, 16);
	r->pc = strtoull(text, &text, 16);
	return r->pc != 0;
}

static void record_wait(thread *t, const gonvtx_native_record *head) {
	if (gonvtx_native_is_go(head->pc)) {
		t->state = WAITS_IN_GO;
		return;
	}
	gonvtx_native_record *r = gonvtx_native_begin(head, 0);
	if (!r)
		return;
	r->may_have_woken = cpu_time(cpu_clock_of(t->tid)) != t->cpu;
	gonvtx_native_commit(r);
	t->state = WAITS_IN_C;
	t->written_to = head->start;
}

static void poll_thread(thread *t, int64_t now) {
	int64_t cpu = cpu_time(cpu_clock_of(t->tid));
	if (cpu < t->cpu) { // it has ended, and another may have its id
		forget(t);
		return;
	}
	// A thread whose clock stands still is where it was. A sandbox's clocks are too coarse to tell.
	if (cpu == t->cpu && t->state != MAY_RUN && has_syscall_files) {
		if (t->state == WAITS_IN_C && last_round - t->written_to >= WAIT_PART_NS)
			write_wait_so_far(t, GONVTX_NATIVE_STILL_WAITS);
		return;
	}
	end_wait(t);
	// A thread without ticks has run for that long, and nothing says where.
	int64_t ran = cpu - t->cpu < now - last_round ? cpu - t->cpu : now - last_round;
	if (t->timer < 0 && ran > 0 && has_syscall_files)
		write_record((gonvtx_native_record){.kind = GONVTX_NATIVE_RUNS, .tid = t->tid, .start = last_round, .end = now, .weight = ran});
	t->cpu = cpu;
	gonvtx_native_record head = {.tid = t->tid, .start = now, .end = now, .weight = now - last_round};
	uint64_t arguments[ARGUMENTS] = {0};
	if (!look_at(t, &head, arguments))
		return;
	if (head.kind == GONVTX_NATIVE_WAITS)
		record_wait(t, &head);
	else if (!has_syscall_files)
		write_record(head);

	if (has_other_mask(head.call, arguments) || (t->timer >= 0 && gonvtx_native_ticks_came_late(t - threads)))
		stop_ticks(t, NEVER_A_TIMER);
	if (may_tick && has_syscall_files && t->timer == NO_TIMER && cpu >= t->retry_at)
		try_ticks(t, head.kind == GONVTX_NATIVE_WAITS);
}

static void poll_all(void) {
	// Whoever has taken the signal since must not get the ticks.
	if (may_tick && !gonvtx_native_has_signal()) {
		may_tick = false;
		atomic_fetch_or(&limits, GONVTX_NATIVE_SIGNAL_TAKEN);
		for (thread *t = threads; t < threads + slots_used; t++)
			if (t->tid)
				stop_ticks(t, NEVER_A_TIMER);
	}
	meet_new_threads();
	int64_t now = gonvtx_native_now();
	for (thread *t = threads; t < threads + slots_used; t++)
		if (t->tid)
			poll_thread(t, now);
	last_round = now;
}

// Returns true if the poller is to stop.
static bool rest(int64_t ns) {
	struct timespec until;
	clock_gettime(CLOCK_REALTIME, &until);
	ns += until.tv_nsec;
	until.tv_sec += ns / (1000 * MS);
	until.tv_nsec = ns % (1000 * MS);
	return sem_timedwait(&stop_asked, &until) == 0;
}

static void *run_poller(void *unused) {
	prctl(PR_SET_NAME, "gonvtx sampler");
	own_tid = syscall(SYS_gettid);
	has_syscall_files = *read_file(own_tid, "syscall") != '\0';
	if (!has_syscall_files)
		atomic_fetch_or(&limits, GONVTX_NATIVE_NO_SYSCALL_FILE);
	unsigned seed = last_round;
	// The cost is a running mean, so that when a round comes does not depend on what the last one saw.
	for (int64_t period = PERIOD_NS, cost = 0, cpu = cpu_time(CLOCK_THREAD_CPUTIME_ID);;) {
		// A fixed period could fall into step with the program's.
		if (rest(period / 2 + period * (rand_r(&seed) % 1024) / 1024))
			return unused;
		pthread_mutex_lock(&lock);
		poll_all();
		pthread_mutex_unlock(&lock);
		int64_t before = cpu;
		cpu = cpu_time(CLOCK_THREAD_CPUTIME_ID);
		cost += (cpu - before - cost) / 16;
		period = cost * REST_PER_WORK > PERIOD_NS ? cost * REST_PER_WORK : PERIOD_NS;
	}
}

bool gonvtx_native_start(bool kernel_ticks_safely) {
	may_tick = kernel_ticks_safely && gonvtx_native_take_signal();
	atomic_store(&limits, kernel_ticks_safely && !may_tick ? GONVTX_NATIVE_SIGNAL_TAKEN : 0);
	last_round = gonvtx_native_now();
	sem_init(&stop_asked, 0, 0);
	// The poller inherits the mask, and so gets none of the program's signals.
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int status = pthread_create(&poller, NULL, run_poller, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return status == 0;
}

// Writes the waits that go on, as far as they have been seen.
void gonvtx_native_settle(void) {
	pthread_mutex_lock(&lock);
	for (thread *t = threads; t < threads + slots_used; t++)
		if (t->tid && t->state == WAITS_IN_C)
			write_wait_so_far(t, GONVTX_NATIVE_STILL_WAITS);
	pthread_mutex_unlock(&lock);
}

void gonvtx_native_stop(void) {
	sem_post(&stop_asked);
	pthread_join(poller, NULL);
	for (thread *t = threads; t < threads + slots_used; t++)
		if (t->tid)
			forget(t);
	slots_used = 0;
}

int gonvtx_native_limits(void) { return atomic_load(&limits); }
