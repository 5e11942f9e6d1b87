//go:build library

package main

import (
	"log"

	"github.com/gonvtx/gonvtx"
)

func init() {
	finish = gonvtx.Shutdown
	capture = func() {
		c, err := gonvtx.Start(gonvtx.Config{Callbacks: "all", Output: "run.json"})
		if err != nil {
			log.Fatal(err)
		}
		kernel()
		c.Stop()
	}
}
