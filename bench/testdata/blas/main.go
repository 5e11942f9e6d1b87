// Blas multiplies matrices with cuBLAS, through CUDA's runtime. Each step
// prepares its input in Go, and copies it from a Go slice. It loads the
// libraries of CUDA 13 at run time, so that it builds on any machine.
package main

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 1024, BYTES = N * N * sizeof(float), TO_DEVICE = 1, TO_HOST = 2 };
static void *runtime, *blas, *handle, *input, *output;

#define CALL(library, name, parameters, ...)                   \
	do {                                                       \
		static int (*f) parameters;                            \
		if (!f && library)                                     \
			f = dlsym(library, name);                          \
		if (!f || f(__VA_ARGS__)) {                            \
			fprintf(stderr, "blas: %s failed\n", name);        \
			exit(1);                                           \
		}                                                      \
	} while (0)

static void start(void) {
	runtime = dlopen("libcudart.so.13", RTLD_NOW);
	blas = dlopen("libcublas.so.13", RTLD_NOW);
	CALL(runtime, "cudaMalloc", (void **, size_t), &input, BYTES);
	CALL(runtime, "cudaMalloc", (void **, size_t), &output, BYTES);
	CALL(blas, "cublasCreate_v2", (void **), &handle);
}

static void upload(float *from) {
	CALL(runtime, "cudaMemcpy", (void *, void *, size_t, int), input, from, BYTES, TO_DEVICE);
}

static void multiply(void) {
	float one = 1, zero = 0;
	CALL(runtime, "cudaMemset", (void *, int, size_t), output, 0, BYTES);
	CALL(blas, "cublasSgemm_v2",
		(void *, int, int, int, int, int, float *, void *, int, void *, int, float *, void *, int),
		handle, 0, 0, N, N, N, &one, input, N, input, N, &zero, output, N);
}

static float first_result(void) {
	float value;
	CALL(runtime, "cudaMemcpy", (void *, void *, size_t, int), &value, output, sizeof value, TO_HOST);
	return value;
}
*/
import "C"

import "fmt"

func prepare(step int) []C.float {
	matrix := make([]C.float, C.N*C.N)
	for i := range matrix {
		matrix[i] = C.float((i + step) % 7)
	}
	return matrix
}

func main() {
	C.start()
	var sum float64
	for step := range 1000 {
		C.upload(&prepare(step)[0])
		for range 4 {
			C.multiply()
		}
		sum += float64(C.first_result())
	}
	fmt.Println("sum", sum)
}
