package analysis

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// fromCUPTI analyses a recording that was made on a GPU, through NVIDIA's CUPTI.
func fromCUPTI(t *testing.T, name string) *Findings {
	return analyzeFile(t, filepath.Join("testdata", "cupti-"+name+".json.gz"), DefaultMinGap)
}

func TestRecordingsFromAGPU(t *testing.T) {
	for _, c := range []struct {
		name  string
		work  int
		cause profile.Cause
		site  string
	}{
		{"mixed", 200, profile.Running, "main.prepare"},
		{"queued", 100, profile.Queued, "QueueHostWork"},
		{"c-worker", 100, profile.GCWait, "main.main"},
		// CUDA had started before this window, so XLA's graphs are there node by node.
		{"gomlx-window", 3231, profile.Running, "load.Spin"},
	} {
		f := fromCUPTI(t, c.name)
		first := f.Of(profile.Gap).BySite()[0][0]
		isRightSite := first.Cause == c.cause && strings.Contains(first.Where(), c.site)
		if f.Devices[0].WorkCount != c.work || !isRightSite || !f.Complete {
			t.Errorf("%s: got %d pieces of work, %v in %s, and the notes %q; want %d, %v in %s, and a complete report",
				c.name, f.Devices[0].WorkCount, first.Cause, first.Where(), f.Verdict.Notes, c.work, c.cause, c.site)
		}
	}
}

func TestEveryKindOfWorkFromAGPU(t *testing.T) {
	report := fromCUPTI(t, "mixed").Report
	p, counts, streams := report.Processes[0], map[string]int{}, map[model.WorkKind]uint32{}
	for w := range p.Work.All {
		counts[fmt.Sprint(report.Names[w.Name], " ", w.Bytes, " ", w.IsPageable)]++
		streams[w.Kind] = w.Stream
	}
	const want = "map[graph 0 false:50 memcpy 65536 true:50 memset 4096 false:50 spin 0 false:50]"
	if got := fmt.Sprint(counts); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	waits := 0
	for wait := range p.StreamWaits.All {
		if wait.Stream == streams[model.Graph] && wait.Stream != streams[model.Kernel] {
			waits++
		}
	}
	if waits != 50 || len(p.GPUs[0].UUID) != 36 {
		t.Errorf("got %d waits of the graph's stream and the UUID %q, want 50 and a UUID", waits, p.GPUs[0].UUID)
	}
}

// One stream ran a kernel that outlasted the capture, while another had long gaps.
func TestUnfinishedWorkHidesTheGaps(t *testing.T) {
	f := fromCUPTI(t, "unfinished")
	d := f.Devices[0]
	isCounted := strings.Contains(fmt.Sprint(f.Verdict.Notes), "before 2 pieces of GPU work")
	if f.Idle().Time() > d.Span.Len()/100 || f.Complete || !isCounted {
		t.Errorf("got %d ns idle of %d and the notes %q, want none idle and two pieces counted",
			f.Idle().Time(), d.Span.Len(), f.Verdict.Notes)
	}
	if _, most, _ := f.GCShare(f.Of(profile.Gap)); most < 0.8 {
		t.Errorf("got at most %.2f for the GC's share, want it to allow for the time that was not seen", most)
	}
}
