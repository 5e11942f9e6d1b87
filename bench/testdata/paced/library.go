//go:build library

package main

import _ "github.com/gonvtx/gonvtx"
