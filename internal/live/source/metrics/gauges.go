// Package metrics reads runtime/metrics and the memory profile. That is all
// that the metrics source has, and the trace source takes its totals from it.
//
// [Gauges] takes a [Reading] of the runtime's counts. The [Poller], which is the metrics source, finds cycles and
// large allocations in the difference between two readings. [Totals] emits what both sources share: the heap's
// counters, freed bytes, the settings, gonvtx's own cost, and the sites of allocations (allocsites.go). The files
// named profile read the memory profile, whose records differ between Go releases.
//
// All of it runs on the watcher's goroutine, and none of it stops the world.
package metrics

import (
	"math"
	"runtime"
	"runtime/metrics"

	"github.com/gonvtx/gonvtx/internal/live/source/ballast"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// A Reading is the runtime's totals and settings at one time.
type Reading struct {
	At                  int64
	Cycles              uint64 // that had ended
	Objects, Live, Goal uint64 // Goal is 0 if there is none
	Goroutines          int
	MaxProcs            uint64

	forced, pauses, scannable     uint64
	allocated, largeAllocs, freed uint64
	gcPercent                     int    // the program's own; negative for off
	memoryLimit                   uint64 // 0 for none

	// These are known if the runtime is patched to tell gonvtx's allocations apart.
	ownAllocated, ownCounted uint64
	ownIsApart               bool
}

const (
	// Cycles come before pauses, so that a pause in the middle of a read never
	// shows a cycle's end without the pause that ended it.
	gaugeCycles = iota
	gaugeForced
	gaugePauses
	gaugeObjects
	gaugeLive
	gaugeGoal
	gaugePercent
	gaugeLimit
	gaugeScannable
	gaugeAllocs
	gaugeSizes
	gaugeFreed
	gaugeMaxProcs
	gaugeCount
)

// Gauges reads runtime/metrics, which never stops the world. It allocates only
// on the first read.
type Gauges struct {
	samples [gaugeCount]metrics.Sample
	recheck [1]metrics.Sample
}

// NewGauges returns gauges for one goroutine to read.
func NewGauges() *Gauges {
	g := &Gauges{samples: [gaugeCount]metrics.Sample{
		gaugeCycles:    {Name: "/gc/cycles/total:gc-cycles"},
		gaugeForced:    {Name: "/gc/cycles/forced:gc-cycles"},
		gaugePauses:    {Name: "/sched/pauses/total/gc:seconds"},
		gaugeObjects:   {Name: "/memory/classes/heap/objects:bytes"},
		gaugeLive:      {Name: "/gc/heap/live:bytes"},
		gaugeGoal:      {Name: "/gc/heap/goal:bytes"},
		gaugePercent:   {Name: "/gc/gogc:percent"},
		gaugeLimit:     {Name: "/gc/gomemlimit:bytes"},
		gaugeScannable: {Name: "/gc/scan/total:bytes"},
		gaugeAllocs:    {Name: "/gc/heap/allocs:bytes"},
		gaugeSizes:     {Name: "/gc/heap/allocs-by-size:bytes"},
		gaugeFreed:     {Name: "/gc/heap/frees:bytes"},
		gaugeMaxProcs:  {Name: "/sched/gomaxprocs:threads"},
	}}
	g.recheck[0].Name = g.samples[gaugeCycles].Name
	return g
}

// Read returns a reading during which no cycle ended, so its count of cycles
// is exact for its time.
func (g *Gauges) Read() Reading {
	for {
		metrics.Read(g.samples[:])
		at := sys.Now()
		metrics.Read(g.recheck[:])
		if g.recheck[0].Value.Uint64() == g.value(gaugeCycles) {
			return g.decode(at)
		}
	}
}

func (g *Gauges) value(i int) uint64 { return g.samples[i].Value.Uint64() }

func (g *Gauges) decode(at int64) Reading {
	r := Reading{
		At: at, Cycles: g.value(gaugeCycles), forced: g.value(gaugeForced),
		Objects: g.value(gaugeObjects), Live: g.value(gaugeLive), Goal: g.value(gaugeGoal),
		scannable: g.value(gaugeScannable), allocated: g.value(gaugeAllocs), largeAllocs: g.value(gaugeAllocs), freed: g.value(gaugeFreed),
		Goroutines: runtime.NumGoroutine(), MaxProcs: g.value(gaugeMaxProcs),
		gcPercent: ballast.ProgramsPercent(int(int64(g.value(gaugePercent)))), memoryLimit: g.value(gaugeLimit),
	}
	r.ownAllocated, r.ownCounted, r.ownIsApart = sys.OwnAllocations()
	if r.memoryLimit == math.MaxInt64 {
		if r.memoryLimit = 0; r.gcPercent < 0 {
			r.Goal = 0
		}
	}
	for _, n := range g.samples[gaugePauses].Value.Float64Histogram().Counts {
		r.pauses += n
	}
	// Each bucket but the last is one size class, whose size is just under the
	// bucket's upper bound. What they do not account for is large objects.
	sizes := g.samples[gaugeSizes].Value.Float64Histogram()
	for i, n := range sizes.Counts[:len(sizes.Counts)-1] {
		r.largeAllocs -= n * uint64(sizes.Buckets[i+1]-1)
	}
	return r
}
