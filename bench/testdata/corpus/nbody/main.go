// Nbody simulates a cluster of stars and records their paths in a file.
package main

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"math"
	"math/rand"
	"os"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const steps, stars = 160, 4000

type star struct{ x, y, vx, vy float32 }

func integrate(cluster []star) {
	device.Kernel(2 * time.Millisecond)
	for i := range cluster {
		s := &cluster[i]
		s.vx, s.vy = s.vx-0.01*s.x, s.vy-0.01*s.y
		s.x, s.y = s.x+0.01*s.vx, s.y+0.01*s.vy
	}
}

func record(w io.Writer, cluster []star) error {
	var row [8]byte
	for _, s := range cluster {
		binary.LittleEndian.PutUint32(row[:], math.Float32bits(s.x))
		binary.LittleEndian.PutUint32(row[4:], math.Float32bits(s.y))
		if _, err := w.Write(row[:]); err != nil {
			return err
		}
	}
	return nil
}

func simulate(file *os.File) error {
	rng := rand.New(rand.NewSource(5))
	cluster := make([]star, stars)
	for i := range cluster {
		cluster[i] = star{rng.Float32(), rng.Float32(), rng.Float32(), rng.Float32()}
	}
	for range steps {
		integrate(cluster)
		if err := record(file, cluster); err != nil {
			return err
		}
	}
	digest := crc32.NewIEEE()
	_, err := io.Copy(digest, io.NewSectionReader(file, 0, steps*stars*8))
	fmt.Println("checksum", digest.Sum32())
	return err
}

func main() {
	file, err := os.CreateTemp("", "nbody")
	if err != nil {
		log.Fatal(err)
	}
	err = simulate(file)
	file.Close()
	os.Remove(file.Name())
	if err != nil {
		log.Fatal(err)
	}
}
