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

// recordJob records one run of a job with that percentage of its work.
func recordJob(b *testing.B, program, job, percent, output string) {
	cmd := exec.Command(program, job, percent)
	cmd.Env = append(os.Environ(), "GO_NVTX_CALLBACKS=all", "GO_NVTX_OUTPUT="+output)
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

// changeBetween returns the word for what gonvtx diff finds, which is empty if it cannot tell.
func changeBetween(b *testing.B, command, before, after string) string {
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

// compareJobs compares each job with itself and with a larger one, once a round. It reports how
// often gonvtx diff finds that change, and how often it finds one where there is none.
func compareJobs(b *testing.B, jobs []string, runs int, largerPercent string) {
	command, program := jobsProgram(b)
	for _, job := range jobs {
		b.Run(job, func(b *testing.B) {
			record := func(percent string) (folder string) {
				folder = b.TempDir()
				for number := range runs {
					recordJob(b, program, job, percent, filepath.Join(folder, fmt.Sprint("run-", number, ".json")))
				}
				return folder
			}
			var found, invented float64
			for range *rounds {
				same, before, larger := record("100"), record("100"), record(largerPercent)
				if changeBetween(b, command, before, larger) == "worse" {
					found++
				}
				if got := changeBetween(b, command, same, before); got == "better" || got == "worse" {
					invented++
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(100*found/float64(*rounds), "%-found")
			b.ReportMetric(100*invented/float64(*rounds), "%-invented")
		})
	}
}

// BenchmarkDiff has five runs a side, and a change of a tenth.
func BenchmarkDiff(b *testing.B) {
	compareJobs(b, []string{"decode", "trees", "index", "compress", "hash"}, 5, "110")
}

// BenchmarkDiffOfSingleRuns has one run a side, and a threefold change. The rules for single
// runs were tried out on the jobs of BenchmarkDiff, so only these others are evidence.
func BenchmarkDiffOfSingleRuns(b *testing.B) {
	compareJobs(b, []string{"convert", "cache", "tokenize", "rank", "journal"}, 1, "300")
}
