// Sonar looks for shoals in the echoes of a transducer.
package main

import (
	"fmt"
	"math"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const pings, samples = 100, 4096

type echo struct {
	serial int
	level  []float64
}

func listen(echoes chan<- echo) {
	defer close(echoes)
	pulse := time.NewTicker(12 * time.Millisecond)
	defer pulse.Stop()
	for n := range pings {
		<-pulse.C
		e := echo{n, make([]float64, samples)}
		for i := range e.level {
			e.level[i] = math.Sin(float64(i*(n+1)) / 97)
		}
		echoes <- e
	}
}

func returns(e echo) (count int) {
	for depth, level := range e.level {
		if level*float64(depth) > 1000 {
			count++
		}
	}
	return count
}

func main() {
	echoes := make(chan echo, 4)
	go listen(echoes)
	sum := 0
	for e := range echoes {
		device.Kernel(2 * time.Millisecond)
		sum += e.serial * returns(e)
	}
	fmt.Println("checksum", sum)
}
