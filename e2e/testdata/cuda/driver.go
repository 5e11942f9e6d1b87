package main

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// The kernel is "void demo::spin<1>(unsigned long)". It spins for that many nanoseconds.
#define KERNEL "_ZN4demo4spinILi1EEEvm"
static const char ptx[] =
	".version 6.0\n.target sm_50\n.address_size 64\n"
	".visible .entry " KERNEL "(.param .u64 length) { .reg .u64 %end, %now; .reg .pred %more;\n"
	"ld.param.u64 %end, [length]; mov.u64 %now, %globaltimer; add.u64 %end, %end, %now;\n"
	"again: mov.u64 %now, %globaltimer; setp.lt.u64 %more, %now, %end; @%more bra again; ret; }\n";

static void *driver, *context, *kernel, *event, *graph;
static uint64_t memory;

#define CALL(name, parameters, ...)                    \
	do {                                               \
		static int (*f) parameters;                    \
		if (!f)                                        \
			f = dlsym(driver, name);                   \
		int status = f ? f(__VA_ARGS__) : -1;          \
		if (status) {                                  \
			fprintf(stderr, name ": %d\n", status);    \
			_exit(1);                                  \
		}                                              \
	} while (0)

// A context is current on one thread, and goroutines move between threads.
static void bind(void) {
	static __thread int bound;
	if (!bound++)
		CALL("cuCtxSetCurrent", (void *), context);
}

static int load_driver(void) { return (driver = dlopen("libcuda.so.1", RTLD_NOW)) != NULL; }

static void start(void) {
	void *module;
	CALL("cuInit", (unsigned), 0);
	CALL("cuDevicePrimaryCtxRetain", (void **, int), &context, 0);
	bind();
	CALL("cuModuleLoadData", (void **, const void *), &module, ptx);
	CALL("cuModuleGetFunction", (void **, void *, const char *), &kernel, module, KERNEL);
	CALL("cuEventCreate", (void **, unsigned), &event, 0);
	CALL("cuMemAlloc_v2", (uint64_t *, size_t), &memory, 1 << 20);
}

static uintptr_t new_stream(void) {
	uintptr_t stream;
	bind();
	CALL("cuStreamCreate", (uintptr_t *, unsigned), &stream, 1);
	return stream;
}

static void launch(uintptr_t stream, int64_t length) {
	void *arguments[] = {&length};
	bind();
	CALL("cuLaunchKernel", (void *, int, int, int, int, int, int, int, uintptr_t, void **, void **),
		kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL);
}

static void synchronize(uintptr_t stream) {
	bind();
	CALL("cuStreamSynchronize", (uintptr_t), stream);
}

static void upload(uintptr_t stream, void *from, size_t bytes) {
	bind();
	CALL("cuMemcpyHtoDAsync_v2", (uint64_t, void *, size_t, uintptr_t), memory, from, bytes, stream);
}

static void clear(uintptr_t stream, size_t bytes) {
	bind();
	CALL("cuMemsetD8Async", (uint64_t, unsigned char, size_t, uintptr_t), memory, 0, bytes, stream);
}

static void follow(uintptr_t stream, uintptr_t leader) {
	bind();
	CALL("cuEventRecord", (void *, uintptr_t), event, leader);
	CALL("cuStreamWaitEvent", (uintptr_t, void *, unsigned), stream, event, 0);
}

static void make_graph(uintptr_t stream, int64_t length) {
	void *captured;
	bind();
	CALL("cuStreamBeginCapture_v2", (uintptr_t, int), stream, 1);
	launch(stream, length / 2);
	launch(stream, length / 2);
	CALL("cuStreamEndCapture", (uintptr_t, void **), stream, &captured);
	CALL("cuGraphInstantiateWithFlags", (void **, void *, uint64_t), &graph, captured, 0);
}

static void launch_graph(uintptr_t stream) {
	bind();
	CALL("cuGraphLaunch", (void *, uintptr_t), graph, stream);
}

static size_t free_bytes(void) {
	size_t available, total;
	bind();
	CALL("cuMemGetInfo_v2", (size_t *, size_t *), &available, &total);
	return available;
}

static int launch_in_child(uintptr_t stream, int count) {
	pid_t child = fork();
	if (child == 0) {
		for (int i = 0; i < count; i++)
			launch(stream, 1);
		_exit(0);
	}
	int status = -1;
	waitpid(child, &status, 0);
	return status;
}
*/
import "C"

import (
	"log"
	"time"
	"unsafe"
)

func loadDriver() {
	if C.load_driver() == 0 {
		log.Fatal("cannot load libcuda.so.1")
	}
}

func exitInC(status int) { C.exit(C.int(status)) }

func startCUDA() { C.start() }

func freeDeviceBytes() int64 { return int64(C.free_bytes()) }

type stream C.uintptr_t

func newStream() stream { return stream(C.new_stream()) }

func (s stream) launch(length time.Duration) { C.launch(C.uintptr_t(s), C.int64_t(length)) }
func (s stream) synchronize()                { C.synchronize(C.uintptr_t(s)) }
func (s stream) clear(bytes int)             { C.clear(C.uintptr_t(s), C.size_t(bytes)) }
func (s stream) launchGraph()                { C.launch_graph(C.uintptr_t(s)) }

func (s stream) upload(data []byte) {
	C.upload(C.uintptr_t(s), unsafe.Pointer(&data[0]), C.size_t(len(data)))
}

// follow makes the stream's later work wait for the leader's work so far.
func (s stream) follow(leader stream) { C.follow(C.uintptr_t(s), C.uintptr_t(leader)) }

// makeGraph makes the graph that launchGraph launches: two kernels, which take that long together.
func (s stream) makeGraph(length time.Duration) { C.make_graph(C.uintptr_t(s), C.int64_t(length)) }

// launchInChild returns the wait status of a forked child that launches kernels. Only the fake driver allows that.
func (s stream) launchInChild(count int) int {
	return int(C.launch_in_child(C.uintptr_t(s), C.int(count)))
}
