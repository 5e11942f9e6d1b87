//go:build cgo && linux && (amd64 || arm64)

// The handshake: load the tool and let it fill our tables of functions. Every
// NVTX user in a process has tables of its own, so they do not collide.

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "shim.h"

abi_fn gonvtx_core[GONVTX_SLOTS], gonvtx_domains[GONVTX_SLOTS];
abi_fn gonvtx_payloads[GONVTX_SLOTS], gonvtx_counters[GONVTX_SLOTS];

// Some tools give up unless they get every module, including those we never call.
static abi_fn ignored[GONVTX_SLOTS];
static abi_fn *pointers[ABI_MODULE_COUNT][GONVTX_SLOTS + 1];
static const unsigned slot_counts[ABI_MODULE_COUNT] = {0, 16, 9, 15, 7, 16, 7};

static int module_slots(int module, abi_fn ***slots, unsigned *count) {
	if (module <= 0 || module >= ABI_MODULE_COUNT)
		return 0;
	abi_fn *table = module == ABI_MODULE_CORE ? gonvtx_core : module == ABI_MODULE_DOMAINS ? gonvtx_domains : ignored;
	for (unsigned i = 1; i < slot_counts[module]; i++)
		pointers[module][i] = &table[i];
	if (slots)
		*slots = pointers[module];
	if (count)
		*count = slot_counts[module];
	return 1;
}

static void set_tool_version(uint32_t version) { (void)version; }

static const void *export_table(uint32_t id) {
	static const abi_callbacks callbacks = {sizeof callbacks, module_slots};
	static const abi_version version = {sizeof version, ABI_VERSION, 0, set_tool_version};
	if (id == ABI_TABLE_CALLBACKS)
		return &callbacks;
	return id == ABI_TABLE_VERSION ? &version : NULL;
}

// The sizes of C's types on 64-bit Linux, by NVTX type number. The first entry
// describes the table itself.
#define N(bytes) {bytes, bytes}
static const abi_type_info type_info[ABI_TYPE_INFO_COUNT] = {
	{ABI_TYPE_INFO_COUNT, sizeof(abi_type_info)},
	N(1), N(1), N(2), N(2), N(4), N(4), N(8), N(8), N(8), N(8), // char to unsigned long long
	N(1), N(1), N(2), N(2), N(4), N(4), N(8), N(8),             // int8_t to uint64_t
	N(4), N(8), N(16),                                          // floating point
	N(8), N(8),                                                 // size_t, pointers
	N(4), N(1), N(2), N(4),                                     // wide characters
};

typedef struct {
	abi_segment segment;
	abi_extension module;
} extension;

static void extend(int (*init)(abi_extension *), extension *x, uint16_t module, uint16_t compat, abi_fn *slots, const void *info) {
	x->segment = (abi_segment){0, ABI_EXT_SLOTS, slots};
	x->module = (abi_extension){ABI_VERSION, sizeof(abi_extension), module, compat, 1, &x->segment, NULL, info};
	int ok = init(&x->module);
	// Small numbers in a slot are states, such as "disabled", and not functions.
	for (int i = 0; i < GONVTX_SLOTS; i++)
		if (!ok || (uintptr_t)slots[i] < 4096)
			slots[i] = NULL;
}

int gonvtx_attach(const char *path, char *why, size_t why_size) {
	void *library = dlopen(path, RTLD_LAZY);
	if (!library) {
		snprintf(why, why_size, "%s", dlerror());
		return 0;
	}
	// The library stays loaded even on failure: its constructors may have started threads.
	int (*init)(const void *(*)(uint32_t)) = dlsym(library, "InitializeInjectionNvtx2");
	if (!init) {
		snprintf(why, why_size, "not an NVTX tool: it has no InitializeInjectionNvtx2");
		return 0;
	}
	if (!init(export_table)) {
		memset(gonvtx_core, 0, sizeof gonvtx_core);
		memset(gonvtx_domains, 0, sizeof gonvtx_domains);
		snprintf(why, why_size, "the tool refused to start");
		return 0;
	}
	gonvtx_open_gate();
	int (*init_extension)(abi_extension *) = dlsym(library, "InitializeInjectionNvtxExtension");
	if (init_extension) {
		static extension payloads, counters; // the tool may keep pointers to them
		extend(init_extension, &payloads, ABI_EXT_PAYLOAD, ABI_EXT_PAYLOAD_COMPAT, gonvtx_payloads, type_info);
		extend(init_extension, &counters, ABI_EXT_COUNTERS, ABI_EXT_COUNTERS_COMPAT, gonvtx_counters, NULL);
	}
	return 1;
}
