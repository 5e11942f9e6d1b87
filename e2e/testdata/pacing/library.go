//go:build library

package main

import "github.com/gonvtx/gonvtx"

func init() { finish = gonvtx.Shutdown }
