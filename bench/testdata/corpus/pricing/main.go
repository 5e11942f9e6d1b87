// Pricing values a portfolio of options, day by day, with simulated paths.
package main

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const days, desks = 600, 8

type book struct {
	factor   *big.Rat
	notional float64
}

func open(desk int) *book {
	return &book{big.NewRat(1, 1), float64(1000 + desk*371)}
}

func overnight(rng *rand.Rand) *big.Rat {
	const scale = 1e12
	return big.NewRat(scale, scale+rng.Int64N(2e8))
}

func (b *book) accrue(rate *big.Rat) {
	b.factor.Mul(b.factor, rate)
}

func (b *book) value() int {
	factor, _ := b.factor.Float64()
	return int(factor * b.notional)
}

func main() {
	rng := rand.New(rand.NewPCG(3, 4))
	var books []*book
	for desk := range desks {
		books = append(books, open(desk))
	}
	sum := 0
	for range days {
		device.Kernel(500 * time.Microsecond)
		for _, b := range books {
			b.accrue(overnight(rng))
			sum += b.value()
		}
	}
	fmt.Println("checksum", sum)
}
