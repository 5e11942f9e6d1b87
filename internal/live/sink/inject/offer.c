//go:build cgo && linux && (amd64 || arm64)

// This file offers gonvtx to C libraries as their NVTX tool, for when there is no other.
//
// Each library loads the file that NVTX_INJECTION64_PATH names, and calls its
// InitializeInjectionNvtx2. Exporting that from the program would change every
// build, and clash with the libraries that have it too. So gonvtx makes a library in
// memory, with no code and that one symbol. Once it is loaded, its name is enough to find it.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim.h"

#ifdef __aarch64__
enum { MACHINE = EM_AARCH64 };
#else
enum { MACHINE = EM_X86_64 };
#endif

typedef struct {
	Elf64_Ehdr header;
	Elf64_Phdr segments[3];
	Elf64_Dyn dynamic[7];
	Elf64_Sym symbols[2];
	uint32_t hash[5];
	struct {
		char none[1], symbol[32], library[64];
	} names;
} library_file;

static const char entry_point[] = "InitializeInjectionNvtx2";

#define AT(member) offsetof(library_file, member)
#define NAME(member) (AT(names.member) - AT(names))

static library_file make_library(const char *name) {
	library_file file = {
		.header = {
			.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
			.e_type = ET_DYN, .e_machine = MACHINE, .e_version = EV_CURRENT, .e_ehsize = sizeof file.header,
			.e_phoff = AT(segments), .e_phentsize = sizeof *file.segments, .e_phnum = 3,
		},
		.segments = {
			{PT_LOAD, PF_R | PF_W, 0, 0, 0, sizeof file, sizeof file, getpagesize()},
			{PT_DYNAMIC, PF_R | PF_W, AT(dynamic), AT(dynamic), 0, sizeof file.dynamic, sizeof file.dynamic, 8},
			// Without this one, the loader would make every thread's stack executable.
			{.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W},
		},
		.dynamic = {
			{DT_HASH, {AT(hash)}}, {DT_SYMTAB, {AT(symbols)}}, {DT_SYMENT, {sizeof *file.symbols}},
			{DT_STRTAB, {AT(names)}}, {DT_STRSZ, {sizeof file.names}}, {DT_SONAME, {NAME(library)}},
		},
		.symbols[1] = {
			.st_name = NAME(symbol), .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
			.st_shndx = SHN_ABS, .st_value = (uintptr_t)gonvtx_admit_guest,
		},
		.hash = {1, 2, 1}, // one bucket and two symbols, and the bucket has the second
	};
	snprintf(file.names.symbol, sizeof file.names.symbol, "%s", entry_point);
	snprintf(file.names.library, sizeof file.names.library, "%s", name);
	return file;
}

// Returns whether libraries that have not used NVTX yet will find gonvtx.
int gonvtx_offer(const char *name) {
	enum { CLOSE_ON_EXEC = 1 };
	int descriptor = syscall(SYS_memfd_create, name, CLOSE_ON_EXEC);
	if (descriptor < 0)
		return 0;
	library_file file = make_library(name);
	// The loader remembers this path too, so it must not be one that the program could use for another file.
	char path[64];
	snprintf(path, sizeof path, "/proc/self/fd/.//./%d", descriptor);
	void *library = write(descriptor, &file, sizeof file) == sizeof file ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
	close(descriptor);
	// A loader before glibc 2.28 moves the symbol with the library, and musl's does not find it by name.
	if (!library || dlsym(library, entry_point) != (void *)gonvtx_admit_guest || dlopen(name, RTLD_LAZY) != library) {
		dlerror();
		return 0;
	}
	// This is C's environment. Go's, and so that of the processes which Go starts, stays as it is.
	return setenv("NVTX_INJECTION64_PATH", name, 1) == 0;
}
