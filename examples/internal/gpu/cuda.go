//go:build cgo && linux

package gpu

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

// The kernel spins on the GPU's clock for the given number of nanoseconds.
static const char ptx[] =
	".version 6.0\n.target sm_50\n.address_size 64\n"
	".visible .entry spin(.param .u64 length) {\n"
	"  .reg .u64 %end, %now; .reg .pred %more;\n"
	"  ld.param.u64 %end, [length];\n"
	"  mov.u64 %now, %globaltimer;\n"
	"  add.u64 %end, %end, %now;\n"
	"again:\n"
	"  mov.u64 %now, %globaltimer;\n"
	"  setp.lt.u64 %more, %now, %end;\n"
	"  @%more bra again;\n"
	"  ret;\n"
	"}\n";

enum { NO_DRIVER = -1, STREAMS = 8 };
static void *driver, *context, *kernel, *streams[STREAMS];
static char name[256];
static int (*set_context)(void *);
static int (*sync_context)(void);
static int (*launch_kernel)(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **, void **);

#define TRY(function, parameters, ...)                            \
	do {                                                          \
		int (*f) parameters = dlsym(driver, function);            \
		int status = f ? f(__VA_ARGS__) : NO_DRIVER;              \
		if (status)                                               \
			return status;                                        \
	} while (0)

static int gpu_open(void) {
	if (!(driver = dlopen("libcuda.so.1", RTLD_NOW)))
		return NO_DRIVER;
	int device;
	void *module;
	TRY("cuInit", (unsigned), 0);
	TRY("cuDeviceGet", (int *, int), &device, 0);
	TRY("cuDeviceGetName", (char *, int, int), name, sizeof name, device);
	TRY("cuDevicePrimaryCtxRetain", (void **, int), &context, device);
	TRY("cuCtxSetCurrent", (void *), context);
	TRY("cuModuleLoadData", (void **, const void *), &module, ptx);
	TRY("cuModuleGetFunction", (void **, void *, const char *), &kernel, module, "spin");
	for (int i = 0; i < STREAMS; i++)
		TRY("cuStreamCreate", (void **, unsigned), &streams[i], 1);
	set_context = dlsym(driver, "cuCtxSetCurrent");
	sync_context = dlsym(driver, "cuCtxSynchronize");
	launch_kernel = dlsym(driver, "cuLaunchKernel");
	return set_context && sync_context && launch_kernel ? 0 : NO_DRIVER;
}

static const char *gpu_name(void) { return name; }

// A context is current on one thread, and goroutines move between threads.
static int bind_thread(void) {
	static __thread int bound;
	int status = bound ? 0 : set_context(context);
	bound = status == 0;
	return status;
}

static int gpu_launch(int stream, uint64_t length) {
	void *arguments[] = {&length};
	int status = bind_thread();
	return status ? status : launch_kernel(kernel, 1, 1, 1, 1, 1, 1, 0, streams[stream], arguments, 0);
}

static int gpu_synchronize(void) {
	int status = bind_thread();
	return status ? status : sync_context();
}

static int64_t now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000LL + t.tv_nsec;
}

// It spins, as the driver does when it waits for a kernel.
static void cpu_wait(int64_t length) {
	for (int64_t end = now() + length; now() < end;) {
	}
}

static int gpu_alloc(uint64_t *address, size_t bytes) {
	int status = bind_thread();
	if (!status)
		TRY("cuMemAlloc_v2", (uint64_t *, size_t), address, bytes);
	return status;
}

static int gpu_free(uint64_t address) {
	int status = bind_thread();
	if (!status)
		TRY("cuMemFree_v2", (uint64_t), address);
	return status;
}

static void host_function(void *length) { cpu_wait((intptr_t)length); }

static int gpu_queue_host_work(int stream, intptr_t length) {
	int status = bind_thread();
	if (!status)
		TRY("cuLaunchHostFunc", (void *, void (*)(void *), void *), streams[stream], host_function, (void *)length);
	return status;
}
*/
import "C"

import (
	"errors"
	"fmt"
	"time"
)

const waitsIn = "in C"

func open() (name string, err error) {
	if err := check(C.gpu_open()); err != nil {
		return "", err
	}
	return C.GoString(C.gpu_name()), nil
}

func launch(stream int, length time.Duration) error {
	return check(C.gpu_launch(C.int(stream), C.uint64_t(length)))
}

func synchronize() error { return check(C.gpu_synchronize()) }

func alloc(bytes int) (uint64, error) {
	var address C.uint64_t
	err := check(C.gpu_alloc(&address, C.size_t(bytes)))
	return uint64(address), err
}

func free(address uint64) error { return check(C.gpu_free(C.uint64_t(address))) }

func queueHostWork(stream int, length time.Duration) error {
	return check(C.gpu_queue_host_work(C.int(stream), C.intptr_t(length)))
}

func wait(length time.Duration) { C.cpu_wait(C.int64_t(length)) }

func check(status C.int) error {
	switch status {
	case 0:
		return nil
	case C.NO_DRIVER:
		return errors.New("cannot load libcuda.so.1")
	}
	return fmt.Errorf("CUDA error %d", status)
}

func marshal() { C.free(C.malloc(64)) }
