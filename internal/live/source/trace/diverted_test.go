package trace

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
)

// divertGeneration gives r a generation of full batches, whose bodies repeat its number.
func divertGeneration(r *divertedRecorder, number byte, batches int) (batch []byte) {
	const bodyBytes = 60 << 10
	batch = binary.AppendUvarint([]byte{wire.TagBatch, number, 1, 1}, bodyBytes)
	batch = append(batch, bytes.Repeat([]byte{number}, bodyBytes)...)
	for range batches {
		r.add(batch)
	}
	r.add([]byte{wire.TagEndGeneration})
	return batch
}

func TestSharedGenerationOutlivesItsFirstUser(t *testing.T) {
	r := new(divertedRecorder)
	want := divertGeneration(r, 1, 5)
	fresh, _, _ := r.take(false)
	g := fresh[0]
	g.storage.share()
	releaseAll(fresh)
	divertGeneration(r, 2, 5) // this would take the blocks, were they free
	if g.Number != 1 || len(g.Batches) != 5 {
		t.Fatalf("got generation %d with %d batches, want 1 with 5", g.Number, len(g.Batches))
	}
	for i, got := range g.Batches {
		if !bytes.Equal(got, want) {
			t.Errorf("batch %d has changed", i)
		}
	}
}

func TestDivertedBacklogDropsTheOldest(t *testing.T) {
	const generations, batches = 40, 16 // about 1 MiB each
	r := new(divertedRecorder)
	for number := range byte(generations) {
		divertGeneration(r, number+1, batches)
	}
	fresh, _, _ := r.take(false)
	defer releaseAll(fresh)
	last := fresh[len(fresh)-1]
	if most := backlogBytes/last.Size() + 1; len(fresh) != most || last.Number != generations {
		t.Errorf("got %d generations up to number %d, want %d up to %d", len(fresh), last.Number, most, generations)
	}
}
