//go:build !go1.27

package metrics

// A profileRecord has the layout of Go 1.26's internal/profilerecord.MemProfileRecord.
type profileRecord struct {
	allocBytes, freeBytes int64
	allocObjects, _       int64
	stack                 []uintptr
}

func (r *profileRecord) contents() (allocated, []uintptr) {
	return allocated{uint64(r.allocBytes), uint64(r.allocObjects), uint64(r.allocBytes - r.freeBytes)}, r.stack
}
