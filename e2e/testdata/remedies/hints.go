package main

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"regexp"
	"sort"
	"sync"
)

// hints has the work of one step, by its function's name.
var hints = map[string]func(){
	"logItems": logItems, "compilePattern": compilePattern, "newCompressors": newCompressors, "compress": compress,
	"writeBytes": writeBytes, "rank": rank, "readFields": readFields, "decodeJSON": decodeJSON, "format": format,
	"joinStrings": joinStrings, "growSlice": growSlice, "growMap": growMap, "allocate": allocate, "lookUp": lookUp,
	"fillBuffer": fillBuffer, "recurse": recurse, "roundTrip": roundTrip, "reconnect": reconnect, "commitEach": commitEach,
}

var (
	text    = bytes.Repeat([]byte("the quick brown fox 0123456789 "), 1<<15)
	numbers = rand.Perm(20_000)
	kept    struct {
		bytes  []byte
		ints   []int
		text   string
		table  map[int]int
		buffer bytes.Buffer
		sum    int
	}
)

var logger = slog.New(slog.NewJSONHandler(io.Discard, nil))

func logItems() {
	for i := range 3000 {
		logger.Info("scored", "id", i)
	}
}

func compilePattern() {
	for range 300 {
		kept.sum += regexp.MustCompile(`^(\w+)@(\w+)\.(com|org)$`).NumSubexp()
	}
}

func newCompressors() {
	for range 10 {
		w := gzip.NewWriter(io.Discard)
		must(w.Write(text[:8]))
	}
}

var compressor = gzip.NewWriter(io.Discard)

func compress() { must(compressor.Write(text)) }

var nowhere = must(os.OpenFile(os.DevNull, os.O_WRONLY, 0))

func writeBytes() {
	for i := range 4000 {
		must(nowhere.Write(text[i : i+1]))
	}
}

func rank() {
	kept.ints = append(kept.ints[:0], numbers...)
	sort.Slice(kept.ints, func(i, j int) bool { return kept.ints[i] < kept.ints[j] })
}

func readFields() {
	var field struct{ ID, Size uint32 }
	for r := bytes.NewReader(text[:200_000]); binary.Read(r, binary.LittleEndian, &field) == nil; {
	}
}

var document = must(json.Marshal(numbers))

func decodeJSON() { must(0, json.Unmarshal(document, &kept.ints)) }

func format() {
	for _, n := range numbers {
		kept.bytes = fmt.Appendf(kept.bytes[:0], "%d,%d", n, n)
	}
}

func joinStrings() {
	kept.text = ""
	for range 2000 {
		kept.text += "word "
	}
}

func growSlice() {
	for range 20 {
		kept.bytes = nil
		for range 200 {
			kept.bytes = append(kept.bytes, text[:1024]...)
		}
	}
}

func growMap() {
	kept.table = map[int]int{}
	for n := range 50_000 {
		kept.table[n] = n
	}
}

func allocate() {
	for range 2000 {
		kept.bytes = make([]byte, 4096)
	}
}

var vocabulary = func() map[int]int {
	table := map[int]int{}
	for _, n := range numbers {
		table[n] = n
	}
	return table
}()

func lookUp() {
	for range 10 {
		for _, n := range numbers {
			kept.sum += vocabulary[n]
		}
	}
}

// fillBuffer's buffer is large enough after the first step, so it only copies.
func fillBuffer() {
	for range 32 {
		kept.buffer.Reset()
		kept.buffer.Write(text)
	}
}

func recurse() {
	done := make(chan int)
	go func() { done <- descend(20_000) }()
	kept.sum += <-done
}

//go:noinline
func descend(depth int) int {
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + 1
}

var frame = image.NewRGBA(image.Rect(0, 0, 256, 256))

// roundTrip writes nothing, whatever the names of the functions that it calls.
func roundTrip() {
	var wire bytes.Buffer
	must(0, jpeg.Encode(&wire, frame, nil))
	must(jpeg.Decode(&wire))
}

var listener = sync.OnceValue(func() net.Listener {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() {
		for {
			must(l.Accept()).Close()
		}
	}()
	return l
})

func reconnect() {
	for range 50 {
		must(net.Dial("tcp", listener().Addr().String())).Close()
	}
}

var journal = sync.OnceValue(func() *os.File {
	file := must(os.CreateTemp("", "journal"))
	os.Remove(file.Name())
	return file
})

func commitEach() {
	for i := range 20 {
		must(journal().Write(text[i : i+100]))
		must(0, journal().Sync())
	}
}
