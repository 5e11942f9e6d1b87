package gonvtx_test

import (
	"fmt"
	"os"

	"github.com/gonvtx/gonvtx"
)

func ExampleShutdown() {
	// At the top of main:
	defer gonvtx.Shutdown()
	gonvtx.ShutdownOnSignal()

	if _, err := os.Getwd(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		gonvtx.Exit(1) // in place of log.Fatal, which skips deferred calls
	}
}
