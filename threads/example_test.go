package threads_test

import (
	"fmt"

	"github.com/gonvtx/gonvtx/threads"
)

func ExamplePin() {
	defer threads.Pin("launcher")()
	// The goroutine stays on this thread, as a CUDA context needs.
}

func ExampleNameAll() {
	threads.NameAll(func(tid uint32, index int) string { return fmt.Sprint("server ", index) })
}
