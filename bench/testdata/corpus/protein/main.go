// Protein predicts folds from maps of the contacts between residues.
package main

import (
	"fmt"
	"log"
	"math"
	"runtime"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
	"gopkg.in/yaml.v3"
)

const chains, residues = 240, 1200
const deployment = "loaders: 8\nthreads: 1\n"

func configure() int {
	var c struct{ Loaders, Threads int }
	err := yaml.Unmarshal([]byte(deployment), &c)
	if err != nil {
		log.Fatal(err)
	}
	runtime.GOMAXPROCS(c.Threads)
	return c.Loaders
}

func contacts(chain int) (total float64) {
	for i := range residues {
		for j := range i / 2 {
			total += math.Exp(-float64((i*j+chain)%97) / 40)
		}
	}
	return total
}

func main() {
	loaders := configure()
	ready := make(chan float64, loaders)
	for w := range loaders {
		go func() {
			for n := w; n < chains; n += loaders {
				ready <- contacts(n)
			}
		}()
	}
	sum := 0
	for range chains {
		sum += int(<-ready)
		device.Kernel(1500 * time.Microsecond)
	}
	fmt.Println("checksum", sum)
}
