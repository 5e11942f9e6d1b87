// Package event is the vocabulary of the timeline. The library writes these events and the analysis reads them,
// and the two meet nowhere else.
//
// An [Event] is something that the runtime or gonvtx did. Two tables describe all of them: kinds.go has a [Spec] for
// each [Kind], and the tags of Event's struct give each kind its fields. The writer and the reader both walk those
// tables. An event names its [Stack] by a [StackID], which an event of kind StackDefinition defines.
//
// Three kinds of data are too frequent to be written one by one. Each travels as text inside another event, and the
// comment of its type gives the encoding:
//
//   - a [Packer] holds waits, C calls and CPU samples;
//   - a [GPUPacker] holds the GPU's work, as values of [GPURecord];
//   - a [NativeBatch] holds samples of C code.
//
// Those three run inside the profiled program, so they reuse their memory. Each is for one goroutine at a time.
//
// Names and numbers here are stored in users' reports, so none may change. A reader passes over the marks and
// fields that it does not know, so new ones can be added.
package event
