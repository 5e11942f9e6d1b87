package render

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

func unchanged(*model.Report) {}

// The profile and the JSON's sites hold the report's time, to the nanosecond, with stacks or without.
func TestTotalsAgree(t *testing.T) {
	for _, name := range []string{"lines", "two-processes", "finalizer", "gcstall"} {
		f := findings(t, name, unchanged)
		var encoded, document bytes.Buffer
		AsPprof(f.Profile, f.Verdict).Write(&encoded)
		p, err := pprof.Parse(&encoded)
		if err != nil {
			t.Fatal(err)
		}
		byLeaf, byLabel, bySite := map[string]int64{}, map[string]int64{}, map[string]int64{}
		var gpu, wantGPU int64
		for _, s := range p.Sample {
			byLeaf[s.Location[0].Line[0].Function.Name] += s.Value[0]
			byLabel[strings.Join(s.Label["cause"], "")] += s.Value[0]
			gpu += s.Value[1]
		}
		for _, p := range f.Report.Processes {
			for w := range p.Work.All {
				wantGPU += w.Len()
			}
		}
		if gpu != wantGPU {
			t.Errorf("%s: got %d ns of GPU time, want %d", name, gpu, wantGPU)
		}
		JSON(&document, f)
		var parsed struct{ Sites []jsonSite }
		json.Unmarshal(document.Bytes(), &parsed)
		for _, s := range parsed.Sites {
			bySite[s.Cause] += s.Time
		}
		for c := range profile.CauseCount {
			if key, want := c.String(), f.Of(profile.Gap).Split().By[c]; byLeaf[key] != want || byLabel[key] != want || f.HasStacks && bySite[key] != want {
				t.Errorf("%s: got %s for %d ns by leaf, %d by label and %d by site, want %d", name, c, byLeaf[key], byLabel[key], bySite[key], want)
			}
		}
	}
}

func TestGoToolPprof(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"gcstall-stacks", "gcstall-fixed-stacks"} {
		var encoded bytes.Buffer
		f := findings(t, name, unchanged)
		AsPprof(f.Profile, f.Verdict).Write(&encoded)
		os.WriteFile(filepath.Join(dir, name), encoded.Bytes(), 0o666)
	}
	os.WriteFile(filepath.Join(dir, "main.go"), []byte(strings.Repeat("\n", 55)+"theLineThatAllocates()\n"), 0o666)
	for args, want := range map[string]string{
		"-top gcstall-stacks":                                     "2.19s 82.18% assist",
		"-top -sample_index=gpu gcstall-stacks":                   "100% spin",
		"-list=main.newBatch$ gcstall-stacks":                     "56:theLineThatAllocates()",
		"-top -diff_base=gcstall-stacks gcstall-fixed-stacks":     "-2.19s",
		"-top -tagfocus=cause=running -cum -lines gcstall-stacks": "main.newBatch main.go:56",
	} {
		out := testenv.Run(t, dir, "go", append([]string{"tool", "pprof", "-unit=s"}, strings.Fields(args)...)...)
		if !strings.Contains(strings.Join(strings.Fields(out), " "), want) {
			t.Errorf("pprof %s: got\n%s\nwant %q in it", args, out, want)
		}
	}
}

func TestJSONSaysWhatItDoesNotKnow(t *testing.T) {
	var document bytes.Buffer
	JSON(&document, findings(t, "mixed", unchanged))
	for _, want := range []string{`"gc_share": null`, `"overhead": null`, `"allocated_bytes": null`, `"sites": []`, `"idle_share": 0.95`} {
		if !strings.Contains(document.String(), want) {
			t.Errorf("got %.2000s\nwant %s in it", &document, want)
		}
	}
}

func TestJSONIsSafeOnATerminal(t *testing.T) {
	const text = "é\u009b\u007f\u202e\U000e0001\n"
	got, _ := Marshal(text)
	var back string
	if json.Unmarshal(got, &back); string(got) != `"é\u009b\u007f\u202e\udb40\udc01\n"` || back != text {
		t.Errorf("got %s, which reads as %q; want only the é left as it is", got, back)
	}
}
