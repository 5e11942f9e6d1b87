// Jobs holds short programs of different shapes, for the benchmarks of gonvtx tune and gonvtx diff.
//
// Usage: jobs NAME PERCENT. Each step prepares an input, and then waits for a
// stand-in kernel. PERCENT scales the work of both, so 110 makes a step a tenth longer.
package main

import (
	"bytes"
	"compress/flate"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/trace"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	steps  = 100
	kernel = 200 * time.Microsecond
)

// A job sets up what it keeps alive, and returns a step, which does a number of equal pieces of work.
type job func() (step func(pieces int))

var jobs = map[string]job{
	"decode": decode, "trees": trees, "index": index, "compress": compress, "hash": hash, "settled": settled,
	"convert": convert, "cache": cache, "tokenize": tokenize, "rank": rank, "journal": journal,
}

func main() {
	step := jobs[os.Args[1]]()
	percent, err := strconv.Atoi(os.Args[2])
	if err != nil {
		panic(err)
	}
	for range steps {
		step(percent)
		trace.WithRegion(context.Background(), "kernel", func() { spin(kernel * time.Duration(percent) / 100) })
	}
}

func spin(length time.Duration) {
	for began := time.Now(); time.Since(began) < length; {
	}
}

// decode parses requests, and keeps next to nothing.
func decode() func(int) {
	request := []byte(`{"model": "small", "tokens": [1, 2, 3, 4], "options": {"top": 5, "stream": true}}`)
	return func(pieces int) {
		for range pieces {
			var fields map[string]json.RawMessage
			decoder := json.NewDecoder(bytes.NewReader(append(make([]byte, 0, 16<<10), request...)))
			if err := decoder.Decode(&fields); err != nil {
				panic(err)
			}
		}
	}
}

type node struct{ left, right *node }

func newTree(depth int) *node {
	if depth == 0 {
		return nil
	}
	return &node{newTree(depth - 1), newTree(depth - 1)}
}

// trees builds small trees beside a large one, which every cycle must mark.
func trees() func(int) {
	root := &node{left: newTree(17)}
	return func(pieces int) {
		for range pieces {
			root.right = newTree(8)
		}
	}
}

// index rewrites the entries of a table.
func index() func(int) {
	const size = 20_000
	table, next := map[string][]string{}, 0
	write := func(count int) {
		for range count {
			next++
			table[fmt.Sprint("key", next%size)] = strings.Split(strings.Repeat("word ", 20), " ")
		}
	}
	write(size)
	return func(pieces int) { write(5 * pieces) }
}

// compress has workers that keep making new compressors.
func compress() func(int) {
	// Making one is much of the work, so their number must grow with the pieces too.
	const piecesForEach = 10
	var text []byte
	for i := range 40 {
		text = fmt.Appendln(text, i*i)
	}
	return func(pieces int) {
		var workers sync.WaitGroup
		for range 2 {
			workers.Go(func() {
				var out bytes.Buffer
				for range pieces / piecesForEach {
					writer, _ := flate.NewWriter(&out, flate.BestSpeed)
					for range piecesForEach {
						writer.Write(text)
						writer.Flush()
					}
				}
			})
		}
		workers.Wait()
	}
}

// Digest keeps the result on the heap.
var Digest []byte

// hash computes on one goroutine.
func hash() func(int) {
	block := make([]byte, 4<<10)
	return func(pieces int) {
		for range pieces {
			sum := sha256.Sum256(block)
			Digest = append(make([]byte, 0, 1<<10), sum[:]...)
		}
	}
}

// settled is decode with its settings made in code. They override the variables, so
// no variable can help it, although its cycles give gonvtx tune many to try.
func settled() func(int) {
	debug.SetGCPercent(100)
	debug.SetMemoryLimit(math.MaxInt64)
	runtime.GOMAXPROCS(runtime.NumCPU())
	return decode()
}
