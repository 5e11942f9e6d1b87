//go:build go1.27 && !go1.28

package metrics

// A profileRecord has the layout of Go 1.27's internal/profilerecord.MemProfileRecord.
type profileRecord struct {
	objectSize                int64
	allocObjects, freeObjects int64
	stack                     []uintptr
}

func (r *profileRecord) contents() (allocated, []uintptr) {
	size, all, freed := uint64(r.objectSize), uint64(r.allocObjects), uint64(r.freeObjects)
	return allocated{size * all, all, size * (all - freed)}, r.stack
}
