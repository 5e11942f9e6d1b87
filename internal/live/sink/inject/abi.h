// The parts of NVTX v3's binary interface that gonvtx uses. abi_test.go holds
// every layout and constant here against the headers that ship with nsys.
#ifndef GONVTX_ABI_H
#define GONVTX_ABI_H

#include <stddef.h>
#include <stdint.h>

enum { ABI_VERSION = 3 };

// The tool asks for these tables by id.
enum { ABI_TABLE_CALLBACKS = 1, ABI_TABLE_VERSION = 3 };

typedef void (*abi_fn)(void);

typedef struct {
	size_t size;
	int (*module_slots)(int module, abi_fn ***slots, unsigned *count);
} abi_callbacks;

typedef struct {
	size_t size;
	uint32_t version;
	uint32_t unused;
	void (*set_tool_version)(uint32_t);
} abi_version;

// Modules of the base interface, and their slots.
enum { ABI_MODULE_CORE = 1, ABI_MODULE_DOMAINS = 5, ABI_MODULE_COUNT = 7 };
enum {
	ABI_MARK = 1, ABI_MARK_TEXT = 2, ABI_MARK_WIDE = 3,
	ABI_START = 4, ABI_START_TEXT = 5, ABI_START_WIDE = 6,
	ABI_END = 7,
	ABI_PUSH = 8, ABI_PUSH_TEXT = 9, ABI_PUSH_WIDE = 10,
	ABI_POP = 11,
	ABI_NAME_CATEGORY = 12,
	ABI_NAME_THREAD = 14,
};
enum {
	ABI_DOMAIN_MARK = 1,
	ABI_DOMAIN_START = 2,
	ABI_DOMAIN_END = 3,
	ABI_DOMAIN_PUSH = 4,
	ABI_DOMAIN_POP = 5,
	ABI_DOMAIN_NAME_CATEGORY = 8,
	ABI_DOMAIN_REGISTER = 10, ABI_DOMAIN_REGISTER_WIDE = 11,
	ABI_DOMAIN_CREATE = 12, ABI_DOMAIN_CREATE_WIDE = 13,
	ABI_INITIALIZE = 15,
};

enum { ABI_COLOR_ARGB = 1, ABI_MESSAGE_TEXT = 1, ABI_MESSAGE_WIDE = 2, ABI_MESSAGE_HANDLE = 3 };

// A push or a pop returns this if the tool does not count their depth.
enum { ABI_NO_DEPTH = -2 };

typedef struct {
	uint16_t version;
	uint16_t size;
	uint32_t category;
	int32_t color_type;
	uint32_t color;
	int32_t payload_type;
	int32_t unused;
	uint64_t payload;
	int32_t message_type;
	uintptr_t message;
} abi_event;

// Extensions: each hands the tool a table of slots to fill.
enum {
	ABI_EXT_SLOTS = 63,
	ABI_EXT_PAYLOAD = 2,
	ABI_EXT_PAYLOAD_COMPAT = 0x0104,
	ABI_EXT_COUNTERS = 4,
	ABI_EXT_COUNTERS_COMPAT = 0x0102,
};
enum { ABI_SCHEMA_REGISTER = 0, ABI_TIMESTAMP = 8, ABI_SUBMIT = 16 };
enum { ABI_COUNTER_REGISTER = 0, ABI_COUNTER_SAMPLE = 2 };

typedef struct {
	size_t id;
	size_t count;
	abi_fn *slots;
} abi_segment;

typedef struct {
	uint16_t version;
	uint16_t size;
	uint16_t module;
	uint16_t compat;
	size_t segment_count;
	abi_segment *segments;
	void *get_export;
	const void *info;
} abi_extension;

typedef struct {
	uint16_t size;
	uint16_t align;
} abi_type_info;

enum {
	ABI_TYPE_INT32 = 15,
	ABI_TYPE_UINT32 = 16,
	ABI_TYPE_INT64 = 17,
	ABI_TYPE_UINT64 = 18,
	ABI_TYPE_FLOAT = 19,
	ABI_TYPE_DOUBLE = 20,
	ABI_TYPE_INFO_COUNT = 28,
	ABI_TYPE_CATEGORY = 68,
	ABI_TYPE_COLOR = 69,
	ABI_TYPE_CHARS = 75,
	ABI_TYPE_STRING_HANDLE = 80,
};

enum {
	ABI_ENTRY_MESSAGE = 1 << 10,
	ABI_ENTRY_TIME = 2 << 10,
	ABI_ENTRY_BEGIN = 1 << 12,
	ABI_ENTRY_END = 2 << 12,
	ABI_ENTRY_MARK = 3 << 12,
};

enum { ABI_SEMANTICS_TIME = 2, ABI_SEMANTICS_TIME_VERSION = 1, ABI_CLOCK_TOOL = 1 };

typedef struct {
	uint32_t size;
	uint16_t id;
	uint16_t version;
	const void *next;
	uint64_t clock;
} abi_time_semantics;

typedef struct {
	uint64_t flags;
	uint64_t type;
	const char *name;
	const char *description;
	uint64_t detail;
	uint64_t offset;
	const void *semantics;
	const void *unused;
} abi_entry;

enum { ABI_SCHEMA_STATIC = 1, ABI_SCHEMA_RANGE = 3 << 3, ABI_SCHEMA_MARK = 4 << 3 };

// Says that type, flags, entries, entry_count and payload_size are set.
enum { ABI_SCHEMA_MASK = 0x7c };

typedef struct {
	uint64_t mask;
	const char *name;
	uint64_t type;
	uint64_t flags;
	const abi_entry *entries;
	size_t entry_count;
	size_t payload_size;
	size_t align;
	uint64_t id;
	void *extension;
} abi_schema;

typedef struct {
	uint64_t schema;
	size_t size;
	const void *data;
} abi_payload;

enum { ABI_SCOPE_PROCESS = 21 };

typedef struct {
	size_t size;
	uint64_t schema;
	const char *name;
	const char *description;
	uint64_t scope;
	const void *semantics;
	uint64_t id;
} abi_counter;

#endif
