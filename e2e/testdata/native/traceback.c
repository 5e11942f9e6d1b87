#include <stdint.h>

// This is a function for runtime.SetCgoTraceback that finds no frames.
void trace_nothing(void *argument) {
	struct {
		uintptr_t context, signal_context, *frames, room;
	} *request = argument;
	request->frames[0] = 0;
}
