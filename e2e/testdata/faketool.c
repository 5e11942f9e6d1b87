// A tool that misbehaves as FAKE_TOOL says. It stands in for faults, never for nsys.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../internal/live/sink/inject/abi.h"

static int marks;

static void count(void) { __atomic_add_fetch(&marks, 1, __ATOMIC_RELAXED); }
static void report(void) { printf("fact tool_saved %d\n", marks); }

int InitializeInjectionNvtx2(const void *(*table)(uint32_t)) {
	const char *mode = getenv("FAKE_TOOL");
	if (strcmp(mode, "refuse") == 0)
		return 0;
	if (strcmp(mode, "marks only") == 0) {
		abi_fn **slots;
		((const abi_callbacks *)table(ABI_TABLE_CALLBACKS))->module_slots(ABI_MODULE_DOMAINS, &slots, NULL);
		*slots[ABI_DOMAIN_MARK] = count;
		atexit(report);
	}
	return 1;
}
