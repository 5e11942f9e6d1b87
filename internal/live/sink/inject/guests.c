//go:build cgo && linux && (amd64 || arm64)

// This file is the NVTX tool of the C libraries that have found gonvtx: its guests.
// It only notes each call in a buffer, and never enters Go. guests.go reads the notes.

#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

#include "shim.h"

enum {
	// A half holds the notes of two million calls a second, from one reading to the next.
	HALF_BYTES = 8 << 20,
	// This is sink.MaxText.
	MAX_NAME = 4096,
};

// Notes go into one half of the memory while the other is being read.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *memory;
static gonvtx_notes filling;
static atomic_int is_listening;

static void note(uint32_t kind, const char *domain, uint64_t id, const char *name) {
	if (!atomic_load(&is_listening))
		return;
	static __thread uint32_t tid;
	if (!tid)
		tid = syscall(SYS_gettid);
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	size_t length = name ? strnlen(name, MAX_NAME) : 0;
	gonvtx_note head = {
		.kind = kind, .tid = tid, .size = sizeof head + (length + 7) / 8 * 8, .name_length = length,
		.at = now.tv_sec * 1000000000LL + now.tv_nsec, .id = id, .domain = domain,
	};
	pthread_mutex_lock(&lock);
	if (filling.is_cut || filling.size + head.size > HALF_BYTES) {
		filling.is_cut = 1;
	} else {
		memcpy(filling.start + filling.size, &head, sizeof head);
		memcpy(filling.start + filling.size + sizeof head, name ? name : "", length);
		filling.size += head.size;
	}
	pthread_mutex_unlock(&lock);
}

// Returns wide text as UTF-8, which the caller must free.
static char *narrow(const wchar_t *wide) {
	size_t length = wide ? wcsnlen(wide, MAX_NAME) : 0;
	char *text = calloc(4 * length + 1, 1), *to = text;
	for (size_t i = 0; text && i < length; i++) {
		uint32_t c = wide[i] & 0x1fffff;
		int more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
		*to++ = more ? 0xff80 >> more | c >> 6 * more : c;
		while (more-- > 0)
			*to++ = 0x80 | (c >> 6 * more & 0x3f);
	}
	return text;
}

// Returns what the function of that kind does: the id of a range that starts.
static uint64_t begin(uint32_t kind, const char *domain, const char *name) {
	static _Atomic uint64_t last_id;
	uint64_t id = kind == GONVTX_NOTE_START ? ++last_id : (uint64_t)ABI_NO_DEPTH;
	note(kind, domain, id, name);
	return id;
}

static uint64_t begin_wide(uint32_t kind, const char *domain, const wchar_t *wide) {
	char *name = narrow(wide);
	uint64_t id = begin(kind, domain, name);
	free(name);
	return id;
}

// A registered string's handle is a copy of its text, and a domain's that of its name.
static uint64_t begin_event(uint32_t kind, const char *domain, const abi_event *event) {
	int type = event ? event->message_type : 0;
	if (type == ABI_MESSAGE_WIDE)
		return begin_wide(kind, domain, (const wchar_t *)event->message);
	return begin(kind, domain, type == ABI_MESSAGE_TEXT || type == ABI_MESSAGE_HANDLE ? (const char *)event->message : NULL);
}

// NVTX has four functions for each kind of beginning.
#define BEGINNINGS(name, kind) \
	static uint64_t name##_text(const char *text) { return begin(kind, NULL, text); } \
	static uint64_t name##_wide(const wchar_t *text) { return begin_wide(kind, NULL, text); } \
	static uint64_t name##_event(const abi_event *event) { return begin_event(kind, NULL, event); } \
	static uint64_t name##_in(const char *domain, const abi_event *event) { return begin_event(kind, domain, event); }
BEGINNINGS(mark, GONVTX_NOTE_MARK)
BEGINNINGS(start, GONVTX_NOTE_START)
BEGINNINGS(push, GONVTX_NOTE_PUSH)

static void end_in(const char *domain, uint64_t id) { note(GONVTX_NOTE_END, domain, id, NULL); }
static void end(uint64_t id) { end_in(NULL, id); }
static int pop_in(const char *domain) { return begin(GONVTX_NOTE_POP, domain, NULL); }
static int pop(void) { return pop_in(NULL); }

