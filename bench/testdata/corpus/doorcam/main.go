// Doorcam looks for visitors in the frames of a camera that runs at 60 frames a second.
package main

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"log"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const frames, width, height = 72, 320, 240

func camera(out chan<- []byte) {
	defer close(out)
	var scenes [4]bytes.Buffer
	img := image.NewGray(image.Rect(0, 0, width, height))
	for n := range scenes {
		for i := range img.Pix {
			img.Pix[i] = uint8(i%width + n*(i/width))
		}
		if err := jpeg.Encode(&scenes[n], img, nil); err != nil {
			log.Fatal(err)
		}
	}
	shutter := time.NewTicker(time.Second / 60)
	defer shutter.Stop()
	for n := range frames {
		<-shutter.C
		out <- scenes[n%len(scenes)].Bytes()
	}
}

func detect(frame *image.Gray) (bright int) {
	device.Kernel(5 * time.Millisecond)
	for i := 0; i < len(frame.Pix); i += 16 {
		if frame.Pix[i] > 200 {
			bright++
		}
	}
	return bright
}

func main() {
	feed := make(chan []byte, 4)
	go camera(feed)
	sum := 0
	for data := range feed {
		frame, err := jpeg.Decode(bytes.NewReader(data))
		if err != nil {
			log.Fatal(err)
		}
		sum += detect(frame.(*image.Gray))
	}
	fmt.Println("checksum", sum)
}
