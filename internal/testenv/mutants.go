package testenv

import (
	"flag"
	"math/rand/v2"
	"slices"
)

// Mutants returns seeds and n damaged copies of them, the same in every run, so
// that a plain go test fuzzes a little and never by chance. Under -fuzz, which
// makes its own, it returns only the seeds.
func Mutants[T string | []byte](n int, seeds ...T) []T {
	if flag.Lookup("test.fuzz").Value.String() != "" {
		return seeds
	}
	random, all := rand.New(rand.NewPCG(1, 2)), slices.Clone(seeds)
	for range n {
		b := slices.Clone([]byte(seeds[random.IntN(len(seeds))]))
		for range 1 + random.IntN(3) {
			b = mutate(random, b)
		}
		all = append(all, T(b))
	}
	return all
}

// mutate mostly keeps the length, since little of a binary file survives a shift.
func mutate(random *rand.Rand, b []byte) []byte {
	if len(b) == 0 {
		return b
	}
	const edges = "\x00\x01\x7f\x80\xff\"\\{}[],-09"
	at, from := random.IntN(len(b)), random.IntN(len(b))
	piece := slices.Clone(b[from:min(len(b), from+1+random.IntN(16))])
	switch random.IntN(8) {
	case 0:
		return slices.Insert(b, at, piece...)
	case 1:
		return slices.Delete(b, from, from+len(piece))
	case 2:
		return b[:at]
	case 3:
		copy(b[at:], piece)
	case 4, 5:
		b[at] = edges[random.IntN(len(edges))]
	default:
		b[at] ^= 1 << random.IntN(8)
	}
	return b
}
