//go:build cgo && linux && (amd64 || arm64)

package gpu

/*
#cgo LDFLAGS: -ldl -lpthread
#include <dlfcn.h>
#include <stdlib.h>
#include "abi.h"
#include "shim.h"
*/
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"unsafe"
)

// CUPTI's API versions. From CUDA 13 on they are the release, as in 130200.
const (
	// oldestVersion is that of CUDA 12.0, which shares it with 11.8.
	oldestVersion = 18
	// firstOfLate12 is that of CUDA 12.6.
	firstOfLate12 = 24
	// firstToSurviveRefusal is that of CUDA 12.9. Earlier ones crash if they ask for a buffer and get none.
	firstToSurviveRefusal = 27
	firstOfCUDA13         = 130000
	// firstToJoinGraphs is that of CUDA 13.1 Update 1. See graphJoiner.
	firstToJoinGraphs = 130101
	// firstUnknown is that of CUDA 14, whose records nobody has checked.
	firstUnknown = 140000
)

// The major releases of CUDA whose CUPTI gonvtx can read.
const oldestMajor, newestMajor = 12, 13

var errInUse = errors.New("another profiler or debugger is using CUPTI in this process")

// chosen is the copy that the last capture used, and the setting that led to it.
// It spares later captures the search.
var chosen struct {
	setting string
	Library
}

// loadedLibrary returns the path of the loaded library whose file's name has that prefix, or "".
func loadedLibrary(prefix string) string {
	text := C.CString(prefix)
	defer C.free(unsafe.Pointer(text))
	path := (*C.char)(C.calloc(pathBytes, 1))
	defer C.free(unsafe.Pointer(path))
	C.gonvtx_gpu_loaded(text, path, pathBytes)
	return C.GoString(path)
}

// pathBytes is Linux's limit for a path.
const pathBytes = 4096

// subscribe makes gonvtx the user of a copy of CUPTI: the one at path, if that
// is not empty, or else the best that works. The driver must be loaded.
func subscribe(path string) (Library, error) {
	// The driver loads such a tool later, and it would find CUPTI taken.
	if os.Getenv("CUDA_INJECTION64_PATH") != "" {
		return Library{}, fmt.Errorf("%w (CUDA_INJECTION64_PATH is set)", errInUse)
	}
	driverPath := C.CString(loadedLibrary(driverPrefix))
	defer C.free(unsafe.Pointer(driverPath))
	driver := int(C.gonvtx_gpu_open_driver(driverPath))
	if driver == 0 {
		return Library{}, fmt.Errorf("%s is not a working CUDA driver", C.GoString(driverPath))
	}
	if chosen.Path != "" && chosen.setting == path {
		return subscribeTo(chosen.Path, driver)
	}
	library, err := search(path, driver)
	chosen.setting, chosen.Library = path, library
	return library, err
}

func search(path string, driver int) (Library, error) {
	// Two copies would both hook the driver, so one that is loaded is the only choice.
	if path := cmp.Or(path, loadedLibrary(cuptiPrefix)); path != "" {
		return subscribeTo(path, driver)
	}
	var first error
	// A driver runs the CUPTI of its own major release, and of earlier ones.
	for major := min(driver/1000, newestMajor); major >= oldestMajor; major-- {
		for path := range Copies(major) {
			library, err := subscribeTo(path, driver)
			if err == nil || errors.Is(err, errInUse) {
				return library, err
			}
			first = cmp.Or(first, err)
		}
		// The loader's cache may know a folder that the search does not.
		if library, err := subscribeTo(fmt.Sprintf("%s.%d", cuptiPrefix, major), driver); err == nil {
			return library, nil
		}
	}
	switch {
	case driver/1000 < oldestMajor:
		return Library{}, fmt.Errorf("the driver is for CUDA %s, and gonvtx needs 12 or later", releaseOfDriver(driver))
	case first != nil:
		return Library{}, fmt.Errorf("%w: %w", errNoCopy, first)
	}
	return Library{}, fmt.Errorf("%w, which is for CUDA %s", errNoCopy, releaseOfDriver(driver))
}

func subscribeTo(path string, driver int) (Library, error) {
	text := C.CString(path)
	defer C.free(unsafe.Pointer(text))
	why := (*C.char)(C.calloc(pathBytes, 1))
	defer C.free(unsafe.Pointer(why))
	version := int(C.gonvtx_gpu_load(text, why, pathBytes))
	switch {
	case version == 0:
		return Library{}, fmt.Errorf("cannot load CUPTI: %s", C.GoString(why))
	case version < oldestVersion || version >= firstUnknown:
		return Library{}, fmt.Errorf("%s has API version %d, and gonvtx reads those of CUDA 12 and 13", path, version)
	}
	library := Library{Path: path, Release: releaseOfCUPTI(version), version: version}
	switch status := C.gonvtx_gpu_subscribe(); status {
	case C.ABI_SUCCESS:
		return library, nil
	case C.ABI_HAS_SUBSCRIBER:
		return Library{}, errInUse
	case C.ABI_NOT_INITIALIZED:
		return Library{}, fmt.Errorf("%s is for CUDA %s, and does not start with this driver, which is for CUDA %s",
			path, library.Release, releaseOfDriver(driver))
	default:
		return Library{}, refusal(path, status)
	}
}

func refusal(path string, status C.int) error {
	return fmt.Errorf("%s refuses with %s", path, C.GoString(C.gonvtx_gpu_error(status)))
}

func releaseOfDriver(version int) string { return fmt.Sprintf("%d.%d", version/1000, version%1000/10) }

func releaseOfCUPTI(version int) string {
	switch {
	case version >= firstOfCUDA13:
		return fmt.Sprintf("%d.%d", version/10000, version/100%100)
	case version >= firstOfLate12:
		return "12.6 to 12.9"
	}
	return "12.5 or earlier"
}

// Probe loads the driver, and returns the copy of CUPTI that a capture with
// that setting would use. It is for the command, and never for a user's program.
func Probe(path string) (Library, error) {
	name := C.CString(driverPrefix + ".1")
	defer C.free(unsafe.Pointer(name))
	if C.dlopen(name, C.RTLD_LAZY) == nil {
		return Library{}, ErrNoDriver
	}
	library, err := subscribe(path)
	if err == nil {
		C.gonvtx_gpu_detach()
	}
	return library, err
}
