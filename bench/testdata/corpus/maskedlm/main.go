// Maskedlm trains a language model to fill in masked tokens, with masks that can be reproduced.
package main

import (
	"fmt"
	"math/rand"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const steps, batchSize, length, maskToken = 170, 384, 32, 103

type example struct {
	id     int64
	tokens [length]uint16
}

func makeCorpus() []example {
	zipf := rand.NewZipf(rand.New(rand.NewSource(1)), 1.1, 3, 30000)
	corpus := make([]example, 8*batchSize)
	for n := range corpus {
		corpus[n].id = int64(n)
		for i := range length {
			corpus[n].tokens[i] = uint16(zipf.Uint64())
		}
	}
	return corpus
}

func mask(rng *rand.Rand, e example, step int) example {
	rng.Seed(e.id<<16 + int64(step))
	for range length * 15 / 100 {
		e.tokens[rng.Intn(length)] = maskToken
	}
	return e
}

func trainStep(batch []example) (loss int) {
	device.Kernel(2 * time.Millisecond)
	for n := range batch {
		for _, token := range batch[n].tokens {
			loss += int(token)
		}
	}
	return loss
}

func main() {
	corpus, batch := makeCorpus(), make([]example, batchSize)
	rng := rand.New(rand.NewSource(0))
	sum := 0
	for step := range steps {
		for n := range batch {
			batch[n] = mask(rng, corpus[(step*batchSize+n)%len(corpus)], step)
		}
		sum += trainStep(batch)
	}
	fmt.Println("checksum", sum)
}
