// Weather corrects forecasts with compressed grids of observations.
package main

import (
	"fmt"
	"hash/crc32"
	"log"
	"math/rand/v2"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
	"github.com/klauspost/compress/zstd"
)

const hours, cells = 240, 1 << 16

func archive() []byte {
	enc, err := zstd.NewWriter(nil)
	if err != nil {
		log.Fatal(err)
	}
	defer enc.Close()
	grid := make([]byte, cells)
	for i := range grid {
		grid[i] = byte(i/256 + rand.New(rand.NewPCG(1, uint64(i))).IntN(8))
	}
	return enc.EncodeAll(grid, nil)
}

func observe(file []byte, grids chan<- []byte) {
	defer close(grids)
	dec, err := zstd.NewReader(nil)
	if err != nil {
		log.Fatal(err)
	}
	defer dec.Close()
	for range hours {
		grid, err := dec.DecodeAll(file, nil)
		if err != nil {
			log.Fatal(err)
		}
		grids <- grid
	}
}

func main() {
	grids := make(chan []byte, 4)
	go observe(archive(), grids)
	var sum uint32
	for grid := range grids {
		device.Kernel(5 * time.Millisecond)
		sum += crc32.ChecksumIEEE(grid)
	}
	fmt.Println("checksum", sum)
}
