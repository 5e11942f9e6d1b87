//go:build linux && cgo

package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// repeatedExport returns the export of gcstall on a GPU, with every column,
// repeated in time up to that many kernels. Each brings two CUDA calls, two
// ranges, an alloc mark and its share of the runtime's other events.
func repeatedExport(b *testing.B, kernels int) string {
	path := testenv.Export(b, "gcstall-wide")
	for _, table := range []string{"CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_RUNTIME", "NVTX_EVENTS"} {
		shifted := testenv.SQL(b, path, fmt.Sprintf(`SELECT group_concat('"' || name || '"' || CASE WHEN name IN ('start', 'end') THEN ' + n * 5000000000'
			WHEN name = 'correlationId' THEN ' + n * 10000' ELSE '' END) FROM pragma_table_info('%s')`, table))
		testenv.SQL(b, path, fmt.Sprintf(`PRAGMA journal_mode = off; PRAGMA synchronous = off; CREATE TEMP TABLE once AS SELECT * FROM %[1]s;
			WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < %[2]d)
			INSERT INTO %[1]s SELECT %[3]s FROM copies CROSS JOIN once`, table, kernels/2000-1, shifted))
	}
	return path
}

// recording returns a run of gcstall with very short kernels, two ranges to each.
func recording(b *testing.B, kernels int) string {
	path := filepath.Join(b.TempDir(), "run.json")
	testenv.Run(b, "", "env", "GO_NVTX_CALLBACKS=all", "GO_NVTX_OUTPUT="+path, "GO_NVTX_OUTPUT_LIMIT=off",
		goProgram(b, "../examples/gcstall"), "-fixed", "-kernel=2us", fmt.Sprint("-steps=", kernels))
	return path
}

// BenchmarkStalls times the whole command. Its largest input takes 8 GB of disk.
func BenchmarkStalls(b *testing.B) {
	command := goProgram(b, "../cmd/gonvtx")
	for _, input := range []struct {
		name string
		make func(*testing.B, int) string
	}{{"export", repeatedExport}, {"recording", recording}} {
		var first [3]float64
		for _, kernels := range []int{1_000_000, 10_000_000} {
			b.Run(fmt.Sprint(input.name, "/", kernels), func(b *testing.B) {
				path := input.make(b, kernels)
				syscall.Sync() // or writing it would be timed too
				var seconds, mebibytes, user []float64
				for range *rounds {
					cmd, start := exec.Command(command, "stalls", path), time.Now()
					if out, err := cmd.CombinedOutput(); err != nil {
						b.Fatalf("%v\n%s", err, out)
					}
					seconds = append(seconds, time.Since(start).Seconds())
					mebibytes = append(mebibytes, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024)
					user = append(user, cmd.ProcessState.UserTime().Seconds())
				}
				figures := [3]float64{median(seconds), median(mebibytes), median(user)}
				if first[0] == 0 {
					first = figures
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(figures[0], "s")
				b.ReportMetric(figures[1], "MiB")
				b.ReportMetric(figures[0]/first[0], "time/first")
				b.ReportMetric(figures[1]/first[1], "memory/first")
				b.ReportMetric(figures[2]/first[2], "user-cpu/first")
			})
		}
	}
}
