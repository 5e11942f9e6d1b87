// Voxels labels the occupied cells of scanned rooms.
package main

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const rooms, points, slots = 200, 3600, 1 << 14

type grid struct {
	keys [slots]uint64
	used int
}

func slot(key uint64) uint64 {
	return key % slots
}

func (g *grid) add(x, y, z uint64) {
	key := 1<<63 | x<<40 | y<<20 | z
	i := slot(key)
	for g.keys[i] != 0 {
		if g.keys[i] == key {
			return
		}
		i = (i + 1) % slots
	}
	g.keys[i] = key
	g.used++
}

func (g *grid) scan(rng *rand.Rand) {
	clear(g.keys[:])
	g.used = 0
	for range points {
		g.add(rng.Uint64N(400), rng.Uint64N(400), rng.Uint64N(32))
	}
}

func main() {
	rng := rand.New(rand.NewPCG(5, 6))
	g := new(grid)
	sum := 0
	for range rooms {
		g.scan(rng)
		device.Kernel(1500 * time.Microsecond)
		sum += g.used
	}
	fmt.Println("checksum", sum)
}
