package summary

import (
	"cmp"
	"slices"
)

// A ranking sums values by key, and keeps them in the order in which they came.
type ranking[K comparable, V any] struct {
	places map[K]int
	list   []V
}

// at returns the value for key, which starts as first. It is good until the next call.
func (r *ranking[K, V]) at(key K, first V) *V {
	i, ok := r.places[key]
	if !ok {
		if r.places == nil {
			r.places = map[K]int{}
		}
		i = len(r.list)
		r.places[key], r.list = i, append(r.list, first)
	}
	return &r.list[i]
}

func (r *ranking[K, V]) largestFirst(size func(V) int64) []V {
	slices.SortStableFunc(r.list, func(a, b V) int { return cmp.Compare(size(b), size(a)) })
	return r.list
}
