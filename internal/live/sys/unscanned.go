package sys

import "unsafe"

// Unscanned returns a zero T whose pointers the collector does not follow. Every GC
// cycle of the program marks gonvtx's tables, and with this a table costs next to nothing.
// Each pointer must be into the T itself, or to something that outlives every use of the T.
func Unscanned[T any]() *T { return &UnscannedSlice[T](1)[0] }

// UnscannedSlice is Unscanned for that many, at least one.
func UnscannedSlice[T any](length int) []T {
	const wordBytes = 8
	words := make([]uint64, (uintptr(length)*unsafe.Sizeof(*new(T))+wordBytes-1)/wordBytes)
	return unsafe.Slice((*T)(unsafe.Pointer(&words[0])), length)
}
