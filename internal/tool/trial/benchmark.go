package trial

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/tool/build"
	"github.com/gonvtx/gonvtx/internal/tool/profile"
)

// RecognizeBenchmark sets the job and the metric up for a Go benchmark, if the arguments ask for one.
func RecognizeBenchmark(p *profile.Job, metric *Metric) {
	at := slices.IndexFunc(p.Args, build.IsBenchFlag)
	if at < 0 {
		return
	}
	// A program may have a flag -bench of its own. Only a test binary takes -test.bench.
	p.Tests = mayHaveTests(p.Targets[0])
	if !p.Tests && !strings.Contains(p.Args[at], "test.bench") {
		return
	}
	// A benchmark runs for the same time however fast it is.
	if metric.IsTime() {
		metric.Pattern = benchmarkTime
	}
	p.Args = append([]string{"-test.run=^$"}, p.Args...) // a later -run replaces this one
}

// mayHaveTests reports whether target is a folder with test files, or an import path.
func mayHaveTests(target string) bool {
	if _, err := os.Stat(target); err != nil {
		return strings.Contains(filepath.ToSlash(target), "/")
	}
	entries, _ := os.ReadDir(target)
	isTest := func(entry os.DirEntry) bool { return strings.HasSuffix(entry.Name(), "_test.go") }
	return slices.ContainsFunc(entries, isTest)
}
