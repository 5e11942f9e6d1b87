// Seismic migrates the shots of a survey, each after it has levelled the gain of every sensor.
package main

import (
	"fmt"
	"math"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const shots, samples, sensors = 54, 2048, 1024

func acquire() []float32 {
	gather := make([]float32, samples*sensors)
	state := uint32(1)
	for i := range gather {
		state = state*1664525 + 1013904223
		gather[i] = float32(state>>20) - 2048
	}
	return gather
}

func sensorEnergy(gather []float32) []float32 {
	energy := make([]float32, sensors)
	for s := range sensors {
		for t := range samples {
			v := gather[t*sensors+s]
			energy[s] += v * v
		}
	}
	return energy
}

func migrate(gather, energy []float32, shot int) (depth float64) {
	device.Kernel(6 * time.Millisecond)
	for s, e := range energy {
		gain := 1 / math.Sqrt(float64(e)/samples)
		depth += gain * math.Abs(float64(gather[shot*sensors+s]))
		gather[shot*sensors+s] *= 0.5
	}
	return depth
}

func main() {
	gather := acquire()
	var sum float64
	for shot := range shots {
		sum += migrate(gather, sensorEnergy(gather), shot)
	}
	fmt.Printf("checksum %.3f\n", sum)
}
