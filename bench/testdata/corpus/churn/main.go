// Churn predicts which customers will leave, from pages of a table in CSV.
package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand"
	"strconv"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const pages, rows, columns = 170, 1500, 24

func exportPage(seed int64) []byte {
	rng := rand.New(rand.NewSource(seed))
	var page []byte
	for range rows {
		for range columns {
			page = append(strconv.AppendFloat(page, rng.NormFloat64()*40, 'f', 4, 64), ',')
		}
		page[len(page)-1] = '\n'
	}
	return page
}

func parsePage(page []byte) []float32 {
	reader := csv.NewReader(bytes.NewReader(page))
	reader.ReuseRecord = true
	features := make([]float32, 0, rows*columns)
	for {
		fields, err := reader.Read()
		if err == io.EOF {
			return features
		}
		if err != nil {
			log.Fatal(err)
		}
		for _, field := range fields {
			v, err := strconv.ParseFloat(field, 32)
			if err != nil {
				log.Fatal(err)
			}
			features = append(features, float32(math.Tanh(v/40)))
		}
	}
}

func predict(features []float32) (leaving int) {
	device.Kernel(3500 * time.Microsecond)
	for i := 0; i < len(features); i += columns {
		if features[i]+features[i+5] > 0.8 {
			leaving++
		}
	}
	return leaving
}

func main() {
	table := [][]byte{exportPage(1), exportPage(2), exportPage(3)}
	sum := 0
	for n := range pages {
		sum += predict(parsePage(table[n%len(table)]))
	}
	fmt.Println("checksum", sum)
}
