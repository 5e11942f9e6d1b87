// Swarm simulates a flock of drones that a learned controller steers.
package main

import (
	"fmt"
	"log"
	"log/slog"
	"math/rand"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
	"gopkg.in/yaml.v3"
)

const steps, drones = 320, 120

type drone struct {
	Name               string
	Position, Velocity [3]float64
}

type flock []drone

func (f flock) describe() string {
	text, err := yaml.Marshal(f)
	if err != nil {
		log.Fatal(err)
	}
	return string(text)
}

func (f flock) centre() (c [3]float64) {
	for _, d := range f {
		for k := range c {
			c[k] += d.Position[k] / drones
		}
	}
	return c
}

func (f flock) steer(step int) {
	slog.Debug("steering", "step", step, "flock", f.describe())
	device.Kernel(1500 * time.Microsecond)
	c := f.centre()
	for i := range f {
		for k := range c {
			f[i].Velocity[k] += 0.01 * (c[k] - f[i].Position[k])
			f[i].Position[k] += 0.1 * f[i].Velocity[k]
		}
	}
}

func main() {
	f, rng := make(flock, drones), rand.New(rand.NewSource(1))
	for i := range f {
		f[i] = drone{Name: fmt.Sprint("drone", i), Position: [3]float64{rng.Float64(), rng.Float64(), rng.Float64()}}
	}
	for step := range steps {
		f.steer(step)
	}
	fmt.Printf("checksum %.6f\n", f[0].Position[0]+f[drones-1].Position[2])
}
