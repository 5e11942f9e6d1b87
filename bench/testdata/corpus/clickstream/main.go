// Clickstream scores visits to a web site for signs of robots.
package main

import (
	"fmt"
	"log"
	"runtime/debug"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const batches, batchSize = 180, 600

var layouts = []string{time.RFC1123Z, time.RFC1123, time.RFC850, time.UnixDate, time.DateTime, time.RFC3339}

type fieldError struct {
	cause error
	stack []byte
}

func (e *fieldError) Error() string { return "bad field: " + e.cause.Error() }

func wrap(err error) error {
	return &fieldError{err, debug.Stack()}
}

func parseAs(layout, text string) (time.Time, error) {
	t, err := time.Parse(layout, text)
	if err != nil {
		return t, wrap(err)
	}
	return t, nil
}

func parseStamp(text string) (t time.Time, err error) {
	for _, layout := range layouts {
		if t, err = parseAs(layout, text); err == nil {
			break
		}
	}
	return t, err
}

func featurize(lines []string, features []int64) {
	for i, line := range lines {
		stamp, path, _ := strings.Cut(line, "\t")
		t, err := parseStamp(stamp)
		if err != nil {
			log.Fatal(err)
		}
		features[i] = t.Unix()%86400 + int64(len(path))
	}
}

func main() {
	lines, features := make([]string, batchSize+batches), make([]int64, batchSize)
	for i := range lines {
		lines[i] = fmt.Sprintf("%s\t/item/%d", time.Unix(1.7e9+int64(i)*37, 0).UTC().Format(layouts[i%3]), i*i)
	}
	var sum int64
	for b := range batches {
		featurize(lines[b:b+batchSize], features)
		device.Kernel(2500 * time.Microsecond)
		for _, f := range features {
			sum += f
		}
	}
	fmt.Println("checksum", sum)
}
