// Cartpole trains a policy on many simulated carts that each balance a pole.
package main

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const steps, carts = 1000, 256

type key string

type settings struct{ gravity, dt float64 }

type cart struct{ angle, spin float64 }

func withStep(ctx context.Context, step int) context.Context {
	return context.WithValue(ctx, key("step"), step)
}

func (c *cart) advance(ctx context.Context, push float64) (reward float64) {
	s := ctx.Value(key("settings")).(*settings)
	c.spin += (s.gravity*math.Sin(c.angle) - push*math.Cos(c.angle)) * s.dt
	c.angle += c.spin * s.dt
	if math.Abs(c.angle) > 0.5 {
		*c = cart{angle: float64(ctx.Value(key("step")).(int)%7-3) / 50}
		return 0
	}
	return 1 - math.Abs(c.angle)
}

func act(world []cart, pushes []float64) {
	device.Kernel(300 * time.Microsecond)
	for i, c := range world {
		pushes[i] = 9*c.angle + 0.5*c.spin
	}
}

func rollout(ctx context.Context, world []cart, pushes []float64) (reward float64) {
	for i := range world {
		reward += world[i].advance(ctx, pushes[i])
	}
	return reward
}

func main() {
	ctx := context.WithValue(context.Background(), key("settings"), &settings{9.8, 0.02})
	world, pushes := make([]cart, carts), make([]float64, carts)
	for i := range world {
		world[i].angle = float64(i-carts/2) / 1000
	}
	var total float64
	for step := range steps {
		ctx = withStep(ctx, step)
		act(world, pushes)
		total += rollout(ctx, world, pushes)
	}
	fmt.Printf("checksum %.3f\n", total)
}
