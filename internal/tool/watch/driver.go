package watch

import (
	"context"
	"maps"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/internal/tool/child"
)

// A state is what is known of a device on which a window recorded no work.
type state uint8

const (
	inDoubt state = iota
	atRest
	atWork
)

const (
	// driverPatience is many times what nvidia-smi takes while a program holds the GPU open.
	driverPatience = 5 * time.Second
	// workingPercent is the least utilisation that shows long work, which keeps the figure at 100.
	// A lower one can be another program's, or that of work which began after the window.
	workingPercent = 90
)

// driverStates is what the driver says of each GPU, by its UUID.
type driverStates map[string]state

// askDriver returns nothing where there is no nvidia-smi. The driver's figures are of up to the last second.
func askDriver(ctx context.Context) driverStates {
	ctx, cancel := context.WithTimeout(ctx, driverPatience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "nvidia-smi", "--query-gpu=uuid,utilization.gpu", "--format=csv,noheader,nounits")
	cmd.WaitDelay = time.Second
	output, err := child.Output(cmd)
	if err != nil {
		return nil
	}
	return parseStates(string(output))
}

func parseStates(table string) driverStates {
	states := driverStates{}
	for line := range strings.Lines(table) {
		name, figure, _ := strings.Cut(line, ",")
		uuid, isGPU := strings.CutPrefix(name, "GPU-")
		switch percent, err := strconv.Atoi(strings.TrimSpace(figure)); {
		case !isGPU:
		case err == nil && percent == 0:
			states[uuid] = atRest
		case err == nil && percent >= workingPercent:
			states[uuid] = atWork
		default: // a GPU that is split by MIG has no figure
			states[uuid] = inDoubt
		}
	}
	return states
}

// ofAll returns the state that all of the machine's GPUs have, if they agree.
func (d driverStates) ofAll() state {
	states := slices.Compact(slices.Collect(maps.Values(d)))
	if len(states) != 1 {
		return inDoubt
	}
	return states[0]
}
