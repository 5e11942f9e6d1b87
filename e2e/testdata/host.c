// Loads the library that its first argument names. With a second, it shuts gonvtx down.
#include <dlfcn.h>

int main(int argc, char **argv) {
	void *library = dlopen(argv[1], RTLD_NOW);
	((void (*)(void))dlsym(library, "GuestRun"))();
	if (argc > 2)
		((void (*)(void))dlsym(library, "GuestShutdown"))();
	return 0;
}
