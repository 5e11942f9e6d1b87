// Cutout separates products from their backgrounds and keeps a preview of each mask.
package main

import (
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/color/palette"
	"image/gif"
	"log"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const products, side = 220, 72

func matte(product int) *image.Gray {
	device.Kernel(1500 * time.Microsecond)
	mask := image.NewGray(image.Rect(0, 0, side, side))
	for y := range side {
		for x := range side {
			dx, dy := x-side/2, y-side/2
			mask.SetGray(x, y, color.Gray{Y: uint8(20 + (dx*dx+dy*dy+product)/14)})
		}
	}
	return mask
}

func preview(mask *image.Gray) *image.Paletted {
	img := image.NewPaletted(mask.Rect, palette.Plan9)
	for y := range side {
		for x := range side {
			img.Set(x, y, mask.GrayAt(x, y))
		}
	}
	return img
}

func publish(img *image.Paletted) uint32 {
	file := crc32.NewIEEE()
	err := gif.Encode(file, img, nil)
	if err != nil {
		log.Fatal(err)
	}
	return file.Sum32()
}

func main() {
	var sum uint32
	for product := range products {
		sum += publish(preview(matte(product)))
	}
	fmt.Println("checksum", sum)
}
