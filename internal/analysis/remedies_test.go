package analysis

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// TestRemediesOfRecordings reads recordings of small programs. Most are in e2e/testdata/remedies.
func TestRemediesOfRecordings(t *testing.T) {
	for name, c := range map[string]struct{ kind, function, says string }{
		"logItems":       {"logging", "main.logItems", "in slog.(*Logger).Info"},
		"compilePattern": {"setup", "main.compilePattern", "call regexp.MustCompile once"},
		"newCompressors": {"garbage", "main.newCompressors", "call its Reset method"},
		"compress":       {"running", "main.compress", "turn compression off"},
		"writeBytes":     {"io", "main.writeBytes", "bufio.Writer"},
		"rank":           {"running", "main.rank", "was running Go code, in sort.Slice"},
		"readFields":     {"reflection", "main.readFields", "binary.LittleEndian"},
		"decodeJSON":     {"reflection", "main.decodeJSON", "raw bytes"},
		"format":         {"conversion", "main.format", "package strconv"},
		"joinStrings":    {"conversion", "main.joinStrings", "copying strings"},
		"growSlice":      {"slice_growth", "main.growSlice", "% of the garbage"},
		"growMap":        {"map_growth", "main.growMap", "growing it"},
		"allocate":       {"garbage", "main.allocate", "in objects of 4.00 KiB"},
		"lookUp":         {"map_access", "main.lookUp", "in map operations"},
		"fillBuffer":     {"copying", "main.fillBuffer", "copying memory"},
		"recurse":        {"stack_growth", "main.descend", "long-lived goroutines"},
		"reconnect":      {"setup", "main.reconnect", "Reuse the connections"},
		"commitEach":     {"io", "main.commitEach", "sync to the disk once"},
		"pixel-calls":    {"c_calls", "main.toTensor", "in mat.At"},
		"pixel-garbage":  {"garbage", "main.toTensor", "Pix slice"},
		"pointer-check":  {"pointer_check", "main.bind", "(main.go:27)"},
		"pool-miss":      {"pool_miss", "main.newStaging", "the pool was empty"},
		"pointer-cache":  {"garbage", "main.prepare", "help the GC mark"},
		"held-pause":     {"long_copy", "main.copyPiece", "runtime.Gosched"},
		"late-return":    {"cpus", "main.compress", "of their time to the Go runtime"},

		"roundTrip":        {"overlap", "main.roundTrip", "jpeg.Encode (67%) and jpeg.Decode (33%)"},
		"many-helpers":     {"parallelize", "main.augment", "is that main.augment"},
		"fetch-loop":       {"io", "main.fetch", "waited for the network 100 times"},
		"command-loop":     {"io", "main.probe", "waited for another process"},
		"semaphore":        {"held_slot", "main.download", "Of 6 goroutines, only about 1 worked"},
		"slow-start":       {"io", "main.readHeader", "Start-up took 86.7%"},
		"between-launches": {"overlap", "main.chooseToken", "whose causes and places are estimates"},
		"ticking-batcher":  {"timer", "main.tickingBatcher", "waited for a timer 59 times"},
		"queue-worker":     {"setup", "main.compilePattern", "call regexp.MustCompile once"},
		"camera":           {"paced", "main.capture", "Nothing, if 60 a second"},
		"frame-limiter":    {"paced", "main.frameLimiter", "Nothing, if 100 a second"},
	} {
		t.Run(name, func(t *testing.T) { wantFirst(t, recorded(t, name), c.kind, c.function, c.says) })
	}
}

func recorded(t *testing.T, name string) *Findings {
	return analyzeFile(t, "testdata/remedies/"+name+".json.gz", DefaultMinGap)
}

func TestNothingToFix(t *testing.T) {
	for _, f := range []*Findings{recorded(t, "prefetched"), analyzeFile(t, testenv.Export(t, "gcstall-fixed-stacks"), DefaultMinGap)} {
		if v := f.Verdict; len(v.Remedies) > 0 || v.Lead[1] != "The GPU is the limit, and there is nothing to fix." {
			t.Errorf("got %s %v, want nothing to fix", v, v.Remedies)
		}
	}
}

func TestNoAdviceOnASleepThatMayBeTheWork(t *testing.T) {
	v := recorded(t, "other-name").Verdict
	if notes := strings.Join(v.Notes, " "); len(v.Remedies) > 0 || !strings.Contains(notes, "may stand for a GPU's work") {
		t.Errorf("got %v and the notes %q, want no remedy and a note on --between", v.Remedies, notes)
	}
}

func TestNoAdviceOnAMinorRange(t *testing.T) {
	if f := recorded(t, "minor-region"); f.Focus != "rank" || len(f.Verdict.Remedies) > 0 {
		t.Errorf("got %v about %q, want no remedy for rank", f.Verdict.Remedies, f.Focus)
	}
}

func TestNoVerdictOnMicroseconds(t *testing.T) {
	if v := recorded(t, "momentary").Verdict; len(v.Remedies) > 0 || v.Place.Frame != nil {
		t.Errorf("got %s %v, want no place and no remedy", v, v.Remedies)
	}
}

func TestPointersAreWhatIsKeptAlive(t *testing.T) {
	const want = "Store what main.fill (main.go:26) keeps alive without pointers"
	if got := fmt.Sprint(recorded(t, "pointer-cache").Verdict.Remedies); !strings.Contains(got, want) {
		t.Errorf("got %s, want %q in it", got, want)
	}
}

func TestManualHasEveryKind(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/remedies.md")
	sources, _ := filepath.Glob("advice/*.go")
	if err != nil || len(sources) == 0 {
		t.Fatal(err, sources)
	}
	for _, path := range sources {
		source, _ := os.ReadFile(path)
		for _, kind := range regexp.MustCompile(`(?:\t\{|wait\{|[kK]ind(?:, w.effort)?:? =? ?|collectLess\()"([a-z_]+)"[,\n]`).FindAllSubmatch(source, -1) {
			if !bytes.Contains(page, []byte("`"+string(kind[1])+"`")) {
				t.Errorf("docs/reference/remedies.md lacks the kind %s", kind[1])
			}
		}
	}
}
