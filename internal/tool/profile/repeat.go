package profile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/gonvtx/gonvtx/internal/analysis/ranks"
	"github.com/gonvtx/gonvtx/internal/analysis/runs"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/tool/reports"
	"github.com/gonvtx/gonvtx/internal/tool/run"
)

// repeatedReport matches the files that repeat writes: the reports, those of
// the program's child processes, and the wall profiles.
var repeatedReport = regexp.MustCompile(`^run-\d+\.`)

// repeat profiles the program Count times, into one folder. It stops at the first run that fails.
func (j *Job) repeat(ctx context.Context, p *Program) (Result, error) {
	folder, older, err := j.chooseFolder(p.target.name)
	if err != nil {
		return Result{}, err
	}
	if err := p.Build(ctx); err != nil {
		return Result{}, err
	}
	// Old and new runs must not mix, so after a failure the folder is as it was.
	aside, isWhole := run.Aside{}, false
	defer func() {
		if !isWhole && len(aside) == len(older) && len(older) > 0 {
			for _, path := range runFiles(folder) {
				os.Remove(path)
			}
			j.Console.Say("%s keeps its older runs", shellWord(folder))
		}
		aside.Settle(func(string) bool { return isWhole })
	}()
	for _, path := range older {
		if err := aside.Add(path); err != nil {
			return Result{}, err
		}
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return Result{}, err
	}
	j.announceTool(p)
	rewind := run.Rewinder(os.Stdin, j.Console)
	var all runs.Run
	for number := 1; number <= j.Count; number++ {
		rewind()
		j.Console.Say("run %d of %d", number, j.Count)
		result, err := j.recordOneOfMany(ctx, p, folder, number)
		if err == nil && result.Status == 0 {
			err = ctx.Err()
		}
		if err != nil || result.Status != 0 || result.Summary == nil {
			j.Console.Say("stopped at run %d of %d", number, j.Count)
			return result, err
		}
		all = append(all, result.Summary.Run()...)
		if f := result.Summary.Findings; f != nil {
			f.Report.Store.Close()
		}
	}
	isWhole = true
	j.Console.Say("%s holds %s; to compare them with others: gonvtx diff %[1]s OTHER",
		shellWord(folder), words.Count(j.Count, "run"))
	return Result{Summary: &reports.Summary{Job: ranks.Of(all)}}, nil
}

// recordOneOfMany prints the findings of the last run only, since the others would say the same.
func (j *Job) recordOneOfMany(ctx context.Context, p *Program, folder string, number int) (Result, error) {
	report, err := p.Reserve(filepath.Join(folder, fmt.Sprint("run-", number)))
	if err != nil {
		return Result{}, err
	}
	defer report.Release()
	read := j.readQuietly
	if number == j.Count {
		read = j.announce
	}
	result, err := j.record(ctx, p.NewRun(report), read)
	if p.GiveUpNsys(err) {
		report.Release()
		return j.recordOneOfMany(ctx, p, folder, number)
	}
	return result, err
}

// chooseFolder returns where the reports go, and the files there that Force replaces.
// Reports of an earlier version of the program must not stay, because gonvtx diff would count them.
func (j *Job) chooseFolder(program string) (folder string, older []string, err error) {
	if j.Output == "" {
		return freeName("gonvtx-" + program), nil, nil
	}
	held, err := reports.InFolder(j.Output)
	if errors.Is(err, fs.ErrNotExist) {
		return j.Output, nil, nil
	} else if err != nil {
		return "", nil, fmt.Errorf("--count writes into a folder: %w", err)
	}
	for _, path := range held {
		if !repeatedReport.MatchString(filepath.Base(path)) {
			return "", nil, fmt.Errorf("gonvtx diff would take %s for one of the runs; choose another folder with -o",
				path)
		}
	}
	if len(held) > 0 && !j.Force {
		return "", nil, fmt.Errorf("%s holds runs already; choose another folder with -o, "+
			"or pass --force to replace them",
			j.Output)
	}
	if j.Force {
		older = runFiles(j.Output)
	}
	return j.Output, older, nil
}

// runFiles returns the files in folder that repeat wrote.
func runFiles(folder string) (paths []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if repeatedReport.MatchString(entry.Name()) {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}

// freeName numbers name, if a file or folder has it.
func freeName(name string) string {
	free := name
	for number := 2; ; number++ {
		if _, err := os.Lstat(free); err != nil {
			return free
		}
		free = fmt.Sprintf("%s-%d", name, number)
	}
}
