// The C side of the benchmarks, with NVIDIA's headers: peer mark|pair|pushpop THREADS CALLS
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static nvtxDomainHandle_t domain;
static nvtxEventAttributes_t event = {.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
static const char *what;

static void *loop(void *calls) {
	long n = (long)calls;
	if (strcmp(what, "mark") == 0)
		while (n--)
			nvtxDomainMarkEx(domain, &event);
	else if (strcmp(what, "pair") == 0)
		while (n--)
			nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &event));
	else
		while (n--) {
			nvtxDomainRangePushEx(domain, &event);
			nvtxDomainRangePop(domain);
		}
	return NULL;
}

static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1e9 + t.tv_nsec;
}

int main(int argc, char **argv) {
	if (argc != 4)
		return 2;
	what = argv[1];
	long count = atol(argv[2]), calls = atol(argv[3]);
	domain = nvtxDomainCreateA("bench");
	event.colorType = NVTX_COLOR_ARGB;
	event.color = 0xff5b9a68;
	event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
	event.message.registered = nvtxDomainRegisterStringA(domain, "message");
	loop((void *)1000);

	pthread_t threads[count];
	double start = now();
	for (long i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, loop, (void *)calls);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	printf("RESULT %f\n", (now() - start) / calls);
}
