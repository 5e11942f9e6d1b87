// What the C files of this package share with each other and with its Go files.

#ifndef GONVTX_NATIVE_SHIM_H
#define GONVTX_NATIVE_SHIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

// records.c

enum {
	// A thread ran at start or, if the record has no pc, at some time up to end.
	GONVTX_NATIVE_RUNS = 1,
	// A thread waited at start, and had run since it was last looked at.
	GONVTX_NATIVE_WAITS,
	// The thread's last wait went on from start to end.
	GONVTX_NATIVE_STILL_WAITS,
	// The same, and then it was over.
	GONVTX_NATIVE_WAITED,
};

// Values of a record's call, beside the numbers of system calls. The first is Linux's own.
enum { GONVTX_NATIVE_NO_CALL = -1, GONVTX_NATIVE_UNKNOWN_CALL = -2 };

// A record is followed by the copy of its thread's stack, from sp upwards.
typedef struct {
	uint32_t kind, tid;
	uint32_t size;       // up to the next record
	uint32_t stack_size; // of the copy
	int64_t start, end;
	int64_t weight; // the nanoseconds that it stands for
	int64_t call;
	uint64_t pc, sp, fp; // each is 0 if it is not known
	bool may_have_woken; // before the copy was made
} gonvtx_native_record;

typedef struct {
	uint8_t *start;
	size_t size;
} gonvtx_native_records;

int64_t gonvtx_native_now(void);
bool gonvtx_native_open_records(uintptr_t go_start, uintptr_t go_end);
void gonvtx_native_close_records(void);
bool gonvtx_native_is_go(uintptr_t pc);
gonvtx_native_record *gonvtx_native_begin(const gonvtx_native_record *head, uintptr_t stack_top);
void gonvtx_native_commit(gonvtx_native_record *);
gonvtx_native_records gonvtx_native_take(void);

// ticks.c

// No more threads than this are watched. Each timer counts against the user's limit of pending signals.
enum { GONVTX_NATIVE_THREADS = 2048 };

bool gonvtx_native_take_signal(void);
bool gonvtx_native_has_signal(void);
bool gonvtx_native_signal_is_in(uint64_t mask);
int gonvtx_native_start_ticks(int tid, int clock, int slot);
void gonvtx_native_stop_ticks(int timer);
bool gonvtx_native_ticks_came_late(int slot);

// poller.c

// These are the reasons why less may have been recorded.
enum { GONVTX_NATIVE_SIGNAL_TAKEN = 1, GONVTX_NATIVE_NO_SYSCALL_FILE = 2, GONVTX_NATIVE_TOO_MANY_THREADS = 4 };

bool gonvtx_native_start(bool may_tick);
void gonvtx_native_settle(void);
void gonvtx_native_stop(void);
int gonvtx_native_limits(void);

#pragma GCC visibility pop

#endif
