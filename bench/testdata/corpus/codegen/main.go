// Codegen completes a source file by sampling each token from the likeliest few.
package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const tokens, vocabulary, topK = 190, 32000, 40

type candidate struct {
	id    int
	logit float32
}

func byLogit(a, b candidate) int { return cmp.Or(cmp.Compare(b.logit, a.logit), a.id-b.id) }

func forward(previous int, logits []float32) {
	device.Kernel(2 * time.Millisecond)
	for i := range logits {
		h := uint32(i+previous*7919) * 2654435761
		logits[i] = float32((h^h>>15)*2246822519>>8) / (1 << 20)
	}
}

func likeliest(logits []float32, best []candidate) []candidate {
	for id, logit := range logits {
		best = append(best, candidate{id, logit})
	}
	slices.SortFunc(best, byLogit)
	return best[:topK]
}

func sample(rng *rand.Rand, best []candidate) int {
	chosen, top := 0, math.Inf(-1)
	for _, c := range best {
		if score := float64(c.logit) - math.Log(rng.ExpFloat64()); score > top {
			chosen, top = c.id, score
		}
	}
	return chosen
}

func main() {
	rng, logits := rand.New(rand.NewSource(1)), make([]float32, vocabulary)
	scratch := make([]candidate, 0, vocabulary)
	token, sum := 1, uint32(0)
	for range tokens {
		forward(token, logits)
		token = sample(rng, likeliest(logits, scratch))
		sum = sum*31 + uint32(token)
	}
	fmt.Println("checksum", sum)
}
