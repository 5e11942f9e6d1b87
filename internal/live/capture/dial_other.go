//go:build !linux && !darwin

package capture

import "os"

func dial(string) *os.File { return nil }
