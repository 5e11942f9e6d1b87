//go:build cgo && linux && amd64

// This file samples threads that run. Each has a timer on its own CPU clock,
// which sends it a signal. Linux checks such a timer as the thread returns to
// its own code, so the signal never finds it in a system call.

#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "shim.h"

// This real-time signal is far from both ends of their range, where libraries take theirs. One that is
// ignored by default will not do: Go needs every SIGURG, and readline and curses handle SIGWINCH without
// SA_ONSTACK, so that a tick would write over a goroutine's stack. An exec discards a timer's pending signal.
enum { TICK_SIGNAL = 53 };

// This is just over the period of common kernels' clock ticks, at which timers are checked.
enum { TICK_NS = 4016 * 1000 };

// A timer's value is the address of its thread's flag, which also tells its signals from others.
static atomic_bool came_late[GONVTX_NATIVE_THREADS];
static void (*_Atomic go_handler)(int, siginfo_t *, void *);

bool gonvtx_native_signal_is_in(uint64_t mask) { return mask >> (TICK_SIGNAL - 1) & 1; }

// The handler may have interrupted malloc or the loader, so it calls neither, and unwinds nothing.
// On a thread with no signal stack, it needs room for one signal frame, which is about 4 KiB.
static void on_signal(int signal, siginfo_t *info, void *context) {
	uintptr_t slot = (uintptr_t)info->si_value.sival_ptr - (uintptr_t)came_late;
	if (info->si_code != SI_TIMER || slot >= GONVTX_NATIVE_THREADS) {
		go_handler(signal, info, context);
		return;
	}
	const ucontext_t *interrupted = context;
	const greg_t *registers = interrupted->uc_mcontext.gregs;
	// The thread had blocked the signal, and let it in for a call such as ppoll.
	if (gonvtx_native_signal_is_in(*(const uint64_t *)&interrupted->uc_sigmask))
		atomic_store(&came_late[slot], true);
	if (gonvtx_native_is_go(registers[REG_RIP]))
		return;

	int saved_errno = errno;
	gonvtx_native_record head = {
		.kind = GONVTX_NATIVE_RUNS, .tid = syscall(SYS_gettid), .start = gonvtx_native_now(),
		.weight = (1 + (int64_t)info->si_overrun) * TICK_NS,
		.pc = registers[REG_RIP], .sp = registers[REG_RSP], .fp = registers[REG_RBP],
	};
	head.end = head.start;
	// A thread's own data lies just above its stack, and begins with its address.
	uintptr_t stack_top;
	__asm__("mov %%fs:0, %0" : "=r"(stack_top));
	gonvtx_native_record *r = gonvtx_native_begin(&head, stack_top);
	if (r)
		gonvtx_native_commit(r);
	errno = saved_errno;
}

// C code that saves a handler with signal() puts it back without these flags.
// A tick would then write its frame over a goroutine's stack.
static bool has_go_flags(const struct sigaction *action) {
	return action->sa_flags & SA_ONSTACK && action->sa_flags & SA_SIGINFO;
}

bool gonvtx_native_has_signal(void) {
	struct sigaction action;
	return sigaction(TICK_SIGNAL, NULL, &action) == 0 && action.sa_sigaction == on_signal && has_go_flags(&action);
}

// Puts the handler in front of Go's, and of no other. It stays there, and passes
// on every signal but a tick, because a tick can arrive after its timer is gone.
bool gonvtx_native_take_signal(void) {
	// Go's threads all keep the mask that the program was started with.
	sigset_t blocked;
	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	struct sigaction action;
	if (sigismember(&blocked, TICK_SIGNAL) || sigaction(TICK_SIGNAL, NULL, &action) != 0)
		return false;
	if (gonvtx_native_is_go((uintptr_t)action.sa_sigaction) && has_go_flags(&action)) {
		// The loader binds a function at its first call, which must not be the handler's.
		errno = syscall(SYS_gettid) < 0;
		// Go's flags are kept: its own stack for signals, and all of them blocked meanwhile.
		go_handler = action.sa_sigaction;
		action.sa_sigaction = on_signal;
		sigaction(TICK_SIGNAL, &action, NULL);
	}
	return gonvtx_native_has_signal();
}

// Returns a timer, or -1. These are the kernel's own calls, since older C libraries need librt for theirs.
int gonvtx_native_start_ticks(int tid, int clock, int slot) {
	struct {
		void *value;
		int signal, how, tid, unused[11];
	} event = {&came_late[slot], TICK_SIGNAL, SIGEV_THREAD_ID, tid, {0}};
	int timer;
	atomic_store(&came_late[slot], false);
	if (syscall(SYS_timer_create, (long)clock, &event, &timer) != 0)
		return -1;
	struct itimerspec period = {{0, TICK_NS}, {0, TICK_NS}};
	syscall(SYS_timer_settime, (long)timer, 0L, &period, NULL);
	return timer;
}

void gonvtx_native_stop_ticks(int timer) { syscall(SYS_timer_delete, (long)timer); }

bool gonvtx_native_ticks_came_late(int slot) { return atomic_load(&came_late[slot]); }
