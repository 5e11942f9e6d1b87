// Package util shares its name, and one function's, with another package.
package util

import "github.com/gonvtx/gonvtx/nvtx"

// Load is in both.
func Load() { defer nvtx.Func().End() }
