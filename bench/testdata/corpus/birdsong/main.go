// Birdsong trains a classifier on recordings that it draws from an archive in a random order.
package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"math/rand"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
	"github.com/klauspost/compress/gzip"
)

const recordings, recordingBytes, steps, batchSize = 128, 8 << 10, 110, 3

type corpus struct {
	archive []byte
}

func clipName(n int) string { return fmt.Sprintf("clips/%04d.pcm", n) }

func pack() []byte {
	var file bytes.Buffer
	zw, _ := gzip.NewWriterLevel(&file, gzip.BestSpeed)
	tw, rng, pcm := tar.NewWriter(zw), rand.New(rand.NewSource(1)), make([]byte, recordingBytes)
	for n := range recordings {
		for i := range pcm {
			pcm[i] = byte(i%(n+9) + rng.Intn(8))
		}
		if err := tw.WriteHeader(&tar.Header{Name: clipName(n), Size: recordingBytes}); err != nil {
			log.Fatal(err)
		}
		tw.Write(pcm)
	}
	if err := errors.Join(tw.Close(), zw.Close()); err != nil {
		log.Fatal(err)
	}
	return file.Bytes()
}

func (c *corpus) open(name string) ([]byte, error) {
	zr, err := gzip.NewReader(bytes.NewReader(c.archive))
	if err != nil {
		return nil, err
	}
	tr := tar.NewReader(zr)
	for {
		header, err := tr.Next()
		if err != nil {
			return nil, err
		}
		if header.Name == name {
			return io.ReadAll(tr)
		}
	}
}

func main() {
	data, rng := &corpus{archive: pack()}, rand.New(rand.NewSource(2))
	var sum uint32
	for range steps {
		for range batchSize {
			clip, err := data.open(clipName(rng.Intn(recordings)))
			if err != nil {
				log.Fatal(err)
			}
			sum = crc32.Update(sum, crc32.IEEETable, clip)
		}
		device.Kernel(3 * time.Millisecond)
	}
	fmt.Println("checksum", sum)
}
