// Atari trains a player from a memory of its recent moves.
package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const steps, capacity, moves = 300, 1 << 15, 4

type transition struct {
	screen [508]byte
	reward uint32
}

type memory struct {
	items []transition
}

func (m *memory) remember(t transition) {
	m.items = slices.Insert(m.items[:capacity-1], 0, t)
}

func (m *memory) sample(rng *rand.Rand) (reward uint32) {
	for range 32 {
		reward += m.items[rng.IntN(capacity)].reward
	}
	return reward
}

func play(rng *rand.Rand) (t transition) {
	for i := range t.screen {
		t.screen[i] = byte(rng.Uint32())
	}
	t.reward = rng.Uint32N(100)
	return t
}

func main() {
	rng := rand.New(rand.NewPCG(7, 8))
	m := &memory{items: make([]transition, capacity)}
	var sum uint32
	for range steps {
		for range moves {
			m.remember(play(rng))
		}
		sum += m.sample(rng)
		device.Kernel(time.Millisecond)
	}
	fmt.Println("checksum", sum)
}
