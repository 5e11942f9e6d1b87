package doctor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/tool/export"
	"github.com/gonvtx/gonvtx/internal/tool/nsys"
	"github.com/gonvtx/gonvtx/nvtx"
)

// ProbeCommand is the hidden subcommand that must call Probe.
const ProbeCommand = "doctor-probe"

// The probe's ranges. One is in the report for each thing that works.
const (
	probeLive     = "live"
	probeDeferred = "deferred"
	probeCounters = "counters"
)

// Probe uses each feature of the tool that it runs under.
func Probe() error {
	if err := nvtx.Activate(); err != nil {
		return err
	}
	defer gonvtx.Shutdown()
	d, began := nvtx.NewDomain("doctor"), time.Now()
	d.Start(probeLive).End()
	d.RangeAt(began, time.Now(), probeDeferred)
	if capture.NewDomain("doctor").NewCounter("counter").Works() {
		d.Start(probeCounters).End()
	}
	return nil
}

// try runs this very program under the tool, and reads the report.
func try(ctx context.Context, tool nsys.Tool) []Check {
	r, err := runProbe(ctx, tool)
	if err != nil {
		return []Check{{"  NVTX", err.Error(), "build gonvtx with cgo, unset NVTX_DISABLE, or " + nsys.HowToGet}}
	}
	has := func(name string) bool {
		return slices.ContainsFunc(r.Processes, func(p *model.Process) bool {
			for a := range p.Ranges.All {
				if r.Names[a.Name] == name {
					return true
				}
			}
			return false
		})
	}
	check := func(name string, works bool, without, fix string) Check {
		if works {
			return Check{Name: name, Found: "yes"}
		}
		return Check{name, "no: " + without, fix}
	}
	saved := slices.ContainsFunc(r.Processes, func(p *model.Process) bool { return p.Shutdown })
	return []Check{
		check("  NVTX", has(probeLive), "annotations do not reach the report", nsys.HowToGet),
		check("  saved at exit", saved, "reports lose their last events", "end the capture before the program exits (nsys --duration or --capture-range)"),
		check("  deferred events", has(probeDeferred), "GC times are approximate, and gaps get no cause", "install nsys 2025.2 or later"),
		check("  counters", has(probeCounters), "there are no heap graphs", "install nsys 2025.1 or later"),
	}
}

func runProbe(ctx context.Context, tool nsys.Tool) (*model.Report, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "gonvtx-doctor-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for try := 1; ; try++ {
		path, err := recordProbe(ctx, tool, self, dir)
		if err == nil {
			return load.File(ctx, path, load.Options{Export: export.Exporter{Nsys: tool.Path}.Export})
		}
		_, statErr := os.Stat(path)
		if try == nsys.StartTries || statErr == nil || ctx.Err() != nil {
			return nil, err
		}
	}
}

// recordProbe returns the path that it gave nsys for the report, whether or not the run failed.
func recordProbe(ctx context.Context, tool nsys.Tool, self, dir string) (path string, err error) {
	cmd := exec.CommandContext(ctx, tool.Path, "profile", "--trace=nvtx", "--sample=none", "--cpuctxsw=none", "--output=probe", self, ProbeCommand)
	cmd.Dir, cmd.WaitDelay = dir, 200*time.Millisecond
	cmd.Env = append(cmd.Environ(), "GO_NVTX_CALLBACKS=", "GO_NVTX_OUTPUT=")
	out, _ := cmd.CombinedOutput()
	path = filepath.Join(dir, "probe.nsys-rep")
	if _, err := os.Stat(path); err != nil || !cmd.ProcessState.Success() {
		return path, fmt.Errorf("a trial run failed: %s", nsys.LastLines(out, 6))
	}
	return path, nil
}
