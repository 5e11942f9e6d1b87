// Package gpu turns the records of CUPTI, NVIDIA's tracing library, into
// event.GPURecords. It loads CUPTI at run time, and only into a program that
// has loaded CUDA's driver. Nothing links to either library.
//
// A [Source] is one goroutine for one capture. Its records take this way:
//
//   - driver.c waits until the program has loaded the driver.
//   - find.go lists the copies of CUPTI, and library.go takes the first that works.
//   - cupti.c switches recording on and off. CUPTI has faults that a profiler of a running server meets, and the
//     comments there give each with its remedy.
//   - buffers.c lends CUPTI the memory that it writes to. That runs on the program's threads, and never enters Go.
//   - Every 100 ms, reader.go reads the finished buffers in place, and decode.go converts each record by the layouts
//     in abi.h. graphs.go mends the correlations of graphs. The record then goes to the [Output].
//
// Missing work would look like an idle GPU. So ledger.go writes down the time for which all work was seen, and the
// spans that may lack some. audit.go finds kernels that CUPTI left out without saying so.
//
// Records do not come in order of time, and only their correlations join work to its launch. A reader that falls
// behind loses records, and never holds a launch up. Without cgo, or off Linux, unsupported.go stands in for it all.
package gpu
