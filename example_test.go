package gonvtx_test

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"runtime"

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

func ExampleStart() {
	var recording bytes.Buffer
	capture, err := gonvtx.Start(gonvtx.Config{Callbacks: "all", Writer: &recording})
	if err != nil {
		log.Fatal(err)
	}
	runtime.GC()
	if err := capture.Stop(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(bytes.Contains(recording.Bytes(), []byte("GC forced")))
	// Output: true
}
