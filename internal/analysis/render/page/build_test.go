package page

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// items yields each item's span and tag.
func (t *track) items(yield func(interval.Span, id) bool) {
	in, at, numbers := bytes.NewReader(t.data), t.Origin, make([]uint64, 2+len(t.Columns))
	for range t.Count {
		flags, _ := in.ReadByte()
		for i := range numbers {
			if flags>>i&1 != 0 {
				numbers[i], _ = binary.ReadUvarint(in)
			}
		}
		start := at + int64(numbers[0])
		if at = start + int64(numbers[1]); !yield(span(start, at), id(numbers[2])) {
			return
		}
	}
}

// Pieces that nest, as the analysis makes them, each keep their time and stay in their span.
func TestBlends(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		whole := span(0, 1000+random.Int64N(1e12))
		pieces := []attribute.Piece{{Span: whole, Time: whole.Len()}}
		for at := int64(0); ; {
			start := at + random.Int64N(whole.Len()/4)
			if at = start + 1 + random.Int64N(whole.Len()/4); at > whole.End {
				break
			}
			for range 2 {
				piece := attribute.Piece{Span: span(start, at), Time: random.Int64N((at-start)/2 + 1)}
				pieces[0].Time -= piece.Time
				pieces = append(pieces, piece)
			}
		}
		got := map[*attribute.Piece]int64{}
		for _, b := range blends(pieces) {
			for _, part := range b.parts {
				if got[part.Piece] += part.ns; part.Clip(b.Span) != b.Span {
					t.Fatalf("the piece %v has time in %v", part.Span, b.Span)
				}
			}
		}
		for i := range pieces {
			if got[&pieces[i]] != pieces[i].Time {
				t.Fatalf("piece %d of %v: got %d ns, want %d", i, pieces, got[&pieces[i]], pieces[i].Time)
			}
		}
	}
}

func TestTimesTooLargeForScript(t *testing.T) {
	const late = 1<<55 + 1
	s := newStory()
	a := s.process(100, 0)
	a.Decoded = nil
	a.launch("first", span(late, late+ms), 0)
	a.launch("second", span(late+2*ms, late+3*ms), 0)
	b := build(s.findings())
	if got, want := []int64{b.Start, b.Processes[0].Devices[0].Gaps.Origin, b.End}, []int64{0, ms, 3 * ms}; !slices.Equal(got, want) {
		t.Errorf("start, gap and end: got %v, want %v", got, want)
	}
}

func TestTooManyAtOnce(t *testing.T) {
	s := newStory()
	a := s.process(100, ms)
	for i := range int64(maxRows + 5) {
		a.launch("kernel", span(10*µs+i, ms), 0)
	}
	var page strings.Builder
	if err := Write(&page, s.findings(), ""); err != nil || !strings.Contains(page.String(), ">5 ranges or kernels overlap") {
		t.Errorf("the page does not say that 5 were cut (%v)", err)
	}
}

func TestPolicy(t *testing.T) {
	var page strings.Builder
	Write(&page, pipeline().findings(), "")
	got := regexp.MustCompile(`Content-Security-Policy" content="([^"]*)"`).FindStringSubmatch(page.String())[1]
	if !strings.HasPrefix(got, "default-src &#39;none&#39;") || strings.Contains(got, "unsafe") || strings.Count(got, "sha256-") != 2 {
		t.Errorf("got the policy %s, want one that allows two hashes and nothing else", got)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.ErrUnsupported }

func TestWriteError(t *testing.T) {
	if err := Write(fullDisk{}, pipeline().findings(), ""); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v, want the writer's error", err)
	}
}
