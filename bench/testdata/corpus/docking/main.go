// Docking scores how well each molecule of a library binds to a protein.
package main

import (
	"fmt"
	"math"
	"math/rand"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const molecules, atoms = 230, 60

type job struct {
	coords []float64
	score  float64
	done   atomic.Bool
}

func conformer(rng *rand.Rand) []float64 {
	coords := make([]float64, 3*atoms)
	for i := 3; i < len(coords); i++ {
		coords[i] = coords[i-3] + rng.NormFloat64()
	}
	return coords
}

func scoreJobs(queue <-chan *job) {
	for j := range queue {
		device.Kernel(1800 * time.Microsecond)
		for i := 0; i < len(j.coords); i += 3 {
			j.score += 1 / (1 + math.Hypot(j.coords[i], j.coords[i+1]))
		}
		j.done.Store(true)
	}
}

func (j *job) result() float64 {
	for delay := 5 * time.Millisecond; !j.done.Load(); delay = min(2*delay, 50*time.Millisecond) {
		time.Sleep(delay)
	}
	return j.score
}

func main() {
	queue := make(chan *job, 4)
	go scoreJobs(queue)
	rng := rand.New(rand.NewSource(1))
	var sum float64
	for range molecules {
		j := &job{coords: conformer(rng)}
		queue <- j
		sum += j.result()
	}
	close(queue)
	fmt.Printf("checksum %.4f\n", sum)
}
