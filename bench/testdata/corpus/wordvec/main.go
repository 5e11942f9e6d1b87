// Wordvec trains embeddings of words.
package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
	"golang.org/x/text/unicode/norm"
)

const batches, words, size = 240, 160, 20000

type vocabulary struct {
	words []string
}

func load() *vocabulary {
	v := new(vocabulary)
	for i := range size {
		v.words = append(v.words, strconv.FormatInt(int64(1e7+i*977), 36))
	}
	return v
}

func (v *vocabulary) encode(text string) (ids []int) {
	for word := range strings.FieldsSeq(norm.NFKC.String(text)) {
		ids = append(ids, slices.Index(v.words, word))
	}
	return ids
}

func paragraph(v *vocabulary, rng *rand.Rand) string {
	text := make([]string, words)
	for i := range text {
		text[i] = v.words[rng.IntN(size)]
	}
	return strings.Join(text, " ")
}

func main() {
	v, rng := load(), rand.New(rand.NewPCG(15, 16))
	sum := 0
	for range batches {
		ids := v.encode(paragraph(v, rng))
		device.Kernel(1200 * time.Microsecond)
		for _, id := range ids {
			sum += id
		}
	}
	fmt.Println("checksum", sum)
}
