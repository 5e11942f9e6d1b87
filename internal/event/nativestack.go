package event

import (
	"slices"
	"strings"
)

// systemLibraries begin the names of the libraries that all C and C++ code calls,
// in glibc and musl. Like Go's standard library, they are not where a user looks.
var systemLibraries = []string{
	"libc.so", "libc-", "libc.musl", "libm.so", "libm-", "libpthread", "libdl.so", "libdl-", "librt.so", "librt-",
	"ld-", "libstdc++", "libc++", "libgcc_s", "[vdso]",
}

// systemNamespaces begin the names of the like in C++. They are compiled into their users, and have its locks and pools of threads.
var systemNamespaces = []string{"std::", "__gnu_cxx::", "absl::", "AbslInternal", "boost::", "Eigen::EventCount", "Eigen::ThreadPool"}

// IsOfCSystem reports whether a frame is of C's or C++'s standard library or its like, or the loader's.
func (f *Frame) IsOfCSystem() bool {
	return f.Origin == Native && (startsWithAny(f.File, systemLibraries) || startsWithAny(f.Function, systemNamespaces))
}

func startsWithAny(name string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// HasName reports whether a C function is known by more than its library and offset.
func (f *Frame) HasName() bool {
	return f.Function != f.File && !strings.HasPrefix(f.Function, f.File+"+0x")
}

// NativeSite returns the index of the C frame that a programmer would look at, or -1
// if there is none. It is the innermost outside the C library and its like, if there is one.
// If that has no name, it is the nearest caller in the same library that has.
func (s Stack) NativeSite() int {
	depth := slices.IndexFunc(s, func(f *Frame) bool { return f.Origin != Native })
	if depth < 0 {
		depth = len(s)
	}
	site := slices.IndexFunc(s[:depth], func(f *Frame) bool { return !f.IsOfCSystem() })
	if site < 0 && depth > 0 {
		site = 0
	}
	for i := site; i >= 0 && i < depth && s[i].File == s[site].File; i++ {
		if s[i].HasName() {
			return i
		}
	}
	return site
}

// lockFunctions take a lock, and so let one thread at a time go on. A wait for a
// condition or a semaphore is in the same system call, and may be for anything.
var lockFunctions = []string{
	"pthread_mutex_lock", "pthread_mutex_timedlock", "pthread_mutex_clocklock", "mtx_lock", "mtx_timedlock",
	"pthread_rwlock_rdlock", "pthread_rwlock_wrlock", "pthread_rwlock_timedrdlock", "pthread_rwlock_timedwrlock",
	"pthread_rwlock_clockrdlock", "pthread_rwlock_clockwrlock", "pthread_spin_lock", "flock", "lockf", "lll_lock_wait_private",
}

// TakesCLock reports whether the innermost frames are of the C library's function for taking a lock.
func (s Stack) TakesCLock() bool {
	for _, f := range s {
		if !f.IsOfCSystem() {
			break
		}
		if slices.Contains(lockFunctions, strings.TrimLeft(f.Function, "_")) {
			return true
		}
	}
	return false
}
