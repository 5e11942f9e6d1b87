//go:build linux

package main

import (
	"database/sql"
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

func TestParseShare(t *testing.T) {
	for text, want := range map[string]float64{"5%": 0.05, " 0.5 % ": 0.005, "0": 0, "100%": 1, "5": -1, "0.05": -1, "-1%": -1, "101%": -1, "NaN%": -1, "%": -1} {
		if got, err := parseShare(text); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}

// repeated returns the export of gcstall on a GPU, repeated in time up to that
// many kernels. Each brings two CUDA calls, two ranges, an alloc mark and its
// share of the runtime's other events.
func repeated(b *testing.B, kernels int) string {
	path := testenv.Export(b, "gcstall")
	db, err := sql.Open("sqlite", path+"?_pragma=journal_mode(off)&_pragma=synchronous(off)")
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	const later = `start + n * 5000000000, "end" + n * 5000000000`
	for table, rest := range map[string]string{
		"CUPTI_ACTIVITY_KIND_KERNEL":  "deviceId, contextId, correlationId + n * 10000, globalPid, shortName",
		"CUPTI_ACTIVITY_KIND_RUNTIME": "globalTid, correlationId + n * 10000, nameId",
		"NVTX_EVENTS":                 "eventType, globalTid, domainId, textId, text, category, uint64Value, jsonText",
	} {
		if _, err := db.Exec(fmt.Sprintf(`CREATE TEMP TABLE once AS SELECT * FROM %[1]s;
			WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < %[2]d)
			INSERT INTO %[1]s SELECT %[3]s, %[4]s FROM copies CROSS JOIN once; DROP TABLE once`, table, kernels/2000-1, later, rest)); err != nil {
			b.Fatal(err)
		}
	}
	return path
}

func BenchmarkStalls(b *testing.B) {
	command := filepath.Join(b.TempDir(), "gonvtx")
	testenv.Run(b, "", "go", "build", "-o", command, ".")
	var seconds, mebibytes float64 // for a million
	for _, kernels := range []int{1_000_000, 10_000_000} {
		b.Run(fmt.Sprint(kernels), func(b *testing.B) {
			cmd := exec.Command(command, "stalls", repeated(b, kernels))
			start := time.Now()
			if out, err := cmd.CombinedOutput(); err != nil {
				b.Fatalf("%v\n%s", err, out)
			}
			elapsed, peak := time.Since(start).Seconds(), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(elapsed, "s")
			b.ReportMetric(peak, "MiB")
			if seconds == 0 {
				seconds, mebibytes = elapsed, peak
			}
			b.ReportMetric(elapsed/seconds, "time/first")
			b.ReportMetric(peak/mebibytes, "memory/first")
		})
	}
}
