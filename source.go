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
//go:embed go.mod go.sum env.go gonvtx.go gcwatch/*.go hooks/*.go hooks/wall/*.go nvtx/*.go threads/*.go
//go:embed internal/backend/*.go internal/clock/*.go internal/control/*.go internal/core/*.go
//go:embed internal/inject/*.go internal/inject/*.[ch] internal/optional/*.go internal/osthread/*.go
//go:embed internal/outfile/*.go internal/own/*.go internal/recorder/*.go internal/vocab/*.go internal/warn/*.go
//go:linkname source
//lint:ignore U1000 the command links to it
var source embed.FS
