//go:build cgo && linux && (amd64 || arm64)

// This file finds CUDA's driver in the process. It never loads the driver:
// that the program has done so is how gonvtx knows that it uses CUDA.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "shim.h"

typedef struct {
	const char *prefix;
	char *path;
	size_t room;
} search;

static int match_library(struct dl_phdr_info *library, size_t size, void *data) {
	(void)size;
	search *s = data;
	const char *slash = library->dlpi_name ? strrchr(library->dlpi_name, '/') : NULL;
	if (!slash || strncmp(slash + 1, s->prefix, strlen(s->prefix)) != 0)
		return 0;
	snprintf(s->path, s->room, "%s", library->dlpi_name);
	return 1;
}

// Reports whether a library is loaded whose file's name has that prefix, and gives its path.
int gonvtx_gpu_loaded(const char *prefix, char *path, size_t room) {
	search s = {prefix, path, room};
	return dl_iterate_phdr(match_library, &s);
}

// A program needs 100 ms or more to get from loading the driver to its first
// kernel. Looking this often leaves nearly all of that time for attaching.
enum { LOOK_PERIOD_NS = 5 * 1000 * 1000, SECOND_NS = 1000 * 1000 * 1000 };

static atomic_int interrupted;
static sem_t wakeup;
static pthread_once_t wakeup_once = PTHREAD_ONCE_INIT;

static void init_wakeup(void) { sem_init(&wakeup, 0, 0); }

// Returns 1 once the driver is loaded, or 0 if it is interrupted first. It
// waits in C so that Go's scheduler is not woken each time it looks.
int gonvtx_gpu_await_driver(void) {
	pthread_once(&wakeup_once, init_wakeup);
	while (!atomic_load(&interrupted)) {
		if (gonvtx_gpu_loaded("libcuda.so", NULL, 0))
			return 1;
		struct timespec until;
		clock_gettime(CLOCK_REALTIME, &until);
		until.tv_nsec += LOOK_PERIOD_NS;
		until.tv_sec += until.tv_nsec / SECOND_NS;
		until.tv_nsec %= SECOND_NS;
		sem_timedwait(&wakeup, &until);
	}
	return 0;
}

void gonvtx_gpu_interrupt(int on) {
	pthread_once(&wakeup_once, init_wakeup);
	atomic_store(&interrupted, on);
	if (on)
		sem_post(&wakeup);
}

static void *driver;

// Returns the newest CUDA that the loaded driver supports, as in 13000, or 0. It does not initialize CUDA.
int gonvtx_gpu_open_driver(const char *path) {
	if (!driver)
		driver = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
	int (*get_version)(int *) = driver ? dlsym(driver, "cuDriverGetVersion") : NULL;
	int version;
	return get_version && get_version(&version) == 0 ? version : 0;
}

// Writes the 16 bytes of a device's UUID. Each slice of a partitioned GPU has its own.
int gonvtx_gpu_uuid(int ordinal, unsigned char *uuid) {
	int (*get_device)(int *, int) = dlsym(driver, "cuDeviceGet");
	int (*get_uuid)(unsigned char *, int) = dlsym(driver, "cuDeviceGetUuid_v2");
	int device;
	return get_device && get_uuid && get_device(&device, ordinal) == 0 && get_uuid(uuid, device) == 0;
}

// Calls cuCtxGetCurrent, which changes nothing, and returns its status or -1.
int gonvtx_gpu_call_driver(void) {
	int (*get_context)(void **) = dlsym(driver, "cuCtxGetCurrent");
	void *context;
	return get_context ? get_context(&context) : -1;
}
