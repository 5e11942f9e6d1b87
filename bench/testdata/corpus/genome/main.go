// Genome calls variants in windows of sequenced reads.
package main

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const windows, reads, length = 240, 700, 60

func sequence() []string {
	rng := rand.New(rand.NewPCG(11, 12))
	pool := make([]string, 4096)
	for i := range pool {
		read := make([]byte, length)
		for j := range read {
			read[j] = "ACGT"[rng.IntN(4)]
		}
		pool[i] = string(read)
	}
	return pool
}

func assemble(pool []string, window int) string {
	var text string
	for i := range reads {
		text += pool[(window*31+i)%len(pool)] + "\n"
	}
	return text
}

func call(text string) uint32 {
	device.Kernel(1200 * time.Microsecond)
	motifs := strings.Count(text, "GATTACA")
	return crc32.ChecksumIEEE([]byte(text)) + uint32(motifs)
}

func main() {
	pool := sequence()
	var sum uint32
	for window := range windows {
		sum += call(assemble(pool, window))
	}
	fmt.Println("checksum", sum)
}
