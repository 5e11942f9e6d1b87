package main

/*
#cgo LDFLAGS: -ldl
#include <stdlib.h>
#include "native.h"
*/
import "C"

import "unsafe"

func nameThisThread(name string) { C.name_this_thread(C.CString(name)) }
func startCThread() int          { return int(C.start_c_thread()) }
func sayAtExit()                 { C.say_at_exit() }
func callNothing()               { C.nothing() }

func callLibrary(path, function string) int {
	cpath, cfunction := C.CString(path), C.CString(function)
	defer C.free(unsafe.Pointer(cpath))
	defer C.free(unsafe.Pointer(cfunction))
	return int(C.call_library(cpath, cfunction))
}
