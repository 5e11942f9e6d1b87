// What the Go side of this package calls. A domain is passed as its index,
// where 0 is the default domain, and the tool's handle for it.
#ifndef GONVTX_SHIM_H
#define GONVTX_SHIM_H

#include "abi.h"

#pragma GCC visibility push(hidden)

// attach.c
enum { GONVTX_SLOTS = 64 };
extern abi_fn gonvtx_core[GONVTX_SLOTS], gonvtx_domains[GONVTX_SLOTS];
extern abi_fn gonvtx_payloads[GONVTX_SLOTS], gonvtx_counters[GONVTX_SLOTS];
int gonvtx_attach(const char *path, char *why, size_t why_size);

// gate.c
typedef struct {
	uint32_t tid;
	char name[16];
} gonvtx_sighting;
// What is known of one domain on one thread.
typedef struct {
	uint64_t handle;
	int depth;         // of pushed ranges
	int64_t last_mark; // on the tool's clock
} gonvtx_place;
void gonvtx_open_gate(void);
int gonvtx_enter(void);
void gonvtx_leave(void);
int gonvtx_close_gate(void);
gonvtx_place *gonvtx_place_of(uint32_t index, int create);
int gonvtx_sightings(gonvtx_sighting *out, int max);

// CALL calls a slot, if it is filled and the gate is open. assign is empty or "variable =".
#define CALL(assign, slot, result, parameters, ...)               \
	do {                                                          \
		if ((slot) && gonvtx_enter()) {                           \
			assign((result(*) parameters)(slot))(__VA_ARGS__);    \
			gonvtx_leave();                                       \
		}                                                         \
	} while (0)

// events.c
// An event comes as scalars, which cgo passes faster than a struct. text counts only if message is 0.
#define GONVTX_EVENT uint32_t index, uint64_t domain, uint64_t message, const char *text, uint32_t category, uint32_t color, uint32_t payload_type, uint64_t payload
void gonvtx_initialize(void);
uint64_t gonvtx_new_domain(const char *name);
uint64_t gonvtx_new_string(uint64_t domain, const char *text);
void gonvtx_name_category(uint32_t index, uint64_t domain, uint32_t id, const char *name);
void gonvtx_name_thread(uint32_t tid, const char *name);
void gonvtx_mark(GONVTX_EVENT);
uint64_t gonvtx_start(GONVTX_EVENT);
void gonvtx_end(uint32_t index, uint64_t domain, uint64_t id);
int gonvtx_push(GONVTX_EVENT);
int gonvtx_pop(uint32_t index);
void gonvtx_pop_all(void);

// deferred.c
enum { GONVTX_MAX_FIELDS = 14, GONVTX_LABEL_WORDS = 24 };
typedef struct {
	int64_t start, end;
	uint64_t message;
	uint32_t category, color;
	uint64_t values[GONVTX_MAX_FIELDS + GONVTX_LABEL_WORDS]; // the last fields may be text, end to end
} gonvtx_record;
typedef struct {
	int count;
	size_t lengths[GONVTX_MAX_FIELDS]; // in bytes
	uint64_t types[GONVTX_MAX_FIELDS];
	char *names[GONVTX_MAX_FIELDS];
} gonvtx_fields;
typedef struct {
	int64_t ns, ticks;
} gonvtx_instant;
int gonvtx_has_deferred(void);
void gonvtx_probe_clock(void);
gonvtx_instant gonvtx_read_clocks(void);
uint64_t gonvtx_new_schema(uint64_t domain, int range, gonvtx_fields fields);
void gonvtx_submit(uint32_t index, uint64_t domain, uint64_t schemas, gonvtx_record r);
void gonvtx_note_live_mark(uint32_t index);
uint64_t gonvtx_new_counter(uint64_t domain, const char *name);
void gonvtx_sample(uint64_t domain, uint64_t counter, double value);

// offer.c
int gonvtx_offer(const char *name);

// guests.c
enum { GONVTX_NOTE_MARK, GONVTX_NOTE_START, GONVTX_NOTE_END, GONVTX_NOTE_PUSH, GONVTX_NOTE_POP };
// A note is one call by a C library. Its name follows it.
typedef struct {
	uint32_t kind, tid;
	uint32_t size; // up to the next note
	uint32_t name_length;
	int64_t at;
	uint64_t id;        // of a range that is started and ended
	const char *domain; // its name, or NULL for the default domain
} gonvtx_note;
typedef struct {
	char *start;
	size_t size;
	int is_cut; // later notes found no room
} gonvtx_notes;
int gonvtx_admit_guest(const void *(*export_table)(uint32_t));
int gonvtx_listen(void);
void gonvtx_stop_listening(void);
gonvtx_notes gonvtx_take_notes(void);

// save.c
int gonvtx_save_nsys(void);

#pragma GCC visibility pop

#endif
