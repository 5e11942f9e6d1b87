package outlet

import (
	"testing"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

func TestOrigins(t *testing.T) {
	modules := sys.Modules{Main: "app", Others: []string{"app/tools", "local", "example.com/dep.v2", library}}
	for function, want := range map[string]event.Origin{
		"main.main": 'm', "app.F": 'm', "app/load.(*T[...]).M.func1": 'm', "app/load_test.TestF": 'm', "app/load.F[net/http.Header]": 'm',
		"app/tools/gen.F": 'd', "local.F": 'd', "example.com/dep%2ev2.F": 'd', "example.com/unlisted.F": 'd', library + "/examples/x.F": 'd',
		"apple.F": 's', "runtime.GC": 's', "net/http.(*conn).serve": 's', "vendor/golang.org/x/net/idna.F": 's',
		"app/gpu._Cfunc_launch": 's', "main._gonvtxOnPanic": 's', library + ".Flush": 's', library + "/nvtx.Mark": 's',
	} {
		if got := originIn(modules, function, "f.go"); got != want {
			t.Errorf("%s: got %c, want %c", function, got, want)
		}
	}
}

func TestStacksAreDefinedOnceAndBounded(t *testing.T) {
	defined := 0
	o := New(0, 0, func(*event.Event) { defined++ })
	idOf := func(line int) event.StackID { return o.StackID(event.Stack{o.Frame("main.f", "f.go", line)}) }
	first := idOf(0)
	for line := range event.MaxStacks {
		idOf(line)
	}
	if got, want := [3]int{defined, int(idOf(0)), int(idOf(-1))}, [3]int{event.MaxStacks, int(first), int(event.OtherStacks)}; got != want {
		t.Errorf("got definitions, the first stack and one too many %v, want %v", got, want)
	}
}
