package main

import (
	"fmt"
	"image/color"
	"math"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/nvtx"
	"github.com/gonvtx/gonvtx/threads"
)

var (
	registered = domain.Register("registered")
	category   = domain.NameCategory(7, "seven")
	counter    = domain.NewCounter("level")
)

func init() {
	scenarios["annotations"] = annotations
	scenarios["timed"] = timed
	scenarios["late"] = late
	scenarios["cost"] = cost
	scenarios["neighbour"] = neighbour
	scenarios["threads"] = nameThreads
	scenarios["capture"] = capture
}

type worker struct{}

func (*worker) method() { defer domain.Func().End() }

func annotations() {
	nvtx.Initialize()
	nvtx.Mark("default mark", nvtx.Category(nvtx.NameCategory(2, "two")))
	nvtx.Func().End()
	nvtx.PackageDomain().Mark("in package")
	new(worker).method()
	domain.Mark("styled", nvtx.Color(0xff102030), nvtx.Category(category))
	domain.Mark("color of", nvtx.ColorOf(color.NRGBA{R: 1, G: 2, B: 3, A: 255}))
	domain.Mark("ignored", nvtx.Message(registered))
	nvtx.Mark("ignored", nvtx.Message(registered))
	_, _, line, _ := runtime.Caller(0)
	domain.Mark("")
	nvtx.Start("").End()
	fact("line", line+1)

	domain.Mark("uint64", nvtx.Payload(uint64(1)<<40))
	domain.Mark("int64", nvtx.Payload(-1<<40))
	domain.Mark("double", nvtx.Payload(math.Pi))
	domain.Mark("uint32", nvtx.Payload(uint32(math.MaxUint32)))
	domain.Mark("int32", nvtx.Payload(int32(-7)))
	domain.Mark("float", nvtx.Payload(float32(1.5)))
	for _, text := range []string{"nul\x00byte", "bad\xffutf8", "größe 世界 🙂", "\"quoted\\\"\n", strings.Repeat("x", 1<<20)} {
		domain.Mark(text)
	}

	twice := domain.Start("ended twice")
	twice.End()
	other := domain.Start("outlives the second End")
	twice.End()
	domain.Mark("after the second End")
	other.End()

	stacks()
	unwinding()
	moving()
	domain.Start("open at Shutdown")
	domain.Push("pushed at Shutdown")
	gonvtx.Shutdown()
	fact("pop_after_shutdown", domain.Pop())
	domain.Mark("after Shutdown")
}

