package tune

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/tool/child"
	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/nsys"
	"github.com/gonvtx/gonvtx/internal/tool/run"
)

// A status says whether a setting's runs ended well. The words are those of the JSON.
type status string

const (
	statusOK         status = "ok"
	statusFailed     status = "failed"
	statusTimedOut   status = "timed_out"
	statusOverMemory status = "over_memory"
)

// limits are the bounds of one run.
type limits struct {
	time   time.Duration
	memory uint64
}

// A measurement is one run with no profiler.
type measurement struct {
	status  status
	problem string // completes "the program ...", unless the status is ok
	output  string // the last lines of a run that failed, after a colon
	seconds float64
	metric  float64 // 0 if the metric is the time
	peak    uint64  // resident bytes
}

// A runner runs the program with no profiler.
type runner struct {
	command child.Command
	metric  Metric
	scratch string // a folder for the program's output

	input  *os.File
	rewind func()
}

// newRunner gives every run the same input: standard input if that is a file, and otherwise none.
func newRunner(command child.Command, metric Metric, scratch string, stderr *console.Console) (*runner, error) {
	r := &runner{command: command, metric: metric, scratch: scratch, input: os.Stdin}
	r.rewind = run.Rewinder(os.Stdin, stderr)
	if info, err := os.Stdin.Stat(); err == nil && info.Mode().IsRegular() {
		return r, nil
	}
	var err error
	r.input, err = os.Open(os.DevNull)
	return r, err
}

func (r *runner) nextInput() *os.File {
	r.rewind()
	return r.input
}

// newOutput returns an empty file. Unlike a pipe, it never makes the program wait for this process.
func (r *runner) newOutput() (*os.File, error) {
	return os.OpenFile(filepath.Join(r.scratch, "output"), os.O_RDWR|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
}

// measure runs the program once. An error means that ctx ended, or that the program could not be started.
func (r *runner) measure(ctx context.Context, s setting, most limits) (measurement, error) {
	output, err := r.newOutput()
	if err != nil {
		return measurement{}, err
	}
	defer output.Close()
	command := r.command
	command.Stdin, command.Stdout, command.Stderr = r.nextInput(), output, output
	command.Env = slices.Concat(command.Env, s.assignments())
	cmd := command.Cmd("GO_NVTX_", "NVTX_INJECTION64_PATH=") // those would turn the hooks on

	limited, cancel := context.WithTimeout(ctx, most.time)
	defer cancel()
	exit, peak, err := child.Measure(limited, cmd, most.memory)
	m := measurement{status: statusOK, seconds: exit.Took.Seconds(), peak: peak}
	switch {
	case ctx.Err() != nil:
		return m, ctx.Err()
	case err != nil:
		return m, err
	case peak > most.memory:
		m.status, m.problem = statusOverMemory, "outgrew "+words.Bytes(most.memory)
	case exit.Status != 0 && limited.Err() != nil:
		m.status, m.problem = statusTimedOut, "had not ended after "+words.Duration(int64(most.time))
	case exit.Status != 0:
		m.status, m.problem, m.output = statusFailed, fmt.Sprintf("failed (%v)", exit.Err()), lastLines(output)
	default:
		m.metric, err = r.metric.readFrom(output)
		if err != nil {
			m.status, m.problem, m.output = statusFailed, err.Error(), lastLines(output)
		}
	}
	return m, nil
}

// lastLines returns the end of a run's output, to follow a sentence on its failure.
func lastLines(output *os.File) string {
	const mostBytes, mostLines = 2000, 8
	size, _ := output.Seek(0, io.SeekEnd)
	end, _ := io.ReadAll(io.NewSectionReader(output, max(size-mostBytes, 0), mostBytes))
	if len(end) == 0 {
		return ""
	}
	return "; its output ends with: " + nsys.LastLines(end, mostLines)
}
