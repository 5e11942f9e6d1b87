// What the Go files of this package call. Only one thread at a time may call
// these functions, except for gonvtx_gpu_interrupt.

#ifndef GONVTX_GPU_SHIM_H
#define GONVTX_GPU_SHIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// driver.c

int gonvtx_gpu_loaded(const char *prefix, char *path, size_t room);
int gonvtx_gpu_await_driver(void);
void gonvtx_gpu_interrupt(int on);
int gonvtx_gpu_open_driver(const char *path);
int gonvtx_gpu_uuid(int device, unsigned char *uuid);
int gonvtx_gpu_call_driver(void);

// cupti.c

// The calls of the driver and of the runtime are each numbered from 1. CUDA 13.2 has under 900 of either.
enum { GONVTX_GPU_CALL_IDS = 2048 };

uint32_t gonvtx_gpu_load(const char *path, char *why, size_t room);
int gonvtx_gpu_subscribe(void);
int gonvtx_gpu_enable(bool can_trace_whole_graphs);
void gonvtx_gpu_disable(void);
void gonvtx_gpu_flush(int forced);
size_t gonvtx_gpu_dropped(void);
void gonvtx_gpu_detach(void);
const char *gonvtx_gpu_error(int status);
const char *gonvtx_gpu_call_name(uint32_t domain, uint32_t id);
int gonvtx_gpu_next_record(uint8_t *buffer, size_t size, void **record);
size_t gonvtx_gpu_count_records(uint8_t *buffer, size_t size);

// buffers.c

int64_t gonvtx_gpu_now(void);
int gonvtx_gpu_open_buffers(bool needs_spares);
void gonvtx_gpu_close_buffers(void);
void gonvtx_gpu_lend(uint8_t **buffer, size_t *size, size_t *max_records);
void gonvtx_gpu_take_back(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t filled);
int64_t gonvtx_gpu_oldest_loan(void);

typedef struct {
	int64_t from; // none of the records was made before this
	size_t count;
} gonvtx_gpu_loss;

gonvtx_gpu_loss gonvtx_gpu_take_loss(void);

// A batch is the next records of one buffer.
enum { GONVTX_GPU_BATCH = 512 };
typedef struct {
	int64_t lent_at; // no record in the buffer was made before this
	int count;
	int is_last;   // of its buffer
	int is_broken; // CUPTI could not read the rest of the buffer
	void *records[GONVTX_GPU_BATCH];
} gonvtx_gpu_batch;

void gonvtx_gpu_begin_reading(void);
const gonvtx_gpu_batch *gonvtx_gpu_read(void);

#endif
