//go:build cgo && linux && (amd64 || arm64)

// Go leaves through exit_group, so the exit handlers in which nsys saves its
// buffers never run. This runs those of nsys's libraries and no others:
// __cxa_finalize(NULL) would destroy every library's statics under goroutines
// that are still using them.

#define _GNU_SOURCE
#include <link.h>
#include <string.h>

#include "shim.h"

extern void __cxa_finalize(void *dso_handle);

// A library registers its handlers under its __dso_handle, which is not
// exported. It is a word of initialised data that points to itself. Any other
// such word has no handlers, so finalizing it does nothing.
enum { MAX_HANDLES = 1024 };
typedef struct {
	int count;
	void *handles[MAX_HANDLES];
} found;

static int find_handles(struct dl_phdr_info *library, size_t size, void *data) {
	(void)size;
	found *f = data;
	static const char prefix[] = "libToolsInjection";
	const char *slash = library->dlpi_name ? strrchr(library->dlpi_name, '/') : NULL;
	if (!slash || strncmp(slash + 1, prefix, sizeof prefix - 1) != 0)
		return 0;
	for (int i = 0; i < library->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
			continue;
		uintptr_t start = library->dlpi_addr + segment->p_vaddr, end = start + segment->p_filesz;
		for (uintptr_t at = (start + 7) & ~(uintptr_t)7; at + 8 <= end && f->count < MAX_HANDLES; at += 8)
			if (*(volatile uintptr_t *)at == at)
				f->handles[f->count++] = (void *)at;
	}
	return 0;
}

// Returns whether nsys is in this process.
int gonvtx_save_nsys(void) {
	found f = {0};
	dl_iterate_phdr(find_handles, &f);
	// Outside the loader's lock, and last loaded first, as exit would.
	for (int i = f.count - 1; i >= 0; i--)
		__cxa_finalize(f.handles[i]);
	return f.count > 0;
}
