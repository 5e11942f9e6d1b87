//go:build linux && cgo

package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	reader "github.com/gonvtx/gonvtx/internal/analysis/load"
	vocabulary "github.com/gonvtx/gonvtx/internal/event"
)

// runtimeEvents reads a report with the command's own reader.
func (b tool) runtimeEvents(t *testing.T, path string) (events []vocabulary.Event) {
	if !b.isRecorder() {
		export := filepath.Join(t.TempDir(), "run.sqlite")
		check(t, b.nsys.Export(t.Context(), path, export))
		path = export
	}
	check(t, reader.Events(t.Context(), path, func(_ uint32, e *vocabulary.Event) { events = append(events, *e) }))
	return events
}

func TestEveryKindAndFieldComesBack(t *testing.T) {
	under(t, exactTools(), func(t *testing.T, b tool) {
		o := b.profile(t, job{args: []string{built(t, "vocabulary", "go", "build", "./testdata/vocabulary")}})
		read := b.runtimeEvents(t, o.report)
		kinds := []vocabulary.Kind{vocabulary.Shutdown}
		for line := range strings.Lines(o.stdout) {
			var want vocabulary.Event
			_, text, ok := strings.Cut(line, "event {")
			if !ok {
				continue
			}
			check(t, json.Unmarshal([]byte("{"+text), &want))
			kinds = append(kinds, want.Kind)
			i := slices.IndexFunc(read, func(e vocabulary.Event) bool { return e.Kind == want.Kind })
			if i < 0 {
				t.Errorf("got no %v, want one", want.Kind)
				continue
			}
			got := read[i]
			within(t, fmt.Sprint("error in the length of ", want.Kind), got.End-got.Start-(want.End-want.Start), -tolerance, tolerance)
			if got.Start, got.End, got.Exact = want.Start, want.End, got.Exact || len(got.Kind.Spec().Fields) == 0; got.Kind == vocabulary.StackDefinition {
				got.Detail = ""
			}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got  %+v\nwant %+v", got, want)
			}
		}
		for kind := range vocabulary.KindCount {
			if kind.Spec().Domain != "" && !slices.Contains(kinds, kind) {
				t.Errorf("got no %v from the program, want every kind", kind)
			}
		}
	})
}

// sitesOf returns the functions of the sites of one kind's events, and fails on a stack that is not defined.
func sitesOf(t *testing.T, events []vocabulary.Event, kind vocabulary.Kind) (sites []string) {
	stacks := map[vocabulary.StackID]vocabulary.Stack{vocabulary.NoStack: nil}
	for _, e := range events {
		if e.Kind == vocabulary.StackDefinition {
			stacks[e.Stack] = e.Frames
		}
	}
	for _, e := range events {
		if s, defined := stacks[e.Stack]; e.Kind == kind && !defined {
			t.Errorf("got no definition of the stack of %+v, want one", e)
		} else if e.Kind == kind && s.Site() >= 0 {
			sites = append(sites, s[s.Site()].Function)
		}
	}
	return sites
}

// The stacks were first defined before nsys began to record.
func TestLateCaptureHasItsStacks(t *testing.T) {
	under(t, []string{"2025.3", "2026.1"}, func(t *testing.T, b tool) {
		o := b.profile(t, job{
			args: []string{scenario(t), "capture", "start"}, env: allCallbacks,
			nsysFlags: []string{"--capture-range=nvtx", "--nvtx-capture=wanted@test", "--capture-range-end=stop"},
		})
		contains(t, fmt.Sprint(sitesOf(t, b.runtimeEvents(t, o.report), vocabulary.Blocked)), "main.collectInside")
		var shown []string
		for _, e := range o.named("STW GC sweep termination") {
			shown = append(shown, string(e.fields["site"]))
		}
		contains(t, fmt.Sprint(shown), "main.collectInside (annotate.go:")
	})
}

func TestSamplesAndCallbacks(t *testing.T) {
	t.Parallel()
	program := built(t, "sampled", "go", "build", "-ldflags=-s", "./testdata/sampled")
	trusted := append([]string{"GO_NVTX_SAMPLES=on"}, allCallbacks...)
	events := tool{}.runtimeEvents(t, tool{}.profile(t, job{args: []string{program}, env: trusted}).report)
	contains(t, fmt.Sprint(sitesOf(t, events, vocabulary.Sample)), "main.compute")
	calls := map[string]int{}
	for _, site := range sitesOf(t, events, vocabulary.Call) {
		calls[site]++
	}
	equal(t, "long C calls by site", fmt.Sprint(calls), "map[main.calledBack:1 main.main:41]")
	moves := slices.DeleteFunc(events, func(e vocabulary.Event) bool { return e.Kind != vocabulary.OnThread })
	i := slices.IndexFunc(moves, func(e vocabulary.Event) bool { return e.Goroutine == 0 })
	if i < 1 || moves[i-1].Thread != moves[i].Thread {
		t.Errorf("got %+v, want C's thread given back to C after the callback", moves[max(len(moves)-2, 0):])
	}

	events = tool{}.runtimeEvents(t, tool{}.profile(t, job{args: []string{program}, env: append([]string{"GO_NVTX_SAMPLES=off"}, allCallbacks...)}).report)
	equal(t, "samples when off", len(sitesOf(t, events, vocabulary.Sample)), 0)
}
