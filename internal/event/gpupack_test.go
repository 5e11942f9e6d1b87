package event

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// variedRecords returns records of every kind, out of order. They use every field, and more names
// than a carrier holds.
func variedRecords(count int) (records []GPURecord) {
	for i := range count {
		r := GPURecord{Kind: GPUKind(i) % gpuKindCount, Start: int64(1e9 - i*i%977)}
		r.Correlation = math.MaxUint32 - 5 + uint32(i)
		r.End = r.Start + int64(i%3)*1e10
		if i%4 != 0 {
			r.Name = fmt.Sprint(strings.Repeat("é", i%50), i%700)
		}
		for j, number := range r.numbers() {
			*number = uint64(i/30%2*j) << (i % 60)
		}
		records = append(records, r)
	}
	return records
}

func TestGPURecordsComeBack(t *testing.T) {
	want := variedRecords(20_000)
	var got []GPURecord
	var p GPUPacker
	for i := range want {
		p.Add(&want[i])
		if !p.IsFull() && i < len(want)-1 {
			continue
		}
		at, packed := p.Take()
		err := UnpackGPU(at, packed, func(r *GPURecord) {
			if r.Start < at {
				t.Errorf("got a record at %d in a carrier at %d, want none before it", r.Start, at)
			}
			got = append(got, *r)
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %d records that differ from the %d that were packed", len(got), len(want))
	}
}

func TestEveryNumberOfAGPURecordIsPacked(t *testing.T) {
	count := 0
	for field := range reflect.TypeFor[GPURecord]().Fields() {
		if field.Type.Kind() == reflect.Uint64 {
			count++
		}
	}
	if count != gpuNumberCount {
		t.Errorf("got %d numbers in the struct, want the %d of GPURecord.numbers", count, gpuNumberCount)
	}
}

func TestLaunchesPackSmallWithoutAllocating(t *testing.T) {
	p, launches, bytes := new(GPUPacker), 0, 0
	allocations := testing.AllocsPerRun(20_000, func() {
		launches++
		at, id := int64(launches)*5000, uint32(launches)
		p.Add(&GPURecord{Kind: GPUCall, Start: at, End: at + 4000, Correlation: id, Thread: 456, Name: "cuLaunch"})
		p.Add(&GPURecord{Kind: GPUKernel, Start: at + 6000, End: at + 7000, Correlation: id, Stream: 13, Name: "step"})
		if p.IsFull() {
			_, packed := p.Take()
			bytes += len(packed)
		}
	})
	if allocations != 0 || bytes/launches > 16 {
		t.Errorf("got %v allocations and %d bytes for a launch, want none and at most 16", allocations, bytes/launches)
	}
}

func TestLaterGPUKindsAndFieldsAreSkipped(t *testing.T) {
	packed := []byte{
		0,
		99, 0, 5, 2, 0b11, 1, 3, 'n', 'e', 'w', 7, // an unknown kind, which spells a name
		byte(GPUKernel), 20, 5, 0, 0x81, 0x80, 0x01, 1, 9, // that name, and field 14
	}
	var got []GPURecord
	err := UnpackGPU(100, packed, func(r *GPURecord) { got = append(got, *r) })
	want := []GPURecord{{Kind: GPUKernel, Start: 110, End: 115, Correlation: 1, Name: "new"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func FuzzGPURecords(f *testing.F) {
	var p GPUPacker
	for _, r := range variedRecords(40) {
		p.Add(&r)
	}
	_, packed := p.Take()
	for _, seed := range testenv.Mutants(1000, string(packed)) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		count := 0
		UnpackGPU(0, []byte(text), func(*GPURecord) { count++ })
		if count > len(text) {
			t.Errorf("got %d records from %d bytes, want fewer", count, len(text))
		}
	})
}
