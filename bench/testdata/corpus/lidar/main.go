// Lidar finds obstacles in the recorded sweeps of a laser scanner.
package main

import (
	"encoding/binary"
	"fmt"
	"math/rand"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const sweeps, pointsPerSweep = 120, 30000

type point struct{ x, y, z float32 }

func record() []byte {
	raw := make([]byte, 6*(pointsPerSweep+sweeps))
	rand.New(rand.NewSource(1)).Read(raw)
	return raw
}

func unpack(raw []byte) point {
	metres := func(at int) float32 { return float32(int16(binary.LittleEndian.Uint16(raw[at:]))) / 256 }
	return point{metres(0), metres(2), metres(4)}
}

func replay(raw []byte, out chan<- point) {
	defer close(out)
	for sweep := range sweeps {
		for i := range pointsPerSweep {
			out <- unpack(raw[6*(sweep+i):])
		}
	}
}

func findObstacles(cloud []point) (near int) {
	device.Kernel(3 * time.Millisecond)
	for i := 0; i < len(cloud); i += 8 {
		if p := cloud[i]; p.z > 0 && p.x*p.x+p.y*p.y < 900 {
			near++
		}
	}
	return near
}

func main() {
	points := make(chan point)
	go replay(record(), points)
	sum := 0
	cloud := make([]point, 0, pointsPerSweep)
	for p := range points {
		if cloud = append(cloud, p); len(cloud) == pointsPerSweep {
			sum += findObstacles(cloud)
			cloud = cloud[:0]
		}
	}
	fmt.Println("checksum", sum)
}
