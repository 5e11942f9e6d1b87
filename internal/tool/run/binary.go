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

// lacksHooks is true only of a Go binary. Anything else may start one that has them.
func lacksHooks(path string) bool {
	if _, err := buildinfo.ReadFile(path); err != nil {
		return false
	}
	content, err := os.ReadFile(path)
	return err == nil && !bytes.Contains(content, []byte(capture.ControlVariable))
}
