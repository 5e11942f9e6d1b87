// Scenario is the program that the end-to-end tests profile. Its first argument
// picks what it does. It tells the test what it saw in lines of "fact NAME VALUE".
package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/nvtx"
)

var (
	domain    = nvtx.NewDomain("test")
	scenarios = map[string]func(){}
	//lint:ignore U1000 storing here puts garbage on the heap
	garbage []byte
)

func main() {
	defer gonvtx.Shutdown()
	scenarios[os.Args[1]]()
}

func fact[T int | int64 | uint32 | uint64](name string, value T) { fmt.Println("fact", name, value) }

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func goroutineID() uint64 {
	text := make([]byte, 64)
	id, err := strconv.ParseUint(strings.Fields(string(text[:runtime.Stack(text, false)]))[1], 10, 64)
	must(err)
	return id
}

func churn(megabytes int) {
	for range megabytes * 64 {
		garbage = make([]byte, 16<<10)
	}
}
