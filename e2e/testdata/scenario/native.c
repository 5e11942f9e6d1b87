#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "native.h"

void name_this_thread(const char *name) { pthread_setname_np(pthread_self(), name); }

void nothing(void) {}

static int this_thread(void) { return syscall(SYS_gettid); }

static void *idle(void *tid) {
	atomic_store((atomic_int *)tid, this_thread());
	for (;;)
		pause();
}

int start_c_thread(void) {
	static atomic_int tid;
	pthread_t thread;
	pthread_create(&thread, NULL, idle, &tid);
	while (!atomic_load(&tid))
		usleep(100);
	return tid;
}

static void say(void) {
	static const char text[] = "fact c_exit_handler 1\n";
	if (write(1, text, sizeof text - 1) < 0)
		abort();
}

void say_at_exit(void) { atexit(say); }

int call_library(const char *path, const char *function) {
	int (*f)(void) = dlsym(dlopen(path, RTLD_NOW), function);
	return f();
}
