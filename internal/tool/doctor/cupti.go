package doctor

import (
	"errors"

	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/source/gpu"
)

// checkCUPTI attaches to the copy of CUPTI that the recorder would use in a program that has none loaded.
func checkCUPTI() Check {
	const name, loss = "CUPTI", "the recorder sees no GPU work: "
	config, _ := capture.Environment().Parse()
	if config.NoGPU {
		return Check{name, loss + capture.GPUVariable + " is off", "unset " + capture.GPUVariable}
	}
	library, err := gpu.Probe(config.CUPTI)
	switch {
	case errors.Is(err, gpu.ErrNoDriver):
		return Check{name, "not tried: " + err.Error(), "on a machine with a GPU, " + gpu.HowToGet}
	case errors.Is(err, gpu.ErrNoCgo):
		return Check{name, "not tried: " + err.Error(), "build gonvtx itself with cgo to have this checked"}
	case err != nil:
		return Check{name, loss + err.Error(), gpu.HowToGet}
	}
	found := library.Path + ", for CUDA " + library.Release
	return Check{Name: name, Found: found}
}
