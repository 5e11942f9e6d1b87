package run

import (
	"bytes"
	"debug/buildinfo"
	"io"
	"os"
	"runtime/debug"
	"slices"
)

// LacksCgo is true only of a Go binary that is known to be built without cgo.
func LacksCgo(path string) bool {
	info, err := buildinfo.ReadFile(path)
	return err == nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "CGO_ENABLED", Value: "0"})
}

// lacks is true only of a Go binary without the name of a variable, and so without
// the hooks that read it. What is no Go binary may start one that has them.
func lacks(path, variable string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	if _, err := buildinfo.Read(file); err != nil {
		return false
	}
	// In parts, since a binary with CUDA's libraries in it can take a gigabyte. They overlap by a name.
	const partSize = 1 << 20
	part := make([]byte, partSize+len(variable))
	for offset := int64(0); ; offset += partSize {
		n, err := file.ReadAt(part, offset)
		if bytes.Contains(part[:n], []byte(variable)) {
			return false
		}
		if err != nil {
			return err == io.EOF
		}
	}
}
