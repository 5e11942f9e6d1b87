// Cuda plays the scenario that its argument names. Tests run it with the fake
// driver, and benchmarks with a real one. It prints "fact NAME VALUE" lines.
package main

import (
	"bytes"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/hooks/web"
)

var scenarios = map[string]func(){
	"mixed": mixed, "steady": steady, "idle": idle, "unfinished": unfinished, "flood": flood,
	"fork": fork, "killed": killed, "exit": exit, "serve": serve, "captures": captures,
	"graphs": graphs, "threads": threads,
}

func main() {
	defer gonvtx.Shutdown()
	scenarios[os.Args[1]]()
}

func fact(name string, value int64) { fmt.Println("fact", name, value) }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func number(argument int) int {
	n, err := strconv.Atoi(os.Args[argument])
	check(err)
	return n
}

func open() stream {
	loadDriver()
	startCUDA()
	return newStream()
}

func isLoaded(library string) int64 {
	maps, err := os.ReadFile("/proc/self/maps")
	check(err)
	return int64(min(bytes.Count(maps, []byte(library)), 1))
}

//go:noinline
func prepare() {
	for began := time.Now(); time.Since(began) < 4*time.Millisecond; {
	}
}

// mixed has every kind of work, on two streams. The GPU waits for prepare.
func mixed() {
	first, second := open(), newStream()
	first.makeGraph(200 * time.Microsecond)
	input := make([]byte, 64<<10)
	for range 50 {
		prepare()
		first.upload(input)
		first.clear(4096)
		first.launch(300 * time.Microsecond)
		second.follow(first)
		second.launchGraph()
		second.synchronize()
	}
}

// steady never lets the GPU idle: it queues all of its kernels at once.
func steady() {
	s := open()
	s.launch(200 * time.Millisecond) // time for the launches, on a loaded machine too
	for range 49 {
		s.launch(10 * time.Millisecond)
	}
	s.synchronize()
}

// idle never uses CUDA.
func idle() {
	time.Sleep(50 * time.Millisecond)
	fact("driver", isLoaded("libcuda.so"))
	fact("cupti", isLoaded("libcupti.so"))
}

// unfinished ends while one stream runs a long kernel, beside another that has long gaps.
func unfinished() {
	slow, quick := open(), newStream()
	for range 20 {
		slow.launch(time.Millisecond)
	}
	slow.synchronize()
	slow.launch(10 * time.Second)
	slow.launch(time.Millisecond)
	for range 10 {
		quick.launch(time.Millisecond)
		quick.synchronize()
		time.Sleep(11 * time.Millisecond)
	}
}

// flood launches many tiny kernels, and counts the allocations of the whole process meanwhile.
func flood() {
	s := open()
	launch := func(count int) {
		for i := range count {
			s.launch(time.Microsecond)
			if i%100 == 99 {
				s.synchronize()
			}
		}
		gonvtx.Flush()
	}
	launch(number(2))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	launch(number(2))
	runtime.ReadMemStats(&after)
	fact("allocations", int64(after.Mallocs-before.Mallocs))
}

func fork() {
	s := open()
	s.launch(time.Millisecond)
	fact("child", int64(s.launchInChild(20_000)))
	s.launch(time.Millisecond)
	s.synchronize()
}

// exit ends as a C library may, with no Shutdown.
func exit() {
	s := open()
	s.launch(time.Millisecond)
	s.synchronize()
	exitInC(7)
}

// killed dies while a long kernel holds back its buffer, and later buffers are in the file.
func killed() {
	slow, quick := open(), newStream()
	quick.launch(time.Millisecond)
	quick.synchronize()
	gonvtx.Flush()
	slow.launch(time.Minute)
	for range 10_000 { // enough to fill several buffers
		quick.launch(5 * time.Microsecond)
		quick.synchronize()
	}
	gonvtx.Flush()
	self, _ := os.FindProcess(os.Getpid())
	check(self.Kill())
	select {}
}

// serve uses the GPU until its stdin ends, and serves recordings at the address that it prints.
func serve() {
	s := open()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	go http.Serve(listener, web.Handler())
	go func() {
		for {
			prepare()
			s.launch(time.Millisecond)
			s.synchronize()
		}
	}()
	fmt.Println("fact port", listener.Addr().(*net.TCPAddr).Port)
	os.Stdin.Read(make([]byte, 1))
}
