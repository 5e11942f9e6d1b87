// Shardtrain trains a language model on compressed shards of tokens.
package main

import (
	"encoding/binary"
	"fmt"
	"log"
	"math/rand"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
	"github.com/klauspost/compress/zstd"
)

const (
	shards      = 8
	steps       = 200
	shardTokens = 32 << 10
)

func writeShards() [][]byte {
	enc, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		log.Fatal(err)
	}
	defer enc.Close()
	zipf := rand.NewZipf(rand.New(rand.NewSource(1)), 1.2, 2, 50000)
	var out [][]byte
	for range shards {
		var raw []byte
		for range shardTokens {
			raw = binary.LittleEndian.AppendUint16(raw, uint16(zipf.Uint64()))
		}
		out = append(out, enc.EncodeAll(raw, nil))
	}
	return out
}

func loadBatches(data [][]byte, batches chan<- []int32) {
	defer close(batches)
	dec, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	if err != nil {
		log.Fatal(err)
	}
	defer dec.Close()
	var raw []byte
	for step := range steps {
		if raw, err = dec.DecodeAll(data[step%shards], raw[:0]); err != nil {
			log.Fatal(err)
		}
		batch := make([]int32, len(raw)/2)
		for i := range batch {
			batch[i] = int32(binary.LittleEndian.Uint16(raw[2*i:]))
		}
		batches <- batch
	}
}

func main() {
	batches := make(chan []int32, 4)
	go loadBatches(writeShards(), batches)
	var sum int64
	for batch := range batches {
		device.Kernel(6 * time.Millisecond)
		for i := 0; i < len(batch); i += 512 {
			sum = sum*31 + int64(batch[i])
		}
	}
	fmt.Println("checksum", sum)
}
