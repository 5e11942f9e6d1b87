// Short holds programs that take tens of milliseconds, for the benchmark of gonvtx prove.
// They are evidence only while its statistics are not fitted to them.
//
// Usage: short NAME. Each repeats one piece of work, as often as the linker's flag -X main.rounds says.
package main

import (
	"crypto/sha512"
	"encoding/json"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"
)

var rounds string

var programs = map[string]func(){"digest": digest, "sort": sort, "encode": encode, "workers": workers, "waits": waits}

func main() {
	count, err := strconv.Atoi(rounds)
	if err != nil {
		panic(err)
	}
	for range count {
		programs[os.Args[1]]()
	}
}

var block = make([]byte, 16<<10)

// digest only computes.
func digest() {
	for range 30 {
		block[0] = sha512.Sum512(block)[0]
	}
}

// sort has branches that cannot be predicted.
func sort() { slices.Sort(rand.New(rand.NewPCG(1, 2)).Perm(12_000)) }

// encode makes garbage, so that the collector runs.
func encode() {
	for i := range 300 {
		text, _ := json.Marshal(map[string][]int{"tokens": {i, 2, 3}, "mask": {1, 1, 0}})
		json.Unmarshal(text, new(map[string][]int))
	}
}

// workers waits for the slower of two goroutines.
func workers() {
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() {
			table := crc32.MakeTable(crc32.Koopman)
			for range 12 {
				crc32.Checksum(block, table)
			}
		})
	}
	group.Wait()
}

// waits computes and sleeps in turns, as a program that feeds a GPU does.
func waits() {
	digest()
	time.Sleep(time.Millisecond)
}
