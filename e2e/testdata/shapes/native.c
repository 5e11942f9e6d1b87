#include <pthread.h>
#include <unistd.h>

#include "_cgo_export.h"

void busy(void) { usleep(200); }

static void *steps(void *times) {
	for (int i = 0; i < *(int *)times; i++)
		step();
	return 0;
}

void call_back(int times) {
	pthread_t thread;
	pthread_create(&thread, 0, steps, &times);
	pthread_join(thread, 0);
}
