package hooks_test

import (
	"log"

	"github.com/gonvtx/gonvtx/hooks"
)

// Show the collector for one phase of the program only.
func ExampleEnableGC() {
	if err := hooks.EnableGC(hooks.GC{Cycles: true, Alloc: true}); err != nil {
		log.Print(err)
	}
	defer hooks.EnableGC(hooks.GC{})
}
