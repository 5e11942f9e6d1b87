//go:build linux && cgo

package e2e

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// A rawEvent is an event of a trace at the time that the runtime gave it. Go's full decoder moves
// the first events of a generation to put them in order, and so cannot vouch for their times.
type rawEvent struct {
	name      string
	ns        int64
	goroutine int64  // that it happened on, or that it woke
	text      string // the kind of a pause, or the reason for a wait
}

// rawEvents has go tool trace list a trace's events as they were written, and returns them in order of time.
func rawEvents(t *testing.T, path string) (events []rawEvent) {
	type textID struct{ generation, id int64 }
	texts, running := map[textID]string{}, map[int64]int64{} // the second is by thread
	var ids []textID                                         // of each event
	var generation, thread, ticks, frequency, lastString int64
	for line := range strings.Lines(testenv.Run(t, "", "go", "tool", "trace", "-d=wire", path)) {
		if quoted, isText := strings.CutPrefix(strings.TrimSpace(line), "data="); isText {
			texts[textID{generation, lastString}], _ = strconv.Unquote(quoted)
			continue
		}
		name, rest, _ := strings.Cut(line, " ")
		args := map[string]int64{}
		for arg := range strings.FieldsSeq(rest) {
			key, value, _ := strings.Cut(arg, "=")
			args[key], _ = strconv.ParseInt(value, 10, 64)
		}
		ticks += args["dt"]
		switch name {
		case "EventBatch":
			generation, thread, ticks = args["gen"], args["m"], args["time"]
		case "Frequency":
			frequency = args["freq"]
		case "String":
			lastString = args["id"]
		case "GoStart":
			running[thread] = args["g"]
		case "GoStatus":
			if args["m"] == thread {
				running[thread] = args["g"]
			}
		}
		events = append(events, rawEvent{name: name, ns: ticks, goroutine: cmp.Or(args["g"], running[thread])})
		ids = append(ids, textID{generation, cmp.Or(args["kind_string"], args["reason_string"], -1)})
	}
	for i := range events {
		events[i].ns *= 1e9 / frequency
		events[i].text = texts[ids[i]]
	}
	slices.SortStableFunc(events, func(a, b rawEvent) int { return cmp.Compare(a.ns, b.ns) })
	return events
}

// lengths returns the time from each event like begin to the next like end. Their zero fields match anything.
func lengths(events []rawEvent, begin, end rawEvent) (all []int64) {
	isLike := func(e, pattern rawEvent) bool {
		return e.name == pattern.name && e.text == cmp.Or(pattern.text, e.text) &&
			e.goroutine == cmp.Or(pattern.goroutine, e.goroutine)
	}
	var start int64
	for _, e := range events {
		if isLike(e, begin) {
			start = e.ns
		} else if start != 0 && isLike(e, end) {
			all = append(all, e.ns-start)
			start = 0
		}
	}
	return all
}
