package nsys

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// madeUpReport has the layout of a real one. The end-to-end tests have real ones, from each release.
func madeUpReport(texts ...string) []byte {
	var strings message
	for _, text := range texts {
		strings = append(strings, field{id: 1, bytes: []byte(text)})
	}
	first, chunk := []byte("events"), newChunk(appendSized(nil, strings.encode()))
	offsets := message{
		{id: 1, bytes: []byte("lz4")}, {id: 2, number: uint64(len(first))}, {id: 3, number: uint64(len(first) + len(chunk))},
	}
	report := []byte("header")
	var sections []section
	add := func(name string, body []byte) {
		sections = append(sections, section{name, uint64(len(report)), uint64(len(body))})
		report = append(report, body...)
	}
	add(eventsSection, slices.Concat([]byte("QDTEXT00"), first, chunk, []byte("another chunk")))
	add(offsetsSection, offsets.encode())
	add("last", []byte("more"))
	return append(report, encodeContents(sections, uint64(len(report)))...)
}

func scrubbed(t *testing.T, report []byte) ([]byte, error) {
	path := filepath.Join(t.TempDir(), "run.nsys-rep")
	if err := os.WriteFile(path, report, 0o600); err != nil {
		t.Fatal(err)
	}
	err := Scrub(path)
	after, _ := os.ReadFile(path)
	return after, err
}

func TestScrub(t *testing.T) {
	want := madeUpReport("kernel", "REMOVED_BY_GONVTX=1", "", "batch=32")
	for _, env := range []string{"A=1\x00B=2", "TOKEN=" + string(bytes.Repeat([]byte("x"), 1000)) + "\x00B=2"} {
		if got, err := scrubbed(t, madeUpReport("kernel", env, "", "batch=32")); err != nil || !bytes.Equal(got, want) {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
}

func TestScrubLeavesWhatItDoesNotUnderstand(t *testing.T) {
	whole := madeUpReport("kernel", "A=1\x00B=2")
	for i := range whole {
		damaged := slices.Clone(whole)
		damaged[i] ^= 0x5f
		for _, report := range [][]byte{whole[:i], damaged} {
			if got, err := scrubbed(t, report); err != nil && !bytes.Equal(got, report) {
				t.Errorf("byte %d: got %v and a changed file, want the file as it was", i, err)
			}
		}
	}
}

func TestUnpackRepeats(t *testing.T) {
	if got, want := string(unpack([]byte("\x2fab\x02\x00\x01\x10c"))), "abababababababababababc"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
