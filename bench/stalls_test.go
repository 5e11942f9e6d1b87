//go:build linux && cgo

package bench

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// lastRelease is the commit that benchmarks compare with. They need a clone that has it.
const lastRelease = "aa31d20"

// releasedProgram builds a package, named from the module's root, as it was in lastRelease.
func releasedProgram(b *testing.B, pkg string) string {
	return built(b, filepath.Base(pkg)+"-"+lastRelease, func(out string) []string {
		dir := b.TempDir()
		archive := filepath.Join(dir, "source.tar")
		testenv.Run(b, testenv.Root(), "git", "archive", "-o", archive, lastRelease)
		testenv.Run(b, dir, "tar", "-xf", archive)
		return []string{"go", "build", "-C", dir, "-o", out, pkg}
	})
}

// repeatedExport returns the export of a GPU run with the rows that match a
// condition repeated, that many nanoseconds apart, until there are that many copies.
func repeatedExport(b *testing.B, fixture, condition string, apart int64, copies int) string {
	const shiftedColumns = `SELECT group_concat('"' || name || '"' || CASE WHEN name IN ('start', 'end') THEN ' + n * %d'
		WHEN name = 'correlationId' THEN ' + n * 10000' ELSE '' END) FROM pragma_table_info('%s')`
	const repeat = `PRAGMA journal_mode = off; PRAGMA synchronous = off;
		CREATE TEMP TABLE once AS SELECT * FROM %[1]s WHERE %[2]s;
		WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < %[3]d)
		INSERT INTO %[1]s SELECT %[4]s FROM copies CROSS JOIN once`
	path := testenv.Export(b, fixture)
	for _, table := range []string{"CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_RUNTIME", "NVTX_EVENTS"} {
		columns := testenv.SQL(b, path, fmt.Sprintf(shiftedColumns, apart, table))
		testenv.SQL(b, path, fmt.Sprintf(repeat, table, condition, copies-1, columns))
	}
	return path
}

// gapHeavy is gcstall, with every column. Each kernel brings two CUDA calls, two
// ranges and an alloc mark, and four in five follow a gap.
func gapHeavy(b *testing.B, kernels int) string {
	return repeatedExport(b, "gcstall-wide", "true", 5e9, kernels/2000)
}

// launchHeavy is 3,000 tiny kernels in 26 ms, over and over, and the marks from just after them.
func launchHeavy(b *testing.B, kernels int) string {
	return repeatedExport(b, "launch-heavy", "start BETWEEN 630.7e6 AND 656.4e6 OR start = 783433146", 25.7e6, kernels/3000)
}

// recording returns a run of gcstall with very short kernels, two ranges to each.
func recording(b *testing.B, kernels int) string {
	path := filepath.Join(b.TempDir(), "run.json")
	testenv.Run(b, "", "env", "GO_NVTX_CALLBACKS=all", "GO_NVTX_OUTPUT="+path, "GO_NVTX_OUTPUT_LIMIT=off",
		goProgram(b, "../examples/gcstall"), "-fixed", "-kernel=2us", fmt.Sprint("-steps=", kernels))
	return path
}

// manyNames returns a recording of that many ranges, each with a name of its own.
func manyNames(b *testing.B, ranges int) string {
	file, err := os.Create(filepath.Join(b.TempDir(), "run.json"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	out.WriteString(`[{"ph":"M","args":{"format":"gonvtx","version":1}}`)
	const half = ",\n" + `{"name":"request %[1]d","cat":"app","ph":"%[2]s","ts":%[3]d.000,"pid":1,"tid":1,"id":"%#[1]x"}`
	for i := 1; i <= ranges; i++ {
		fmt.Fprintf(out, half, i, "b", 10*i)
		fmt.Fprintf(out, half, i, "e", 10*i+5)
	}
	out.WriteString("]")
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
	return file.Name()
}

type cost struct{ seconds, mebibytes float64 }

// costs runs the commands in turn, round after round, and returns the medians of each.
func costs(b *testing.B, commands ...run) (all []cost) {
	syscall.Sync() // or writing the input would be timed too
	seconds, mebibytes := make([][]float64, len(commands)), make([][]float64, len(commands))
	for range *rounds {
		for i, command := range commands {
			cmd, start := exec.Command(command[0], command[1:]...), time.Now()
			if out, err := cmd.CombinedOutput(); err != nil {
				b.Fatalf("%v\n%s", err, out)
			}
			seconds[i] = append(seconds[i], time.Since(start).Seconds())
			mebibytes[i] = append(mebibytes[i], float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024)
		}
	}
	for i := range commands {
		all = append(all, cost{median(seconds[i]), median(mebibytes[i])})
	}
	return all
}

// BenchmarkStalls times the whole command against the last release's. Its largest input takes 12 GB of disk.
func BenchmarkStalls(b *testing.B) {
	command, released := goProgram(b, "../cmd/gonvtx"), releasedProgram(b, "./cmd/gonvtx")
	for _, input := range []struct {
		name  string
		make  func(*testing.B, int) string
		sizes []int
	}{
		{"gap-heavy", gapHeavy, []int{1_000_000, 10_000_000}},
		{"launch-heavy", launchHeavy, []int{1_000_000, 10_000_000}},
		{"recording", recording, []int{1_000_000, 10_000_000}},
		{"names", manyNames, []int{1_000_000}},
	} {
		var first cost
		for _, size := range input.sizes {
			b.Run(fmt.Sprint(input.name, "/", size), func(b *testing.B) {
				path := input.make(b, size)
				pprof := run{command, "stalls", "--format=pprof", "-o", filepath.Join(b.TempDir(), "run.pprof"), path}
				all := costs(b, run{released, "stalls", path}, run{command, "stalls", path}, pprof)
				before, text := all[0], all[1]
				if first == (cost{}) {
					first = text
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(text.seconds, "s")
				b.ReportMetric(before.seconds/text.seconds, "speedup")
				b.ReportMetric(text.mebibytes, "MiB")
				b.ReportMetric(all[2].mebibytes, "pprof-MiB")
				b.ReportMetric(before.mebibytes, "released-MiB")
				b.ReportMetric(text.mebibytes/first.mebibytes, "memory/first")
			})
		}
	}
}
