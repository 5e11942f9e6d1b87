// Heatflow simulates the heat in a rod and archives compressed snapshots of it.
package main

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"math/rand"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"
)

const steps, snapshotEvery, cells = 150, 5, 16384

func relax(rod []float32) {
	device.Kernel(8 * time.Millisecond)
	left := rod[0]
	for i := 1; i < len(rod)-1; i++ {
		left, rod[i] = rod[i], (left+2*rod[i]+rod[i+1])/4
	}
}

func archive(snapshots <-chan []float32, out io.Writer) error {
	zw := gzip.NewWriter(out)
	for snapshot := range snapshots {
		if err := binary.Write(zw, binary.LittleEndian, snapshot); err != nil {
			return err
		}
	}
	return zw.Close()
}

func main() {
	rod := make([]float32, cells)
	rng := rand.New(rand.NewSource(1))
	for i := range rod {
		rod[i] = 280 + 40*rng.Float32()
	}
	snapshots, digest := make(chan []float32, 32), crc32.NewIEEE()
	var group errgroup.Group
	group.Go(func() error { return archive(snapshots, digest) })
	for step := range steps {
		if step%snapshotEvery == 0 {
			snapshots <- slices.Clone(rod)
		}
		relax(rod)
	}
	close(snapshots)
	if err := group.Wait(); err != nil {
		log.Fatal(err)
	}
	fmt.Println("checksum", digest.Sum32())
}
