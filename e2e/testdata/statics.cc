// A library that crashes if it is used after its exit handlers have run.
#include <cstdlib>

static struct Guard {
	volatile bool alive = true;
	~Guard() { alive = false; }
} guard;

extern "C" int work() {
	if (!guard.alive)
		std::abort();
	return 0;
}
