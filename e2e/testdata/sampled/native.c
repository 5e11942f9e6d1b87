#include <pthread.h>
#include <unistd.h>

#include "_cgo_export.h"

void nap(void) { usleep(200); }

static void *call_back(void *unused) {
	calledBack();
	return unused;
}

void call_back_from_thread(void) {
	pthread_t thread;
	pthread_create(&thread, 0, call_back, 0);
	pthread_join(thread, 0);
}