func stacks() {
	fact("outer", domain.Push("outer"))
	fact("other_domain", nvtx.Push("other domain"))
	fact("inner", domain.Push("inner"))
	fact("pop_inner", domain.Pop())
	fact("pop_other", nvtx.Pop())
	fact("pop_outer", domain.Pop())

	// A goroutine that exits while locked takes its thread along, which shows that the lock held.
	threadOf := func(f func()) uint32 {
		for {
			tid := make(chan uint32)
			go func() {
				runtime.LockOSThread()
				id := threads.Gettid()
				if int(id) == os.Getpid() { // the main thread never ends
					tid <- 0
					select {}
				}
				f()
				tid <- id
			}()
			if id := <-tid; id != 0 {
				return id
			}
		}
	}
	tid := threadOf(func() { fact("unmatched", domain.Pop()) })
	for range 1000 {
		if _, err := os.Stat(fmt.Sprint("/proc/self/task/", tid)); err != nil {
			fact("lock_held", 1)
			break
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func unwinding() {
	var wg sync.WaitGroup
	for name, leave := range map[string]func(){"panic": func() { panic("planned") }, "Goexit": runtime.Goexit} {
		wg.Add(1)
		go func() {
			defer wg.Done()
			defer func() { recover() }()
			defer domain.Start("start across " + name).End()
			domain.Push("push across " + name)
			defer domain.Pop()
			leave()
		}()
	}
	wg.Wait()
	domain.Mark("after unwinding")
}

func moving() {
	var wg sync.WaitGroup
	for range 20 {
		wg.Go(func() {
			for range 10 {
				r := domain.Start("moving start")
				time.Sleep(time.Millisecond)
				domain.Push("moving push")
				time.Sleep(time.Millisecond)
				domain.Pop()
				wg.Go(r.End)
			}
		})
	}
	wg.Wait()
}

// timed gives marks in the worst order for nsys's importer.
func timed() {
	runtime.LockOSThread()
	var times []time.Time
	for range 3 {
		r := domain.Start("live")
		times = append(times, time.Now())
		r.End()
		time.Sleep(time.Millisecond)
	}
	recorded := 0
	for _, ok := range []bool{
		domain.MarkAt(times[1], "at 1"),
		domain.MarkAt(times[0], "at 0"),
		domain.RangeAt(times[0], times[2], "0 to 2", nvtx.Payload(-3)),
		func() bool { domain.Mark("now"); return domain.MarkAt(times[2], "at 2") }(),
	} {
		if ok {
			recorded++
		}
	}
	fact("recorded", recorded)
	for range 2000 { // as close around live marks as a program can get
		before := time.Now()
		domain.Mark("close")
		domain.MarkAt(before, "close")
		domain.Mark("close")
		domain.MarkAt(time.Now(), "close")
	}
	time.Sleep(time.Millisecond)
	domain.MarkAt(time.Now(), "in order")
	counter.Set(4.5)
}

func late() {
	if nvtx.IsActive() || nvtx.Activate() == nil {
		panic("active too early")
	}
	early := domain.Start("too early")
	domain.Push("too early")
	runtime.LockOSThread()
	threads.Name(threads.Gettid(), "named early")
	os.Setenv("NVTX_INJECTION64_PATH", os.Getenv("LATE_TOOL"))
	os.Setenv("GO_NVTX_OUTPUT", os.Getenv("LATE_OUTPUT"))
	must(nvtx.Activate())
	must(nvtx.Activate())
	early.End()
	fact("pop", domain.Pop())
	domain.Mark("", nvtx.Message(registered), nvtx.Category(category))
	runtime.GC()
}

func cost() {
	huge := strings.Repeat("x", 10000)
	all := func() {
		domain.Mark("mark", nvtx.Payload(1.5), nvtx.Color(1))
		domain.Mark("")
		domain.Mark(huge)
		domain.Start("range", nvtx.Message(registered)).End()
		domain.Func().End()
		domain.Push("push", nvtx.Category(category))
		domain.Pop()
		counter.Set(1)
	}
	for range 50 {
		all()
	}
	fact("allocs", int(testing.AllocsPerRun(200, all)))
	gonvtx.Flush()
	fact("goroutines", runtime.NumGoroutine())
	gonvtx.ShutdownOnSignal()
	before := runtime.NumCgoCall()
	all()
	gonvtx.Shutdown()
	fact("cgo_calls", runtime.NumCgoCall()-before)
	fact("goroutines_after", runtime.NumGoroutine())
}

func neighbour() {
	runtime.LockOSThread()
	nvtx.Push("go outer")
	callLibrary(os.Args[2], "push_from_c")
	nvtx.Mark("go mark")
	callLibrary(os.Args[2], "pop_from_c")
	nvtx.Pop()
	callLibrary(os.Args[2], "push_from_c")
	fact("pop", nvtx.Pop())
	nvtx.Mark("go mark")
	callLibrary(os.Args[2], "pop_from_c")
}

func nameThreads() {
	runtime.LockOSThread()
	if len(os.Args) > 2 {
		threads.NameAll(func(_ uint32, index int) string { return fmt.Sprint("custom ", index) })
	}
	fact("main", os.Getpid())
	onThread := func(name string, stay bool, f func()) {
		ready := make(chan bool)
		for placed := false; !placed; placed = <-ready {
			go func() {
				runtime.LockOSThread()
				ok := int(threads.Gettid()) != os.Getpid()
				if ok {
					fact(name, threads.Gettid())
					f()
				}
				if ready <- ok; stay || !ok {
					select {}
				}
			}()
		}
	}
	onThread("pinned", true, func() { threads.Pin("launcher"); domain.Mark("on thread") })
	onThread("c_named", true, func() { nameThisThread("from C"); domain.Mark("on thread") })
	onThread("c_named_later", true, func() { domain.Mark("on thread"); gonvtx.Flush(); nameThisThread("from C later") })
	onThread("short_lived", false, func() { domain.Mark("on thread") })
	fact("c_thread", startCThread())
	for i := range 12 {
		onThread(fmt.Sprint("later_", i), true, func() {})
	}
	time.Sleep(50 * time.Millisecond)
}

// capture fills the cache of messages first, which must not keep the range from opening the capture.
func capture() {
	for i := range 9000 {
		domain.Mark(fmt.Sprint("before ", i))
	}
	// The first round has the same stacks as the one that is captured.
	for _, name := range []string{"unwanted", "wanted"} {
		gonvtx.Flush()
		end := func() { domain.Pop() }
		if os.Args[2] == "push" {
			domain.Push(name)
		} else {
			end = domain.Start(name).End
		}
		collectInside()
		end()
	}
	domain.Mark("after")
}

func collectInside() {
	for range 3 {
		domain.Push("inside")
		runtime.GC()
		domain.Pop()
	}
}
