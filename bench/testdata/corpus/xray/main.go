// Xray screens chest radiographs, which it reads from compressed TIFF files.
package main

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"image"
	"log"
	"math/rand"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
	"golang.org/x/image/draw"
	"golang.org/x/image/tiff"
)

const studies, side = 220, 448

func makeFiles() (files [][]byte) {
	rng := rand.New(rand.NewSource(1))
	img := image.NewGray(image.Rect(0, 0, side, side))
	for range 2 {
		for i := range img.Pix {
			img.Pix[i] = uint8(i%side/4 + i/side/4 + rng.Intn(12))
		}
		var file bytes.Buffer
		if err := tiff.Encode(&file, img, &tiff.Options{Compression: tiff.Deflate}); err != nil {
			log.Fatal(err)
		}
		files = append(files, file.Bytes())
	}
	return files
}

func loadStudy(file []byte) *image.RGBA {
	src, err := tiff.Decode(bytes.NewReader(file))
	if err != nil {
		log.Fatal(err)
	}
	img := image.NewRGBA(image.Rect(0, 0, 224, 224))
	draw.ApproxBiLinear.Scale(img, img.Rect, src, src.Bounds(), draw.Src, nil)
	return img
}

func readStudies(files [][]byte, ready chan<- *image.RGBA) {
	defer close(ready)
	for n := range studies {
		ready <- loadStudy(files[n%len(files)])
	}
}

func main() {
	ready := make(chan *image.RGBA, 8)
	go readStudies(makeFiles(), ready)
	var sum uint32
	for img := range ready {
		device.Kernel(1500 * time.Microsecond)
		sum += crc32.ChecksumIEEE(img.Pix)
	}
	fmt.Println("checksum", sum)
}
