package gonvtx

import (
	"embed"
	_ "unsafe" // for go:linkname
)

// source is the library's own code, which "gonvtx build" compiles into other
// programs wherever the command was installed from. Only a package in the
// module's root can embed it. The command reaches it by linkname; nothing else
// refers to it, so the linker leaves it out of every other program.
//
//go:embed go.mod go.sum *.go gcwatch hooks nvtx threads internal/event internal/live
//go:linkname source
//lint:ignore U1000 the command links to it
var source embed.FS
