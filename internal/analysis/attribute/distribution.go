package attribute

import (
	"math/bits"
	"slices"
)

// A Distribution holds lengths of time, in bounded memory. It is exact up to
// exactLengths of them, and from then on good to one part in a thousand.
type Distribution struct {
	exact   []int64
	buckets []uint32 // how many lengths each bucket has
	count   int
}

const (
	// exactLengths take about as much memory as the buckets do.
	exactLengths = 1 << 15
	// A bucket is the lengths whose first bucketBits bits are the same.
	bucketBits = 11
)

func bucketOf(length int64) int {
	shift := max(bits.Len64(uint64(length))-bucketBits, 0)
	return shift<<(bucketBits-1) + int(length>>shift)
}

func shortestIn(bucket int) int64 {
	shift := max(bucket>>(bucketBits-1)-1, 0)
	return int64(bucket-shift<<(bucketBits-1)) << shift
}

func (d *Distribution) add(length int64) {
	d.count++
	if d.count <= exactLengths {
		d.exact = append(d.exact, length)
		return
	}
	for _, earlier := range d.exact {
		d.addToBucket(earlier)
	}
	d.exact = nil
	d.addToBucket(length)
}

func (d *Distribution) addToBucket(length int64) {
	bucket := bucketOf(length)
	if missing := bucket + 1 - len(d.buckets); missing > 0 {
		d.buckets = append(d.buckets, make([]uint32, missing)...)
	}
	d.buckets[bucket]++
}

// Count returns the number of lengths.
func (d *Distribution) Count() int { return d.count }

// Quantile returns the length that this share of them do not exceed, or 0 if there are none.
func (d *Distribution) Quantile(share float64) int64 { return d.at(int(share * float64(d.count-1))) }

// at returns the length that has index others before it.
func (d *Distribution) at(index int) int64 {
	if len(d.exact) > 0 {
		slices.Sort(d.exact)
		return d.exact[index]
	}
	for bucket, count := range d.buckets {
		index -= int(count)
		if index < 0 {
			return shortestIn(bucket)
		}
	}
	return 0
}
