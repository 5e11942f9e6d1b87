package event

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the table in the manual")

func TestManualHasTheTable(t *testing.T) {
	const path, head = "../../docs/reference/formats.md", "| message | callback | is | fields |\n|---|---|---|---|\n"
	callbacks := map[Topics]string{0: "any", TopicContext: "any", TopicGC: "gc", TopicAllocs: "alloc", TopicAllocSites: "alloc", TopicFrees: "free", TopicSched: "sched", TopicCode: "sched"}
	want := head
	for kind := range KindCount {
		s := kind.Spec()
		if s.Domain == "" {
			continue
		}
		message, fields := s.Message, []string{}
		if s.HasDetail() {
			message += "…"
		}
		for _, f := range s.Fields {
			fields = append(fields, "`"+f.Name+"`")
		}
		want += fmt.Sprintf("| `%s` | %s | %s | %s |\n", message, callbacks[s.Topic], s.Meaning, strings.Join(fields, ", "))
	}
	page, _ := os.ReadFile(path)
	before, rest, _ := strings.Cut(string(page), head)
	rows, after, _ := strings.Cut(rest, "\n\n")
	if got := head + rows + "\n"; *update {
		os.WriteFile(path, []byte(before+want+"\n"+after), 0o666)
	} else if got != want {
		t.Errorf("%s is out of step; -update rewrites it. Got\n%s\nwant\n%s", path, got, want)
	}
}

func TestNumbersComeBeforeText(t *testing.T) {
	for kind := range KindCount {
		for i, f := range kind.Spec().Fields {
			if i > 0 && !f.IsText && kind.Spec().Fields[i-1].IsText {
				t.Errorf("%v: got the number %s after text, want it before", kind, f.Name)
			}
		}
	}
}

func packed() (events []Event, carrier Event) {
	var p Packer
	for round := range int64(3) {
		for kind := range KindCount {
			if e := (Event{Kind: kind, Exact: true, Start: 5000 - 1000*round + int64(kind), End: 9000}); kind.Packable() {
				for i, f := range kind.Spec().packedFields() {
					if f.IsText {
						*f.Text(&e) = f.Name[:round]
					} else {
						*f.Number(&e) = uint64(i) << (20 * round)
					}
				}
				p.Add(&e)
				events = append(events, e)
			}
		}
	}
	return events, p.Carrier()
}

func TestPacking(t *testing.T) {
	want, carrier := packed()
	var got []Event
	if err := Unpack(&carrier, func(e *Event) { got = append(got, *e) }); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v and\n%+v\nwant\n%+v", err, got, want)
	}
}

func FuzzUnpack(f *testing.F) {
	_, carrier := packed()
	for _, seed := range testenv.Mutants(2000, carrier.Packed) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		count := 0
		if Unpack(&Event{Packed: text}, func(*Event) { count++ }); count > len(text) {
			t.Errorf("got %d events from %d bytes, want fewer", count, len(text))
		}
	})
}

func FuzzDefinition(f *testing.F) {
	for _, seed := range testenv.Mutants(1000, Stack{{"main.f", "/a b/é.go", 7, MainModule}, {"runtime.GC", "", 0, System}}.Definition(9)) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if id, want, err := (Frames{}).ParseDefinition(text); err == nil {
			if again, got, err := (Frames{}).ParseDefinition(want.Definition(id)); again != id || !reflect.DeepEqual(got, want) {
				t.Errorf("got stack %d, %v and %v; want %d, %v", again, got, err, id, want)
			}
		}
	})
}
