// Forecast trains a model of the weather and saves checkpoints of its weights.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math/rand"
	"os"
	"path/filepath"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const steps, saveEvery, parameters = 150, 5, 160000

type checkpoint struct {
	Step    int
	Weights []float32
}

func trainStep(weights []float32, step int) {
	device.Kernel(4 * time.Millisecond)
	for i := step % 16; i < len(weights); i += 16 {
		weights[i] -= 0.01 * (weights[i] - 0.5)
	}
}

func save(dir string, c checkpoint) error {
	file, err := os.Create(filepath.Join(dir, fmt.Sprintf("step%04d.json", c.Step)))
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(c), file.Close())
}

func train(dir string, weights []float32) error {
	for step := 1; step <= steps; step++ {
		trainStep(weights, step)
		if step%saveEvery == 0 {
			if err := save(dir, checkpoint{step, weights}); err != nil {
				return err
			}
		}
	}
	return nil
}

func main() {
	dir, err := os.MkdirTemp("", "forecast")
	if err != nil {
		log.Fatal(err)
	}
	rng, weights := rand.New(rand.NewSource(1)), make([]float32, parameters)
	for i := range weights {
		weights[i] = float32(rng.NormFloat64())
	}
	err = train(dir, weights)
	os.RemoveAll(dir)
	if err != nil {
		log.Fatal(err)
	}
	var sum float64
	for _, w := range weights {
		sum += float64(w)
	}
	fmt.Printf("checksum %.3f\n", sum)
}
