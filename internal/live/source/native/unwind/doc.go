// Package unwind turns a copy of a thread's registers and stack into the C
// functions that it was in. It works inside the process, on Linux on amd64.
//
// Libraries come without frame pointers, but all have the tables with which C++
// exceptions unwind. For an address, those say where the caller's frame is.
//
//   - libraries.go finds the library of an address, from /proc/self/maps.
//   - tables.go finds the function's entry in the library's tables, and rules.go runs
//     the entry's program up to that address.
//   - walk.go applies the resulting rules to the copy, frame after frame.
//   - symbols.go looks the functions up in the libraries' files.
//
// A library can be unloaded at any moment. So all memory is read through the
// kernel (memory.go), nothing that is read is trusted, and the loader is never asked.
package unwind