// NVTX cannot unregister a string, so these copies stay for good.
static char *register_text(const char *domain, const char *text) { return (void)domain, strdup(text ? text : ""); }
static char *register_wide(const char *domain, const wchar_t *text) { return (void)domain, narrow(text); }

// Domains of one name are one domain, in whichever library. It takes no lock, so that a forked child can call it.
static const char *create_domain(const char *name) {
	typedef struct domain {
		struct domain *next;
		char name[];
	} domain;
	static domain *_Atomic domains;
	domain *first = atomic_load(&domains), *made = NULL;
	name = name ? name : "";
	do {
		for (domain *d = first; d; d = d->next)
			if (strcmp(d->name, name) == 0)
				return free(made), d->name;
		if (!made && !(made = malloc(sizeof *made + strlen(name) + 1)))
			return NULL;
		strcpy(made->name, name);
		made->next = first;
	} while (!atomic_compare_exchange_strong(&domains, &first, made));
	return made->name;
}

static const char *create_wide_domain(const wchar_t *wide) {
	char *name = narrow(wide);
	const char *domain = create_domain(name);
	free(name);
	return domain;
}

static const struct {
	int module;
	unsigned slot;
	void *function;
} functions[] = {
	{ABI_MODULE_CORE, ABI_MARK, mark_event}, {ABI_MODULE_CORE, ABI_MARK_TEXT, mark_text},
	{ABI_MODULE_CORE, ABI_MARK_WIDE, mark_wide}, {ABI_MODULE_DOMAINS, ABI_DOMAIN_MARK, mark_in},
	{ABI_MODULE_CORE, ABI_START, start_event}, {ABI_MODULE_CORE, ABI_START_TEXT, start_text},
	{ABI_MODULE_CORE, ABI_START_WIDE, start_wide}, {ABI_MODULE_DOMAINS, ABI_DOMAIN_START, start_in},
	{ABI_MODULE_CORE, ABI_PUSH, push_event}, {ABI_MODULE_CORE, ABI_PUSH_TEXT, push_text},
	{ABI_MODULE_CORE, ABI_PUSH_WIDE, push_wide}, {ABI_MODULE_DOMAINS, ABI_DOMAIN_PUSH, push_in},
	{ABI_MODULE_CORE, ABI_END, end}, {ABI_MODULE_DOMAINS, ABI_DOMAIN_END, end_in},
	{ABI_MODULE_CORE, ABI_POP, pop}, {ABI_MODULE_DOMAINS, ABI_DOMAIN_POP, pop_in},
	{ABI_MODULE_DOMAINS, ABI_DOMAIN_REGISTER, register_text}, {ABI_MODULE_DOMAINS, ABI_DOMAIN_REGISTER_WIDE, register_wide},
	{ABI_MODULE_DOMAINS, ABI_DOMAIN_CREATE, create_domain}, {ABI_MODULE_DOMAINS, ABI_DOMAIN_CREATE_WIDE, create_wide_domain},
};

// A library calls this as InitializeInjectionNvtx2. It makes the functions that are left out do nothing.
int gonvtx_admit_guest(const void *(*export_table)(uint32_t)) {
	const abi_callbacks *callbacks = export_table(ABI_TABLE_CALLBACKS);
	if (!callbacks)
		return 0;
	for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
		abi_fn **slots;
		unsigned count;
		if (callbacks->module_slots(functions[i].module, &slots, &count) && functions[i].slot < count && slots[functions[i].slot])
			*slots[functions[i].slot] = (abi_fn)functions[i].function;
	}
	return 1;
}

// A forked child has no reader, and may have the lock from a thread that it lacks.
void gonvtx_stop_listening(void) { atomic_store(&is_listening, 0); }

int gonvtx_listen(void) {
	if (!memory) {
		void *mapped = mmap(NULL, 2 * HALF_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
		if (mapped == MAP_FAILED)
			return 0;
		filling.start = memory = mapped;
		pthread_atfork(NULL, NULL, gonvtx_stop_listening);
	}
	gonvtx_take_notes(); // which were late for an earlier capture
	atomic_store(&is_listening, 1);
	return 1;
}

// Returns the notes since the last call. They are good until the next.
gonvtx_notes gonvtx_take_notes(void) {
	pthread_mutex_lock(&lock);
	gonvtx_notes full = filling;
	filling = (gonvtx_notes){.start = full.start == memory ? memory + HALF_BYTES : memory};
	pthread_mutex_unlock(&lock);
	return full;
}
