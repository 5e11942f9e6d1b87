// Package load reads a profile into the types of package model. It tells the formats apart by content, and never
// modifies its input.
//
// [File] unpacks any gzip, and format.go chooses one of three readers:
//
//   - A recording is cut into events by scanner.go, and recording.go pairs the halves of its ranges. json.go and
//     usual.go stand in for encoding/json, which is too slow for millions of events.
//   - A SQLite export is read a table at a time by export.go and cuda.go. A .nsys-rep is exported first.
//   - A Go execution trace goes through a [TraceDecoder].
//
// The caller lends the exporter and the decoder in [Options], so this package starts no program.
//
// The first two readers queue their marks and ranges for an interpreter (annotation.go), so that gonvtx's events
// mean the same in both. The interpreter passes the runtime's events to runtime.go, the GPU's to gpu.go, and samples of
// C code to native.go. All of them add to one builder, which makes the [model.Report].
//
// An input may be damaged in any way. A recording that is cut short gives what it holds, and the report says so.
// An input that is over a limit (limits.go) is refused as soon as that shows.
package load
