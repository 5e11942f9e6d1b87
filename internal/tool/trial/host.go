package trial

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/tool/child"
	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/nsys"
	"github.com/gonvtx/gonvtx/internal/tool/run"
)

// A Host is the Machine that this process runs on.
type Host struct {
	metric  Metric
	began   time.Time
	scratch string // a folder for the program's output and reports

	input  *os.File
	rewind func()
}

// NewHost begins a trial, in which every run gets the same input:
// standard input if that is a file, and otherwise none. The caller must call Close.
func NewHost(metric Metric, stderr *console.Console) (*Host, error) {
	h := &Host{metric: metric, began: time.Now(), input: os.Stdin, rewind: run.Rewinder(os.Stdin, stderr)}
	info, err := os.Stdin.Stat()
	if err != nil || !info.Mode().IsRegular() {
		if h.input, err = os.Open(os.DevNull); err != nil {
			return nil, err
		}
	}
	h.scratch, err = os.MkdirTemp("", "gonvtx-trial-")
	return h, err
}

// Close removes the trial's files.
func (h *Host) Close() { os.RemoveAll(h.scratch) }

// Elapsed returns the time since NewHost.
func (h *Host) Elapsed() time.Duration { return time.Since(h.began) }

// Toss tosses a fair coin.
func (h *Host) Toss() bool { return rand.IntN(2) == 0 }

// connect gives a command its input, and an empty file for its output, which the
// caller must close. Unlike a pipe, a file never makes the program wait for this process.
func (h *Host) connect(command *child.Command) (output *os.File, err error) {
	h.rewind()
	output, err = os.OpenFile(filepath.Join(h.scratch, "output"), os.O_RDWR|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	command.Stdin, command.Stdout, command.Stderr = h.input, output, output
	return output, err
}

// Measure runs a program once, with no profiler.
func (h *Host) Measure(ctx context.Context, command child.Command, most Limits) (Run, error) {
	output, err := h.connect(&command)
	if err != nil {
		return Run{}, err
	}
	defer output.Close()
	cmd := command.Cmd("GO_NVTX_", "NVTX_INJECTION64_PATH=") // those would turn the hooks on

	limited, cancel := context.WithTimeout(ctx, most.Time)
	defer cancel()
	exit, peak, err := child.Measure(limited, cmd, most.Memory)
	r := Run{Status: OK, Time: exit.Took, Peak: peak}
	switch {
	case ctx.Err() != nil:
		return r, ctx.Err()
	case err != nil:
		return r, err
	case peak > most.Memory:
		r.Status, r.Problem = OverMemory, "outgrew "+words.Bytes(most.Memory)
	case exit.Status != 0 && limited.Err() != nil:
		r.Status, r.Problem = TimedOut, "had not ended after "+words.Duration(int64(most.Time))
	case exit.Status != 0:
		r.Status, r.Problem, r.Output = Failed, fmt.Sprintf("failed (%v)", exit.Err()), lastLines(output)
	default:
		r.Figure, err = h.metric.readFrom(output)
		if err != nil {
			r.Status, r.Problem, r.Output = Failed, err.Error(), lastLines(output)
		}
	}
	return r, nil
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
