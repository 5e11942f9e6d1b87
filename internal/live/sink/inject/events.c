//go:build cgo && linux && (amd64 || arm64)

// Live events and names. A tool fills only the slots that it cares about.

#include "shim.h"

// EMIT sends an event through the default domain's slot or a named domain's.
#define EMIT(assign, name, result) \
	do { \
		abi_event a = attributes(message, text, category, color, payload_type, payload); \
		if (index == 0) \
			CALL(assign, gonvtx_core[ABI_##name], result, (const abi_event *), &a); \
		else \
			CALL(assign, gonvtx_domains[ABI_DOMAIN_##name], result, (uint64_t, const abi_event *), domain, &a); \
	} while (0)

static abi_event attributes(uint64_t message, const char *text, uint32_t category, uint32_t color, uint32_t payload_type, uint64_t payload) {
	return (abi_event){
		.version = ABI_VERSION,
		.size = sizeof(abi_event),
		.category = category,
		.color_type = ABI_COLOR_ARGB,
		.color = color,
		.payload_type = payload_type,
		.payload = payload, // little-endian, so 32-bit values are in place too
		.message_type = message ? ABI_MESSAGE_HANDLE : ABI_MESSAGE_TEXT,
		.message = message ? message : (uintptr_t)text,
	};
}

void gonvtx_initialize(void) { CALL(, gonvtx_domains[ABI_INITIALIZE], void, (const void *), NULL); }

uint64_t gonvtx_new_domain(const char *name) {
	uint64_t handle = 0;
	CALL(handle =, gonvtx_domains[ABI_DOMAIN_CREATE], uint64_t, (const char *), name);
	return handle;
}

uint64_t gonvtx_new_string(uint64_t domain, const char *text) {
	uint64_t handle = 0;
	CALL(handle =, gonvtx_domains[ABI_DOMAIN_REGISTER], uint64_t, (uint64_t, const char *), domain, text);
	return handle;
}

void gonvtx_name_category(uint32_t index, uint64_t domain, uint32_t id, const char *name) {
	if (index == 0)
		CALL(, gonvtx_core[ABI_NAME_CATEGORY], void, (uint32_t, const char *), id, name);
	else
		CALL(, gonvtx_domains[ABI_DOMAIN_NAME_CATEGORY], void, (uint64_t, uint32_t, const char *), domain, id, name);
}

void gonvtx_name_thread(uint32_t tid, const char *name) {
	CALL(, gonvtx_core[ABI_NAME_THREAD], void, (uint32_t, const char *), tid, name);
}

void gonvtx_mark(GONVTX_EVENT) {
	EMIT(, MARK, void);
	gonvtx_note_live_mark(index);
}

uint64_t gonvtx_start(GONVTX_EVENT) {
	uint64_t id = 0;
	EMIT(id =, START, uint64_t);
	return id;
}

void gonvtx_end(uint32_t index, uint64_t domain, uint64_t id) {
	if (index == 0)
		CALL(, gonvtx_core[ABI_END], void, (uint64_t), id);
	else
		CALL(, gonvtx_domains[ABI_DOMAIN_END], void, (uint64_t, uint64_t), domain, id);
}

// Depths are counted here, since tools need not report them, and since a Pop
// of ours must never end a range that a C library pushed.
int gonvtx_push(GONVTX_EVENT) {
	gonvtx_place *place = gonvtx_place_of(index, 1);
	if (!place)
		return -1;
	place->handle = domain;
	EMIT(, PUSH, int);
	return place->depth++;
}

static void pop_in_tool(uint32_t index, uint64_t domain) {
	if (index == 0)
		CALL(, gonvtx_core[ABI_POP], int, (void));
	else
		CALL(, gonvtx_domains[ABI_DOMAIN_POP], int, (uint64_t), domain);
}

int gonvtx_pop(uint32_t index) {
	gonvtx_place *place = gonvtx_place_of(index, 0);
	if (!place || place->depth == 0)
		return -1;
	pop_in_tool(index, place->handle);
	return --place->depth;
}

// Ends this thread's ranges in the tool, and leaves the depths for later Pops to count down.
void gonvtx_pop_all(void) {
	gonvtx_place *place;
	for (uint32_t index = 0; (place = gonvtx_place_of(index, 0)); index++)
		for (int i = 0; i < place->depth; i++)
			pop_in_tool(index, place->handle);
}
