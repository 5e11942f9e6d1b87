// Package inject is the back end for a tool that injects itself through
// NVTX_INJECTION64_PATH, such as nsys. It holds all of the library's cgo.
package inject
