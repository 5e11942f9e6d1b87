// Package inject is both ends of NVTX's way of finding a tool.
//
// Most of it is the back end for a tool that injects itself through
// NVTX_INJECTION64_PATH, such as nsys. Where there is no tool, offer.c and the
// files named guests make gonvtx the tool of C libraries, for the recorder.
package inject

// OwnLibrary is what Offer sets NVTX_INJECTION64_PATH to. It means nothing in another process.
const OwnLibrary = "libgonvtx-recorder.so"
