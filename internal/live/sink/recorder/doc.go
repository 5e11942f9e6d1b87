// Package recorder is the back end for runs without a tool. It streams events
// to a file in Chrome's trace-event JSON; docs/reference/formats.md gives the format.
//
// The caller formats its event (events.go, json.go) into a shard, which is a buffer that its thread shares with few
// others. stacks.go keeps each thread's pushed ranges, and lanes.go writes the GPU's records and the viewers' slices.
// A goroutine writes all shards out every 50 ms, and whoever fills a shard writes it at once. The output (output.go)
// holds the text to the size limit, and passes it to a file (file.go) or to a pipe or a Writer (stream.go).
//
// Any goroutine may record. One thread's events keep their order, but the file as a whole is not in order of time.
// On Linux the shards are off the Go heap. A slow destination holds the program up, and loses no event until it fails
// or stalls for seconds. The recorder then asks the capture to stop.
package recorder
