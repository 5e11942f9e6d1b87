// Raytrace renders a turntable animation to PNG files.
package main

import (
	"fmt"
	"hash/crc32"
	"image"
	"image/png"
	"log"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
	"golang.org/x/sync/errgroup"
)

const frames, side = 150, 384

func develop(n int) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, side, side))
	for i := range img.Pix {
		img.Pix[i] = uint8((i%side + n) * (i / side) >> 6)
	}
	return img
}

func export(img image.Image) (uint32, error) {
	file := crc32.NewIEEE()
	if err := png.Encode(file, img); err != nil {
		return 0, fmt.Errorf("export: %w", err)
	}
	return file.Sum32(), nil
}

func main() {
	var sum atomic.Uint32
	var group errgroup.Group
	group.SetLimit(8)
	for n := range frames {
		device.Kernel(8 * time.Millisecond)
		group.Go(func() error {
			crc, err := export(develop(n))
			sum.Add(crc)
			return err
		})
	}
	err := group.Wait()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("checksum", sum.Load())
}
