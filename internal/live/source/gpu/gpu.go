package gpu

import (
	"errors"
	"fmt"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// An Output takes a source's records. One goroutine at a time calls it.
type Output interface {
	// Write takes a record, which is good until Write returns.
	Write(*event.GPURecord)
	// Flush passes on the records that Write has held back.
	Flush()
}

// A Library is a copy of CUPTI that works with the driver.
type Library struct {
	Path string
	// Release is the CUDA release that it came with, as in "12.6".
	Release string

	version int // of its API
}

// HowToGet tells a user where CUPTI comes from.
const HowToGet = "install the CUDA toolkit, conda-forge's cuda-cupti, or pip's nvidia-cuda-cupti " +
	"(nvidia-cuda-cupti-cu12 for CUDA 12), or set GO_NVTX_GPU to the path of a libcupti"

var (
	// ErrNoDriver says that this machine has no CUDA driver.
	ErrNoDriver = errors.New("there is no CUDA driver (libcuda.so.1)")
	// ErrNoCgo says that this build cannot load libraries.
	ErrNoCgo = errors.New("loading CUPTI needs a build with CGO_ENABLED=1 for Linux on amd64 or arm64")
	// ErrLate is the result of a Stop that CUPTI did not answer.
	ErrLate = errors.New("the profile is incomplete: gave up waiting for CUPTI's last records")

	errNoCopy = errors.New("no libcupti was found that works with this driver")
)

// warn tells the user why the recording will have no GPU work.
func warn(why error) { sys.Warn("GPU work is not recorded: " + why.Error()) }

// giveUp tells the user, and the reader of the recording too.
func giveUp(out Output, why error) {
	if errors.Is(why, errNoCopy) {
		why = fmt.Errorf("%w; %s", why, HowToGet)
	}
	warn(why)
	now := sys.Now()
	out.Write(&event.GPURecord{Kind: event.GPUUnavailable, Start: now, End: now, Name: why.Error()})
	out.Flush()
}
