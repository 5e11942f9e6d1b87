// A library for testdata/native, which tests build as a distribution would: optimised, and stripped.

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <dlfcn.h>
#include <link.h>
#include <mutex>
#include <poll.h>
#include <pthread.h>
#include <stdexcept>
#include <thread>
#include <unistd.h>
#include <vector>

// KEEP makes a function stay in the stack, under its own name.
#define KEEP __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#define WITH_FRAME_POINTER __attribute__((noipa, optimize("no-optimize-sibling-calls", "no-omit-frame-pointer")))

static long cpu_us() {
	timespec t;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
	return t.tv_sec * 1000000 + t.tv_nsec / 1000;
}

// Stripping takes this one's name. It counts CPU time, so that a loaded machine gives as many samples.
KEEP static void spin(long us) {
	for (long end = cpu_us() + us; cpu_us() < end;)
		for (volatile int i = 0; i < 20000; i = i + 1) {
		}
}

namespace demo {

template <class T> struct Model {
	KEEP static void decode(long us) { spin(us); }
};
template struct Model<float>;

KEEP void work(long us) { spin(us); }

static std::mutex driver;

// Its locals hold old return addresses, which a search for its caller must pass over.
WITH_FRAME_POINTER void open_session(long us) {
	void *volatile locals[40];
	for (auto &local : locals)
		local = __builtin_return_address(0);
	std::lock_guard<std::mutex> held(driver);
	usleep(us);
}

WITH_FRAME_POINTER void connect(long us) { open_session(us); }

} // namespace demo

extern "C" KEEP long decode(long us) { return demo::Model<float>::decode(us), 0; }
extern "C" KEEP long connect_to_driver(long us) { return demo::connect(us), 0; }
extern "C" KEEP long work_on_a_thread(long us) { return std::thread(demo::work, us).join(), 0; }

static std::atomic<long> cut_short, signals;

static void note(int result) { cut_short += result < 0 && errno == EINTR; }

// This thread lets signals in only while it waits, as event loops do.
static void wait_with_a_mask(const std::atomic<bool> &done) {
	sigset_t all, none;
	sigfillset(&all);
	sigemptyset(&none);
	pthread_sigmask(SIG_SETMASK, &all, nullptr);
	for (timespec time = {0, 300000}; !done; spin(300))
		note(ppoll(nullptr, 0, &time, &none));
}

KEEP static void throw_from(int depth) {
	if (depth == 0)
		throw std::runtime_error("on purpose");
	std::vector<char> room(1000 * depth);
	throw_from(depth - 1);
}

// Each of these holds a lock that an unwinder in a signal handler would need too, or must not be cut short.
static void misbehave(long us) {
	for (long end = cpu_us() + us; cpu_us() < end;) {
		if (void *library = dlopen(getenv("OTHER_LIBRARY"), RTLD_NOW)) {
			reinterpret_cast<long (*)(long)>(dlsym(library, "decode"))(50);
			dlclose(library);
		}
		dl_iterate_phdr([](dl_phdr_info *, size_t, void *) { return 0; }, nullptr);
		try {
			throw_from(10);
		} catch (const std::exception &) {
		}
		note(usleep(1));
		note(poll(nullptr, 0, 0));
	}
}

// Takes about that much CPU time on the calling thread, and as much on threads that come and go.
extern "C" long stress(long us) {
	std::atomic<bool> done(false);
	std::thread masked(wait_with_a_mask, std::cref(done));
	for (const long life = 15000; us > 0; us -= life) {
		std::thread leaving([] { misbehave(life), pthread_exit(nullptr); });
		misbehave(life);
		leaving.join();
	}
	done = true;
	masked.join();
	return cut_short;
}

extern "C" long count_signals(long) {
	struct sigaction action = {};
	action.sa_handler = [](int) { signals++; };
	action.sa_flags = SA_ONSTACK;
	sigaction(53, &action, nullptr); // the one that gonvtx samples with
	return signals;
}
