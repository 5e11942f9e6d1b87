package trace

import (
	"maps"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
)

// Regions and tasks that are never ended must not fill memory. At these limits
// the older half is forgotten, since those are the likeliest to have leaked.
const (
	// maxOpen applies to tasks, and to regions, and comes to about 10 MiB of each.
	maxOpen = 1 << 17
	// A goroutine with fewer open regions than this keeps them, however many others have.
	leastLeakedRegions = 1024
)

// A regionTable holds the open regions and tasks of package runtime/trace.
type regionTable struct {
	regions map[uint64][]region // by goroutine, innermost last
	tasks   map[uint64]region   // by task
	spare   []region

	openRegions int
	lost        uint64 // regions and tasks that have been forgotten, and not yet reported
}

type region struct {
	name            string
	start           int64
	goroutine, task uint64
}

func newRegionTable() regionTable {
	return regionTable{regions: map[uint64][]region{}, tasks: map[uint64]region{}}
}

func (d *decoder) annotation(e *wire.Event, g *goroutine) {
	if !d.out.Wants(event.Region) {
		return
	}
	t, task := &d.regions, e.Args[0]
	if e.Tag != wire.TagLog {
		d.rankCaller(g)
	}
	switch e.Tag {
	case wire.TagRegionBegin:
		g.adopt(d.stacks.lookup(e.Args[2]))
		open, ok := t.regions[g.id]
		if !ok {
			open, t.spare = t.spare, nil
		} else if len(open) >= leastLeakedRegions && t.openRegions >= maxOpen {
			half := len(open) / 2
			open = slices.Delete(open, 0, half)
			t.openRegions -= half
			t.lost += uint64(half)
		}
		t.openRegions++
		t.regions[g.id] = append(open, region{d.stacks.text(e.Args[1]), d.now, g.id, task})
	case wire.TagRegionEnd: // it may have begun before the trace, and nothing makes regions nest
		open, name := t.regions[g.id], d.stacks.text(e.Args[1])
		for i, r := range slices.Backward(open) {
			if r.name == name && r.task == task {
				d.emitRegion(r, d.now, false)
				t.regions[g.id] = slices.Delete(open, i, i+1)
				t.openRegions--
				break
			}
		}
	case wire.TagTaskBegin:
		if len(t.tasks) >= maxOpen {
			t.forgetOlderTasks()
		}
		t.tasks[task] = region{d.stacks.text(e.Args[2]), d.now, g.id, task}
	case wire.TagTaskEnd:
		if r, ok := t.tasks[task]; ok {
			d.emitRegion(r, d.now, true)
			delete(t.tasks, task)
		}
	case wire.TagLog:
		text := strings.Clone(d.tables.String(e.Args[2]))
		if category := d.stacks.text(e.Args[1]); category != "" {
			text = category + ": " + text
		}
		d.instants = append(d.instants, instant{kind: event.Log, at: d.now, goroutine: g.id, value: task})
		d.logs = append(d.logs, text)
	}
}

// forgetOlderTasks relies on the runtime's numbering tasks in order.
func (t *regionTable) forgetOlderTasks() {
	numbers := slices.Sorted(maps.Keys(t.tasks))
	for _, task := range numbers[:len(numbers)/2] {
		delete(t.tasks, task)
		t.lost++
	}
}

func (d *decoder) reportLostAnnotations(at int64) {
	if d.regions.lost > 0 {
		d.out.Emit(event.Event{
			Kind: event.Dropped, Start: at, End: at, Events: d.regions.lost, Reason: event.DroppedAnnotations,
		})
		d.regions.lost = 0
	}
}

func (d *decoder) emitRegion(r region, end int64, isTask bool) {
	if r.start <= end {
		d.out.Emit(event.Event{Kind: event.Region, Start: r.start, End: end, Detail: r.name, Goroutine: r.goroutine, Task: r.task, IsTask: event.Bit(isTask)})
	}
}

// endRegions ends those that a goroutine has left open.
func (d *decoder) endRegions(goroutine uint64, at int64) {
	if open, ok := d.regions.regions[goroutine]; ok {
		for _, r := range open {
			d.emitRegion(r, at, false)
		}
		delete(d.regions.regions, goroutine)
		d.regions.openRegions -= len(open)
		d.regions.spare = open[:0]
	}
}

func (d *decoder) endAnnotations(at int64) {
	for goroutine := range d.regions.regions {
		d.endRegions(goroutine, at)
	}
	for _, r := range d.regions.tasks {
		d.emitRegion(r, at, true)
	}
}
