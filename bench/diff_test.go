//go:build linux && cgo

package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// BenchmarkDiff records each job five times as it is, five times more, and five times with a tenth more
// work. It reports how often gonvtx diff finds that change, and how often it finds one where there is none.
func BenchmarkDiff(b *testing.B) {
	const runs = 5
	command, program := jobsProgram(b)
	record := func(job, percent string) (folder string) {
		folder = b.TempDir()
		for number := range runs {
			cmd := exec.Command(program, job, percent)
			output := filepath.Join(folder, fmt.Sprint("run-", number, ".json"))
			cmd.Env = append(os.Environ(), "GO_NVTX_CALLBACKS=all", "GO_NVTX_OUTPUT="+output)
			if out, err := cmd.CombinedOutput(); err != nil {
				b.Fatalf("%s: %v\n%s", cmd, err, out)
			}
		}
		return folder
	}
	change := func(before, after string) string {
		var result struct{ Change, Verdict string }
		out, err := exec.Command(command, "diff", "--format=json", before, after).Output()
		if err == nil {
			err = json.Unmarshal(out, &result)
		}
		if err != nil {
			b.Fatal(err)
		}
		b.Logf("%.170s", result.Verdict)
		return result.Change
	}
	for _, job := range []string{"decode", "trees", "index", "compress", "hash"} {
		b.Run(job, func(b *testing.B) {
			var found, invented float64
			for range *rounds {
				same, before, longer := record(job, "100"), record(job, "100"), record(job, "110")
				if change(before, longer) == "worse" {
					found++
				}
				if got := change(same, before); got == "better" || got == "worse" {
					invented++
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(100*found/float64(*rounds), "%-found")
			b.ReportMetric(100*invented/float64(*rounds), "%-invented")
		})
	}
}
