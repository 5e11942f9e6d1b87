// Segment finds the road in each frame of a dashboard video.
package main

import (
	"fmt"
	"image"
	"image/color"
	"math/rand"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const frames, width, height = 95, 640, 360

func readFrame(frame *image.RGBA, scenery []byte, n int) {
	copy(frame.Pix, scenery[n*4:])
}

func toTensor(img image.Image, tensor []float32) {
	const plane = width * height
	for y := range height {
		for x := range width {
			c := color.NRGBAModel.Convert(img.At(x, y)).(color.NRGBA)
			i := y*width + x
			tensor[i], tensor[plane+i], tensor[2*plane+i] = float32(c.R)/256, float32(c.G)/256, float32(c.B)/256
		}
	}
}

func roadArea(tensor []float32) (area int) {
	device.Kernel(2500 * time.Microsecond)
	for i := 0; i < len(tensor); i += 101 {
		if tensor[i] > 0.6 {
			area++
		}
	}
	return area
}

func main() {
	scenery := make([]byte, 4*(width*height+frames))
	rand.New(rand.NewSource(4)).Read(scenery)
	for i := 3; i < len(scenery); i += 4 {
		scenery[i] = 255
	}
	frame := image.NewRGBA(image.Rect(0, 0, width, height))
	tensor := make([]float32, 3*width*height)
	sum := 0
	for n := range frames {
		readFrame(frame, scenery, n)
		toTensor(frame, tensor)
		sum += roadArea(tensor)
	}
	fmt.Println("checksum", sum)
}
