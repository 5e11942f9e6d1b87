package main

import (
	"bytes"
	"container/list"
	"fmt"
	"image"
	"image/color"
	"regexp"
	"slices"
	"sync"
)

// These jobs measure gonvtx tune. They are evidence only while its search is not fitted to them.

var result []float32

// convert reads each pixel through an interface, into a new tensor for every few rows.
func convert() func(int) {
	var picture image.Image = image.NewNRGBA(image.Rect(0, 0, 32, 32))
	return func(pieces int) {
		for row := range pieces {
			result = make([]float32, 3<<10)
			for x := range 32 {
				result[x] = float32(color.GrayModel.Convert(picture.At(x, row%32)).(color.Gray).Y)
			}
		}
	}
}

// cache keeps the latest entries in a list and a map.
func cache() func(int) {
	type entry struct {
		key   int
		value []string
	}
	order, byKey, next := list.New(), map[int]*list.Element{}, 0
	return func(pieces int) {
		for range 5 * pieces {
			next++
			byKey[next] = order.PushFront(entry{next, make([]string, 64)})
			if order.Len() > 4000 {
				delete(byKey, order.Remove(order.Back()).(entry).key)
			}
		}
	}
}

// tokenize splits text with a regular expression. The benchmark runs it with a low GOGC.
func tokenize() func(int) {
	word := regexp.MustCompile(`\w+`)
	vocabulary := map[string]*int{}
	for id := range 10_000 {
		vocabulary[fmt.Sprint("word", id)] = &id
	}
	return func(pieces int) {
		for range pieces {
			ids := make([]*int, 0, 256)
			for _, token := range word.FindAllString("word1 word22 word333 word4444", -1) {
				ids = append(ids, vocabulary[token])
			}
			Batch = ids
		}
	}
}

// Batch keeps the result on the heap.
var Batch []*int

// rank sorts scores on two workers. The benchmark runs it with too few Ps.
func rank() func(int) {
	return func(pieces int) {
		var workers sync.WaitGroup
		for range 2 {
			workers.Go(func() {
				scores := make([]uint32, 80*pieces)
				for i := range scores {
					scores[i] = uint32(i) * 2654435761
				}
				slices.Sort(scores)
			})
		}
		workers.Wait()
	}
}

// journal formats records beside a table that nearly fills the GOMEMLIMIT which the benchmark sets.
func journal() func(int) {
	table := make([]*[8]*int, 60_000)
	for i := range table {
		table[i] = new([8]*int)
	}
	return func(pieces int) {
		for i := range pieces {
			record := bytes.NewBuffer(make([]byte, 0, 4<<10))
			fmt.Fprintln(record, "step", i, table[i][0])
		}
	}
}
