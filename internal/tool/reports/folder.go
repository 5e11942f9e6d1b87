package reports

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/baseline"
	"github.com/gonvtx/gonvtx/internal/analysis/diff"
	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/analysis/runs"
)

// reportName matches the names of the files that a folder's runs are read from. It leaves out hidden files,
// such as locks and the "._" files that macOS puts into archives.
var reportName = regexp.MustCompile(`^([^.].*)\.(nsys-rep|sqlite|json)(\.gz)?$`)

// InFolder returns the reports in a folder, in order of name. It goes by the names alone.
func InFolder(folder string) (paths []string, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if !entry.IsDir() && reportName.MatchString(entry.Name()) {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths, err
}

// childStem matches the name, without its ending, of the recording of a process that another started.
var childStem = regexp.MustCompile(`^(.*)\.(\d+)(-\d+)?$`)

func stemOf(path string) string { return reportName.FindStringSubmatch(filepath.Base(path))[1] }

// groupRuns returns the reports of each run, that of its first process leading.
// Files that differ only in their ending, such as a report and its export, count once.
func groupRuns(paths []string) (groups [][]string) {
	byStem := map[string]string{}
	for _, path := range paths {
		// JSON beside another file of the same name was written from that file, and holds less.
		if other, ok := byStem[stemOf(path)]; !ok || strings.Contains(filepath.Base(other), ".json") {
			byStem[stemOf(path)] = path
		}
	}
	children := map[string][]string{}
	var firsts []string
	for stem, path := range byStem {
		if match := childStem.FindStringSubmatch(stem); match != nil && byStem[match[1]] != "" {
			children[match[1]] = append(children[match[1]], path)
		} else {
			firsts = append(firsts, path)
		}
	}
	for _, path := range slices.Sorted(slices.Values(firsts)) {
		groups = append(groups, append([]string{path}, slices.Sorted(slices.Values(children[stemOf(path)]))...))
	}
	return groups
}

// childrenOf returns the recordings beside a report that the processes which it started wrote.
func childrenOf(path string) (children []string) {
	paths, _ := InFolder(filepath.Dir(path))
	if !slices.Contains(paths, filepath.Clean(path)) {
		return nil
	}
	first, ok := load.HeaderOf(path)
	for _, other := range paths {
		match := childStem.FindStringSubmatch(stemOf(other))
		if !ok || match == nil || match[1] != stemOf(path) {
			continue
		}
		// A user may number runs in the same way, and an earlier run may have left its files.
		if h, ok := load.HeaderOf(other); ok && fmt.Sprint(h.PID) == match[2] && h.Start.After(first.Start) {
			children = append(children, other)
		}
	}
	return children
}

// Side reads one side of a comparison: a report, the JSON of gonvtx stalls, or a folder of either.
func (r Reader) Side(ctx context.Context, path string) (*diff.Side, error) {
	groups := [][]string{append([]string{path}, childrenOf(path)...)}
	if info, err := os.Stat(path); err == nil && info.IsDir() && path != load.Stdin {
		paths, err := InFolder(path)
		if err != nil {
			return nil, err
		}
		if len(paths) == 0 {
			return nil, fmt.Errorf("%s holds no .nsys-rep, .sqlite or .json file; gonvtx profile --count N -o %[1]s fills it", path)
		}
		groups = groupRuns(paths)
	}
	var all []runs.Run
	for _, group := range groups {
		run, err := r.processes(ctx, group)
		if err != nil {
			return nil, err
		}
		all = append(all, run)
	}
	return diff.NewSide(load.Name(path), all...)
}

// processes reads the reports of one run, or their baselines.
func (r Reader) processes(ctx context.Context, paths []string) (run runs.Run, _ error) {
	if len(paths) > 1 && !slices.ContainsFunc(paths, func(path string) bool { return !load.IsReport(path) }) {
		defer debug.FreeOSMemory() // or these reports would stay while the next one grows
		return r.together(ctx, paths, ignore)
	}
	for _, path := range paths {
		report, err := r.reportOrBaseline(ctx, path)
		if err != nil {
			return nil, err
		}
		run = append(run, report)
	}
	return run, nil
}

func (r Reader) reportOrBaseline(ctx context.Context, path string) (report *runs.Report, _ error) {
	defer debug.FreeOSMemory() // or this report would stay while the next one grows
	r.findings = func(in io.Reader) (err error) {
		report, err = baseline.Read(load.Name(path), in, r.Options)
		return err
	}
	f, err := r.Analyze(ctx, path)
	if errors.Is(err, load.ErrFindings) {
		return report, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Report.Store.Close()
	return runs.NewReport(load.Name(path), f), nil
}
