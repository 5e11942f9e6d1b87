package nvtx_test

import (
	"fmt"

	"github.com/gonvtx/gonvtx/nvtx"
)

var domain = nvtx.NewDomain("trainer")

func Example() {
	defer domain.Func().End()
	for step := range 3 {
		r := domain.Start("step", nvtx.Payload(step))
		domain.Mark("loaded")
		r.End()
	}
}

func ExampleDomain_Push() {
	domain.Push("epoch", nvtx.Color(0xff76b900))
	defer domain.Pop()
}

func ExampleIsActive() {
	if nvtx.IsActive() { // the message costs nothing unless it is recorded
		domain.Mark(fmt.Sprintf("resized to %d×%d", 640, 480))
	}
}
