package run

import (
	"bytes"
	"debug/buildinfo"
	"os"
	"runtime/debug"
	"slices"

	"github.com/gonvtx/gonvtx/internal/live/capture"
)

// LacksCgo is true only of a Go binary that is known to be built without cgo.
func LacksCgo(path string) bool {
	info, err := buildinfo.ReadFile(path)
	return err == nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "CGO_ENABLED", Value: "0"})
}

// A hookState is what a binary has of gonvtx.
type hookState uint8

const (
	// mayHaveHooks is also the state of what is no Go binary, since it may start one.
	mayHaveHooks hookState = iota
	noHooks
	hooksWithoutGPU
)

// hooksIn looks for the names of the variables that the hooks read.
func hooksIn(path string) hookState {
	if _, err := buildinfo.ReadFile(path); err != nil {
		return mayHaveHooks
	}
	content, err := os.ReadFile(path)
	switch {
	case err != nil:
		return mayHaveHooks
	case !bytes.Contains(content, []byte(capture.ControlVariable)):
		return noHooks
	case !bytes.Contains(content, []byte(capture.GPUVariable)):
		return hooksWithoutGPU
	}
	return mayHaveHooks
}
