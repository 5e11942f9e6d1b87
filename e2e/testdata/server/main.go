// Server serves on loopback until a signal, and knows nothing of gonvtx.
package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

func main() {
	signals := make(chan os.Signal, 1)
	if os.Args[1] == "graceful" {
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	}
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { runtime.GC() }))
	fmt.Println(server.URL)
	select {
	case <-signals:
		server.Close()
		time.Sleep(200 * time.Millisecond)
		fmt.Println("goodbye")
		os.Exit(5)
	case <-time.After(3 * time.Minute):
	}
}
