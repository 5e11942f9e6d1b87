//go:build !linux && !darwin

package control

import "os"

func dial(string) *os.File { return nil }
