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

	"github.com/gonvtx/gonvtx/internal/analysis/compare"
	"github.com/gonvtx/gonvtx/internal/analysis/load"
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
func groupRuns(paths []string) (runs [][]string) {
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
		runs = append(runs, append([]string{path}, slices.Sorted(slices.Values(children[stemOf(path)]))...))
	}
	return runs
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
func (r Reader) Side(ctx context.Context, path string) (*compare.Run, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() || path == load.Stdin {
		processes, err := r.processes(ctx, append([]string{path}, childrenOf(path)...))
		if err != nil {
			return nil, err
		}
		return compare.Principal(processes), nil
	}
	paths, err := InFolder(path)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s holds no .nsys-rep, .sqlite or .json file; "+
			"gonvtx profile --count N -o %[1]s fills it", path)
	}
	var runs []*compare.Run
	for _, group := range groupRuns(paths) {
		processes, err := r.processes(ctx, group)
		if err != nil {
			return nil, err
		}
		runs = append(runs, compare.Principal(processes))
	}
	return compare.Pool(path, runs)
}

// processes reads the reports of one run.
func (r Reader) processes(ctx context.Context, paths []string) ([]*compare.Run, error) {
	if len(paths) > 1 {
		return r.together(ctx, paths, ignore)
	}
	run, err := r.runOrBaseline(ctx, paths[0])
	return []*compare.Run{run}, err
}

func (r Reader) runOrBaseline(ctx context.Context, path string) (run *compare.Run, _ error) {
	defer debug.FreeOSMemory() // or this report would stay while the next one grows
	r.findings = func(in io.Reader) (err error) {
		run, err = compare.ReadBaseline(load.Name(path), in, r.Options)
		return err
	}
	f, err := r.Analyze(ctx, path)
	if errors.Is(err, load.ErrFindings) {
		return run, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Report.Store.Close()
	return compare.NewRun(load.Name(path), f), nil
}
