// Storygen generates a long story token by token and streams its text.
package main

import (
	"fmt"
	"hash/crc32"
	"io"
	"math/rand"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
	"golang.org/x/text/unicode/norm"
)

const promptTokens, newTokens = 3000, 850

type tokenizer struct{ pieces []string }

func newTokenizer() *tokenizer {
	syllables := []string{"ka", "re\u0301", "mi", "no\u0308", "su", "ta", "lo", "vi"}
	t := new(tokenizer)
	for i := range 512 {
		t.pieces = append(t.pieces, "▁"+syllables[i%8]+syllables[i/8%8]+syllables[i/64])
	}
	return t
}

func (t *tokenizer) decode(ids []int) string {
	var text strings.Builder
	for _, id := range ids {
		text.WriteString(t.pieces[id])
	}
	return norm.NFC.String(strings.ReplaceAll(text.String(), "▁", " "))
}

type streamer struct {
	tok  *tokenizer
	out  io.Writer
	sent int
}

func (s *streamer) emit(ids []int) {
	text := s.tok.decode(ids)
	io.WriteString(s.out, text[s.sent:])
	s.sent = len(text)
}

func nextToken(ids []int) int {
	device.Kernel(400 * time.Microsecond)
	return (ids[len(ids)-1]*31 + ids[len(ids)-7] + len(ids)) % 512
}

func main() {
	tok, rng, digest := newTokenizer(), rand.New(rand.NewSource(3)), crc32.NewIEEE()
	ids := make([]int, promptTokens, promptTokens+newTokens)
	for i := range ids {
		ids[i] = rng.Intn(512)
	}
	stream := &streamer{tok: tok, out: digest, sent: len(tok.decode(ids))}
	for range newTokens {
		ids = append(ids, nextToken(ids))
		stream.emit(ids)
	}
	fmt.Println("checksum", digest.Sum32())
}
