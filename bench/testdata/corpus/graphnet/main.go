// Graphnet trains a network on neighbourhoods that it samples from a social graph.
package main

import (
	"fmt"
	"hash/crc32"
	"math/rand"
	"runtime/debug"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const people, friends, steps, stepsPerRound = 100000, 4, 160, 2

type person struct {
	age     int
	friends []*person
}

func buildGraph(rng *rand.Rand) []*person {
	graph := make([]*person, people)
	for i := range graph {
		graph[i] = &person{age: 18 + rng.Intn(60)}
	}
	for _, p := range graph {
		p.friends = make([]*person, friends)
		for i := range p.friends {
			p.friends[i] = graph[rng.Intn(people)]
		}
	}
	return graph
}

func sampleBatch(rng *rand.Rand, graph []*person) []int {
	ages := make([]int, 0, 128*friends)
	for range 128 {
		for _, friend := range graph[rng.Intn(people)].friends {
			ages = append(ages, friend.age)
		}
	}
	return ages
}

func trainRound(rng *rand.Rand, graph []*person) (loss int) {
	for range stepsPerRound {
		batch := sampleBatch(rng, graph)
		device.Kernel(1500 * time.Microsecond)
		for _, age := range batch {
			loss += age
		}
	}
	return loss
}

func finishRound(history []int, loss int) []int {
	debug.FreeOSMemory()
	return append(history, loss)
}

func main() {
	rng := rand.New(rand.NewSource(1))
	graph := buildGraph(rng)
	var history []int
	for range steps / stepsPerRound {
		history = finishRound(history, trainRound(rng, graph))
	}
	fmt.Println("checksum", crc32.ChecksumIEEE(fmt.Append(nil, history)))
}
