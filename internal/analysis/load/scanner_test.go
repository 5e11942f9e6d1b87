package load

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"math"
	"slices"
	"testing"
	"time"
)

// A tally is what both ways of reading take from the events, so that they do the same work.
type tally struct {
	events, text int
	ids          uint64
	nanos        int64
}

func tallyByScanner(content []byte) (t tally, err error) {
	s := &eventScanner{in: bufio.NewReaderSize(bytes.NewReader(content), maxEventBytes)}
	for err = s.open(); err == nil; {
		if _, err = s.next(); err == io.EOF {
			return t, nil
		}
		t.events++
		for _, m := range s.members {
			switch value := m.value; string(m.key) {
			case "ph", "name", "cat", "id":
				t.text += len(unquote(value))
			case "args":
				t.text += len(value)
			case "pid", "tid":
				id, _ := parseUint(value)
				t.ids += id
			case "ts":
				nanos, _ := parseMicros(value)
				t.nanos += nanos
			}
		}
	}
	return t, err
}

func tallyByStandardLibrary(content []byte) (t tally, err error) {
	type event struct {
		Ph   string          `json:"ph"`
		Name string          `json:"name"`
		Cat  string          `json:"cat"`
		ID   string          `json:"id"`
		Args json.RawMessage `json:"args"`
		PID  uint64          `json:"pid"`
		TID  uint64          `json:"tid"`
		TS   float64         `json:"ts"`
	}
	in, e := json.NewDecoder(bytes.NewReader(content)), new(event)
	for _, err = in.Token(); err == nil && in.More(); t.events++ {
		*e = event{Args: e.Args[:0]}
		err = in.Decode(e)
		t.text += len(e.Ph) + len(e.Name) + len(e.Cat) + len(e.ID) + len(e.Args)
		t.ids += e.PID + e.TID
		t.nanos += int64(math.Round(e.TS * 1000))
	}
	return t, err
}

func TestScannerAgreesWithStandardLibrary(t *testing.T) {
	want, err := tallyByStandardLibrary(version1(t))
	must(t, err)
	if got, err := tallyByScanner(version1(t)); err != nil || got != want || got.events == 0 {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

// BenchmarkScanner says whether the scanner earns its place: reading is most of
// the time that a recording takes, and the scanner stays while std/ours is over 2.
func BenchmarkScanner(b *testing.B) {
	events := bytes.Trim(version1(b), "[], \n")
	content := slices.Concat([]byte("["), bytes.Repeat(slices.Concat(events, []byte(",\n")), 200), events, []byte("]"))
	var took [2]time.Duration
	for b.Loop() {
		for i, read := range []func([]byte) (tally, error){tallyByScanner, tallyByStandardLibrary} {
			start := time.Now()
			_, err := read(content)
			took[i] += time.Since(start)
			must(b, err)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(b.N*len(content))/1e6/took[0].Seconds(), "MB/s")
	b.ReportMetric(float64(took[1])/float64(took[0]), "std/ours")
}
