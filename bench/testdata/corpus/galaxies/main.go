// Galaxies classifies the galaxies in exposures of a sky survey.
package main

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const exposures, workers, pixels = 240, 8, 1 << 18

var lit atomic.Uint64

func calibrate(raw []uint16, out []float32) {
	for i, v := range raw {
		out[i] = float32(v) * 0.37
		if v > 16 {
			lit.Add(1)
		}
	}
}

func prepare(raw []uint16, out []float32) {
	const band = pixels / workers
	var wg sync.WaitGroup
	for w := range workers {
		wg.Go(func() { calibrate(raw[w*band:][:band], out[w*band:][:band]) })
	}
	wg.Wait()
}

func expose() []uint16 {
	rng := rand.New(rand.NewPCG(9, 10))
	raw := make([]uint16, pixels)
	for i := range raw {
		raw[i] = uint16(rng.IntN(4096))
	}
	return raw
}

func main() {
	raw, out := expose(), make([]float32, pixels)
	var sum uint64
	for n := range exposures {
		prepare(raw, out)
		device.Kernel(1200 * time.Microsecond)
		sum += uint64(out[n])
	}
	fmt.Println("checksum", sum+lit.Load())
}
