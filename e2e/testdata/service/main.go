// Service does what real services do to gonvtx watch, as its argument says.
package main

// #include <unistd.h>
import "C"

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/gonvtx/gonvtx/nvtx"
)

func work() {
	defer nvtx.Start("kernel").End()
	time.Sleep(time.Millisecond)
}

// await returns once a window is open, or closed.
func await(isOpen bool) {
	for nvtx.IsActive() != isOpen {
		work()
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	switch os.Args[1] {
	case "setuid": // and then it starts afresh, as gosu does
		const nobody = 65534
		must(syscall.Setuid(nobody))
		must(syscall.Exec("/proc/self/exe", []string{"service", "steady"}, os.Environ()))
	case "kill-helpers": // one in every window
		for {
			helper := exec.Command("/proc/self/exe", "helper")
			must(helper.Start())
			await(true)
			for range 20 {
				work()
			}
			must(helper.Process.Kill())
			helper.Wait()
			await(false)
		}
	case "helper":
		time.Sleep(time.Minute)
		return
	case "exit":
		await(true)
		return
	case "long-kernel":
		await(true)
		await(false)
		fmt.Println("in the kernel")
		defer nvtx.Start("kernel").End()
		for {
			C.sleep(600)
		}
	}
	for {
		work()
	}
}
