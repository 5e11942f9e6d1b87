package gcwatch

import (
	"math"
	"runtime"
	"runtime/metrics"

	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// A reading is the runtime's totals at one time.
type reading struct {
	at                   int64
	cycles, forced       uint64 // that had ended
	pauses               uint64
	objects, live, goal  uint64
	scannable            uint64
	largeAllocs, freed   uint64
	goroutines, maxProcs int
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

// gauges reads runtime/metrics, which never stops the world. It allocates only
// on the first read.
type gauges struct {
	samples [gaugeCount]metrics.Sample
	recheck [1]metrics.Sample
}

func newGauges() *gauges {
	g := &gauges{samples: [gaugeCount]metrics.Sample{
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

// read returns a reading during which no cycle ended, so its count of cycles
// is exact for its time.
func (g *gauges) read() reading {
	for {
		metrics.Read(g.samples[:])
		at := sys.Now()
		metrics.Read(g.recheck[:])
		if g.recheck[0].Value.Uint64() == g.value(gaugeCycles) {
			return g.decode(at)
		}
	}
}

func (g *gauges) value(i int) uint64 { return g.samples[i].Value.Uint64() }

func (g *gauges) decode(at int64) reading {
	r := reading{
		at: at, cycles: g.value(gaugeCycles), forced: g.value(gaugeForced),
		objects: g.value(gaugeObjects), live: g.value(gaugeLive), goal: g.value(gaugeGoal),
		scannable: g.value(gaugeScannable), largeAllocs: g.value(gaugeAllocs), freed: g.value(gaugeFreed),
		goroutines: runtime.NumGoroutine(), maxProcs: int(g.value(gaugeMaxProcs)),
	}
	if int64(g.value(gaugePercent)) < 0 && g.value(gaugeLimit) == math.MaxInt64 {
		r.goal = 0 // there is none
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

// emitTotals sends what both sources take from the gauges.
func (w *Watcher) emitTotals(freedBefore uint64, now reading) {
	if now.freed > freedBefore {
		w.emit(Event{Kind: Free, Bytes: now.freed - freedBefore}, now.at, now.at)
	}
	w.emit(Event{Kind: Heap, Live: now.live, Goal: now.goal, Goroutines: now.goroutines}, now.at, now.at)
}
