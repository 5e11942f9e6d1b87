// Logscan finds anomalies in the logs of a cluster.
package main

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const batches, lines = 250, 60

var rules = []string{
	`^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}`,
	`^(?i)(trace|debug|info|warning|error|fatal) [\pL\pN]{1,24}:`,
	`^(\d{1,3}\.){3}\d{1,3}(:\d{1,5})?`,
}

func template(line string) string {
	for _, rule := range rules {
		line = regexp.MustCompile(rule).ReplaceAllString(line, "<*>")
	}
	return line
}

func entry(n int) string {
	if n%2 == 0 {
		return fmt.Sprintf("INFO node%d: lease %d renewed", n%40, n)
	}
	return fmt.Sprintf("10.0.%d.%d:443 closed", n%250, n%199)
}

func tail(ready chan<- []string) {
	defer close(ready)
	for b := range batches {
		var batch []string
		for i := range lines {
			batch = append(batch, template(entry(b*lines+i)))
		}
		ready <- batch
	}
}

func main() {
	ready := make(chan []string, 4)
	go tail(ready)
	var sum uint32
	for batch := range ready {
		device.Kernel(time.Millisecond)
		sum += crc32.ChecksumIEEE([]byte(strings.Join(batch, "\n")))
	}
	fmt.Println("checksum", sum)
}
