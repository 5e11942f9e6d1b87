// Wakeword listens to a microphone and scores each 10 ms of sound for a wake word.
package main

import (
	"fmt"
	"math"
	"math/rand"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const (
	frames    = 120
	frameSize = 480
	bands     = 24
)

func microphone(out chan<- []float64) {
	defer close(out)
	rng := rand.New(rand.NewSource(2))
	tick := time.NewTicker(10 * time.Millisecond)
	defer tick.Stop()
	for n := range frames {
		<-tick.C
		frame := make([]float64, frameSize)
		for i := range frame {
			frame[i] = math.Sin(float64(n*frameSize+i)*0.06) + 0.1*rng.NormFloat64()
		}
		out <- frame
	}
}

func bandEnergies(frame []float64) (energy [bands]float64) {
	for b := range energy {
		coeff := 2 * math.Cos(math.Pi*float64(b+1)/100)
		var s1, s2 float64
		for _, x := range frame {
			s1, s2 = x+coeff*s1-s2, s1
		}
		energy[b] = math.Log1p(s1*s1 + s2*s2 - coeff*s1*s2)
	}
	return energy
}

func main() {
	sound := make(chan []float64, 8)
	go microphone(sound)
	var sum float64
	for frame := range sound {
		energy := bandEnergies(frame)
		device.Kernel(2 * time.Millisecond)
		for _, e := range energy {
			sum += e
		}
	}
	fmt.Printf("checksum %.3f\n", sum)
}
