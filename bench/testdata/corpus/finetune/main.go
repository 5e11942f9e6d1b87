// Finetune trains a classifier for several epochs on a small set of photographs.
package main

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"image"
	"image/jpeg"
	"log"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/image/draw"
)

const photos, epochs, batchSize = 36, 14, 4
const cacheEntries = 32

type dataset struct {
	files [][]byte
	cache *lru.Cache[int, *image.RGBA]
}

func newDataset() *dataset {
	cache, err := lru.New[int, *image.RGBA](cacheEntries)
	if err != nil {
		log.Fatal(err)
	}
	d := &dataset{cache: cache}
	img := image.NewGray(image.Rect(0, 0, 256, 256))
	for n := range photos {
		for i := range img.Pix {
			img.Pix[i] = uint8(i%256*(n+1)/8 + i/256)
		}
		var file bytes.Buffer
		if err := jpeg.Encode(&file, img, nil); err != nil {
			log.Fatal(err)
		}
		d.files = append(d.files, file.Bytes())
	}
	return d
}

func (d *dataset) sample(n int) *image.RGBA {
	if img, ok := d.cache.Get(n); ok {
		return img
	}
	src, err := jpeg.Decode(bytes.NewReader(d.files[n]))
	if err != nil {
		log.Fatal(err)
	}
	img := image.NewRGBA(image.Rect(0, 0, 64, 64))
	draw.CatmullRom.Scale(img, img.Rect, src, src.Bounds(), draw.Src, nil)
	d.cache.Add(n, img)
	return img
}

func main() {
	data := newDataset()
	var sum uint32
	for range epochs {
		for first := 0; first < photos; first += batchSize {
			for n := first; n < first+batchSize; n++ {
				sum = crc32.Update(sum, crc32.IEEETable, data.sample(n).Pix)
			}
			device.Kernel(2500 * time.Microsecond)
		}
	}
	fmt.Println("checksum", sum)
}
