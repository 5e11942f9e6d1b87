package trace

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
)

func (c *stackCache) addOne(function string) place {
	return c.add([]outlet.FrameNumber{c.frames.Number(function, "a.go", 1)})
}

// A goroutine can wait at a stack for longer than the cache keeps that.
func TestStackOutlivesTheCache(t *testing.T) {
	var got []string
	out := outlet.New(everything, 0, func(e *event.Event) { got = append(got, e.Frames[0].Function) })
	cache := new(stackCache).adopt(out)
	old := cache.at(cache.addOne("main.old"))
	cache.begin(new(wire.Tables)) // which empties a cache that has had no generation
	runtime.GC()
	fresh := cache.at(cache.addOne("main.fresh"))
	for _, s := range []*stack{old, fresh, old} {
		cache.at(cache.placeOf(s)).number(out)
	}
	if want := []string{"main.old", "main.fresh"}; !slices.Equal(got, want) || len(cache.survivors) != 1 {
		t.Errorf("got the stacks %q and %d survivors, want %q and 1", got, len(cache.survivors), want)
	}
}

func TestMergerKeepsTotalsAndBounds(t *testing.T) {
	kinds := [...]event.Kind{event.Assist, event.Sweep, event.Runnable, event.Blocked}
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 2))
		var want, got [event.KindCount][2]int64
		events := 0
		out := outlet.New(everything, 0, func(e *event.Event) {
			if e.Kind != event.StackDefinition {
				got[e.Kind] = [2]int64{got[e.Kind][0] + int64(e.Busy), got[e.Kind][1] + int64(e.Count)}
				events++
			}
		})
		cache := new(stackCache).adopt(out)
		m := merger{out: out, stacks: cache, trail: trail{isOn: seed%2 == 0}, budget: budget{scale: 1}}
		goroutines := make([]goroutine, 1+seed*1000)
		stacks := []place{0, cache.addOne("main.a"), cache.addOne("main.b")}
		for i := range goroutines {
			goroutines[i] = goroutine{id: uint64(i + 1), rank: uint8(i % (callerRank + 1)), start: out.Frames.Number("main.f"+string(rune('0'+i%100)), "a.go", 3)}
		}
		now := int64(1e6)
		for range 200_000 {
			now += 1000
			g := &goroutines[random.IntN(len(goroutines))]
			s := span{kind: kinds[random.IntN(len(kinds))], start: now - 1 - random.Int64N(2*longSpan), end: now, stack: stacks[random.IntN(len(stacks))]}
			want[s.kind] = [2]int64{want[s.kind][0] + s.end - s.start, want[s.kind][1] + 1}
			if m.add(g, &s); random.IntN(10) == 0 {
				m.divide(g)
			}
		}
		if m.flush(); got != want {
			t.Errorf("seed %d: got times and counts %v, want %v", seed, got, want)
		}
		if most := (int(now/budgetWindow) + 1) * (budgets[classOther] + budgets[classWaker] + budgets[classNeeded] + 2*maxOverflows); events > most {
			t.Errorf("seed %d: got %d events, want at most %d", seed, events, most)
		}
	}
}

func TestSampledCallsStandForAll(t *testing.T) {
	var c callSampler
	total, picked := 0, 0
	const calls = 2_000_000
	for i := range int64(calls) {
		weight := c.weigh(1 + 2000*i)
		total, picked = total+weight, picked+min(weight, 1)
	}
	if windows := int(2000 * calls / budgetWindow); total < calls*9/10 || total > calls*11/10 || picked > 2*callBudget*windows {
		t.Errorf("got %d calls that stand for %d, want about %d that stand for %d", picked, total, callBudget*windows, calls)
	}
}

// A thread adds 1000 to the size, and reports it only after two others have added theirs.
func TestAllocsOutOfOrder(t *testing.T) {
	f := allocFinder{base: 100, sizes: []heapSize{{bytes: 1110, at: 2, goroutine: 2}, {bytes: 3110, at: 3, goroutine: 3}, {bytes: 1100, at: 9, goroutine: 1}, {bytes: 9000, at: 10, goroutine: 4}}}
	var got [][2]uint64
	found := func(s heapSize, bytes uint64) { got = append(got, [2]uint64{s.goroutine, bytes}) }
	f.resolve(5, 500, found)
	f.sizes = append(f.sizes, heapSize{bytes: 8990, at: 11, goroutine: 5}) // from the next generation
	f.resolve(20, 500, found)
	if want := [][2]uint64{{1, 1000}, {3, 2000}, {5, 5880}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
