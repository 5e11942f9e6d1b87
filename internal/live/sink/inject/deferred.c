//go:build cgo && linux && (amd64 || arm64)

// The payload and counter extensions: events with their own times, and counters.

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "shim.h"

// Some tools register schemas and then drop the events; only the slots tell.
int gonvtx_has_deferred(void) {
	return gonvtx_payloads[ABI_SCHEMA_REGISTER] && gonvtx_payloads[ABI_TIMESTAMP] && gonvtx_payloads[ABI_SUBMIT];
}

static int64_t monotonic(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000 + t.tv_nsec;
}

// Asking nsys for the time adds a quarter to a mark, so where its clock is the
// CPU's counter, that is read directly.
static int tool_counts_cycles;

static int64_t cycles(void) {
#ifdef __x86_64__
	__builtin_ia32_lfence(); // or the reading could overtake the tool's
	return __builtin_ia32_rdtsc();
#else
	return 0;
#endif
}

void gonvtx_probe_clock(void) {
	int64_t before = cycles(), ticks = 0;
	CALL(ticks =, gonvtx_payloads[ABI_TIMESTAMP], int64_t, (void));
	tool_counts_cycles = before != 0 && before <= ticks && ticks <= cycles();
}

// Returns the tightest of a few readings of both clocks, or zeros once the gate is closed.
gonvtx_instant gonvtx_read_clocks(void) {
	gonvtx_instant best = {0, 0};
	if (!gonvtx_enter())
		return best;
	int64_t narrowest = INT64_MAX;
	for (int i = 0; i < 8; i++) {
		int64_t before = monotonic();
		int64_t ticks = ((int64_t (*)(void))gonvtx_payloads[ABI_TIMESTAMP])();
		int64_t width = monotonic() - before;
		if (width < narrowest) {
			narrowest = width;
			best = (gonvtx_instant){before + width / 2, ticks};
		}
	}
	gonvtx_leave();
	return best;
}

static size_t field_offset(const gonvtx_fields *fields, int i) {
	size_t offset = offsetof(gonvtx_record, values);
	while (i-- > 0)
		offset += fields->lengths[i];
	return offset;
}

// The tool's ids for one layout. mark is 0 if the layout is a range's.
typedef struct {
	uint64_t range, mark;
	size_t size;
} schema_pair;

// The entries and their names are never freed, in case the tool keeps them.
static uint64_t register_schema(uint64_t domain, int range, const gonvtx_fields *fields, size_t size) {
	// nsys 2025.3 drops events on any clock but its own.
	static const abi_time_semantics tool_clock = {sizeof tool_clock, ABI_SEMANTICS_TIME, ABI_SEMANTICS_TIME_VERSION, NULL, ABI_CLOCK_TOOL};
	abi_entry *entries = calloc(5 + fields->count, sizeof *entries);
	if (!entries)
		return 0;
	size_t n = 0;
#define HEAD(member, entry_flags, entry_type, entry_semantics) \
	entries[n++] = (abi_entry){.flags = entry_flags, .type = entry_type, .name = #member, .offset = offsetof(gonvtx_record, member), .semantics = entry_semantics}
	HEAD(start, ABI_ENTRY_TIME | (range ? ABI_ENTRY_BEGIN : ABI_ENTRY_MARK), ABI_TYPE_INT64, &tool_clock);
	if (range)
		HEAD(end, ABI_ENTRY_TIME | ABI_ENTRY_END, ABI_TYPE_INT64, &tool_clock);
	HEAD(message, ABI_ENTRY_MESSAGE, ABI_TYPE_STRING_HANDLE, NULL);
	HEAD(category, 0, ABI_TYPE_CATEGORY, NULL);
	HEAD(color, 0, ABI_TYPE_COLOR, NULL);
	for (int i = 0; i < fields->count; i++) {
		uint64_t length = fields->types[i] == ABI_TYPE_CHARS ? fields->lengths[i] : 0;
		entries[n++] = (abi_entry){.type = fields->types[i], .name = fields->names[i], .detail = length, .offset = field_offset(fields, i)};
	}
	abi_schema schema = {
		.mask = ABI_SCHEMA_MASK,
		.type = ABI_SCHEMA_STATIC,
		.flags = range ? ABI_SCHEMA_RANGE : ABI_SCHEMA_MARK,
		.entries = entries,
		.entry_count = n,
		.payload_size = size,
	};
	uint64_t id = 0;
	CALL(id =, gonvtx_payloads[ABI_SCHEMA_REGISTER], uint64_t, (uint64_t, const abi_schema *), domain, &schema);
	return id;
}

uint64_t gonvtx_new_schema(uint64_t domain, int range, gonvtx_fields fields) {
	schema_pair *pair = calloc(1, sizeof *pair);
	if (!pair)
		return 0;
	pair->size = (field_offset(&fields, fields.count) + 7) & ~(size_t)7;
	pair->range = register_schema(domain, 1, &fields, pair->size);
	if (!range)
		pair->mark = register_schema(domain, 0, &fields, pair->size);
	return (uintptr_t)pair;
}

// nsys 2025.2 to 2025.4 stop importing a report, and lose the rest of it, at a
// mark that is older than the one before it on its thread and domain. Ranges
// may come in any order, so such a mark goes as a range of no length.

void gonvtx_note_live_mark(uint32_t index) {
	gonvtx_place *place = gonvtx_has_deferred() ? gonvtx_place_of(index, 1) : NULL;
	if (place && tool_counts_cycles)
		place->last_mark = cycles();
	else if (place)
		CALL(place->last_mark =, gonvtx_payloads[ABI_TIMESTAMP], int64_t, (void));
}

void gonvtx_submit(uint32_t index, uint64_t domain, uint64_t schemas, gonvtx_record r) {
	const schema_pair *pair = (const schema_pair *)(uintptr_t)schemas;
	if (!pair)
		return;
	abi_payload payload = {pair->range, pair->size, &r};
	gonvtx_place *place = pair->mark ? gonvtx_place_of(index, 1) : NULL;
	if (place && r.start >= place->last_mark) {
		int64_t now = r.start; // a mark in the future would put the next live one out of order
		CALL(now =, gonvtx_payloads[ABI_TIMESTAMP], int64_t, (void));
		place->last_mark = r.start = r.start < now ? r.start : now;
		payload.schema = pair->mark;
	}
	CALL(, gonvtx_payloads[ABI_SUBMIT], void, (uint64_t, const abi_payload *, size_t), domain, &payload, 1);
}

uint64_t gonvtx_new_counter(uint64_t domain, const char *name) {
	if (!gonvtx_counters[ABI_COUNTER_SAMPLE])
		return 0;
	abi_counter counter = {.size = sizeof counter, .schema = ABI_TYPE_DOUBLE, .name = name, .scope = ABI_SCOPE_PROCESS};
	uint64_t id = 0;
	CALL(id =, gonvtx_counters[ABI_COUNTER_REGISTER], uint64_t, (uint64_t, const abi_counter *), domain, &counter);
	return id;
}

void gonvtx_sample(uint64_t domain, uint64_t counter, double value) {
	CALL(, gonvtx_counters[ABI_COUNTER_SAMPLE], void, (uint64_t, uint64_t, double), domain, counter, value);
}
