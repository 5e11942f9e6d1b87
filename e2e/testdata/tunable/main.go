// Tunable prints a rate that depends only on its settings, so that a test of gonvtx tune needs no
// quiet machine. With the argument "troubled", some settings make it fail, hang or grow.
package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

var kept [][]byte

func main() {
	switch os.Args[1] {
	case "child":
		time.Sleep(time.Hour)
	case "grow":
		grow()
	}
	// Enough garbage for gonvtx tune to try every GOGC.
	for range 300 {
		kept = [][]byte{make([]byte, 256<<10)}
	}
	input, _ := io.ReadAll(os.Stdin)
	logRun(string(input))
	switch gogc := os.Getenv("GOGC"); {
	case gogc == "400" && os.Args[1] == "stuck", os.Args[1] == "stuck when profiled" && isProfiled():
		signal.Ignore(os.Interrupt)
		hang()
	// One setting alone is the fastest. A tie would be decided by peaks of memory, which vary from run to run.
	case gogc == "400" && runtime.GOMAXPROCS(0) == 2 && os.Args[1] != "flat":
		fmt.Println("rate: 300")
	case gogc == "200" && os.Args[1] == "troubled":
		fmt.Println("rate: 900")
		os.Exit(3)
	case gogc == "800" && os.Args[1] == "troubled":
		hang()
	case gogc == "1600" && os.Args[1] == "troubled":
		grow()
	default:
		fmt.Println("rate: 100")
	}
}

// logRun appends a line to the file "runs" in the working folder.
func logRun(text string) {
	log, err := os.OpenFile("runs", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		panic(err)
	}
	defer log.Close()
	fmt.Fprintf(log, "profiled=%t %s\n", isProfiled(), text)
}

func isProfiled() bool { return os.Getenv("GO_NVTX_CALLBACKS") != "" }

// hang starts a child in another session, which a signal to the process group would miss.
func hang() {
	child := exec.Command(os.Args[0], "child")
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := child.Start(); err != nil {
		panic(err)
	}
	os.WriteFile("pids", fmt.Appendln(nil, os.Getpid(), child.Process.Pid), 0o666)
	time.Sleep(time.Hour)
}

func grow() {
	for range 400 {
		block := make([]byte, 1<<20)
		for i := 0; i < len(block); i += os.Getpagesize() {
			block[i] = 1
		}
		kept = append(kept, block)
	}
	time.Sleep(time.Hour)
	runtime.KeepAlive(kept)
}
