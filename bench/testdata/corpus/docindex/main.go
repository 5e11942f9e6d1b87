// Docindex embeds documents and keeps their vectors in a database.
package main

import (
	"fmt"
	"hash/crc32"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
	"go.etcd.io/bbolt"
)

const batches, batchSize, dims = 60, 16, 128

var bucket = []byte("vectors")

func embed(first int) [][]byte {
	vectors := make([][]byte, batchSize)
	for i := range vectors {
		vectors[i] = make([]byte, dims)
		for _, word := range strings.Fields(fmt.Sprintf("report %d on the sales of region %d", first+i, i)) {
			vectors[i][crc32.ChecksumIEEE([]byte(word))%dims]++
		}
	}
	device.Kernel(4 * time.Millisecond)
	return vectors
}

func store(db *bbolt.DB, first int, vectors [][]byte) error {
	for i, vector := range vectors {
		err := db.Update(func(tx *bbolt.Tx) error {
			return tx.Bucket(bucket).Put(fmt.Appendf(nil, "doc%08d", first+i), vector)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func run(dir string) error {
	db, err := bbolt.Open(filepath.Join(dir, "index.db"), 0o600, nil)
	if err != nil {
		return err
	}
	defer db.Close()
	err = db.Update(func(tx *bbolt.Tx) error {
		_, err := tx.CreateBucket(bucket)
		return err
	})
	for b := 0; b < batches && err == nil; b++ {
		err = store(db, b*batchSize, embed(b*batchSize))
	}
	if err != nil {
		return err
	}
	return db.View(func(tx *bbolt.Tx) error {
		var sum uint32
		err := tx.Bucket(bucket).ForEach(func(_, vector []byte) error {
			sum = crc32.Update(sum, crc32.IEEETable, vector)
			return nil
		})
		fmt.Println("checksum", sum)
		return err
	})
}

func main() {
	dir, err := os.MkdirTemp("", "docindex")
	if err != nil {
		log.Fatal(err)
	}
	err = run(dir)
	os.RemoveAll(dir)
	if err != nil {
		log.Fatal(err)
	}
}
