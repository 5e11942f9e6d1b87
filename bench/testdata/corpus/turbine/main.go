// Turbine predicts the wear of bearings from recordings of their vibration.
package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const recordings, samples = 240, 36000

type sample struct {
	Tick          uint32
	X, Y, Z, Heat int16
}

func record() []byte {
	rng := rand.New(rand.NewPCG(13, 14))
	file := make([]byte, samples*12)
	for i := range file {
		file[i] = byte(rng.Uint32())
	}
	return file
}

func decode(file []byte) []sample {
	out := make([]sample, samples)
	r := bytes.NewReader(file)
	for i := range out {
		if err := binary.Read(r, binary.LittleEndian, &out[i]); err != nil {
			log.Fatal(err)
		}
	}
	return out
}

func wear(series []sample) (total int) {
	device.Kernel(1500 * time.Microsecond)
	for _, s := range series {
		total += int(s.X) + int(s.Y) + int(s.Z)
	}
	return total
}

func main() {
	file := record()
	sum := 0
	for range recordings {
		sum += wear(decode(file))
	}
	fmt.Println("checksum", sum)
}
