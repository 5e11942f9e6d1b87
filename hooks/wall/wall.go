// Package wall provides the "wall" callback: a wall-clock profile of all
// goroutines, on CPU or not, taken by fgprof and written when the capture ends,
// for go tool pprof. Import it for its effect:
//
//	import _ "github.com/gonvtx/gonvtx/hooks/wall"
//
// It does nothing unless GO_NVTX_CALLBACKS includes wall. It is a package of
// its own because fgprof brings in net/http. The profile goes to
// GO_NVTX_WALL_OUTPUT, where %p is the process id; the default is
// gonvtx-wall-%p.pprof.
package wall

import (
	"cmp"
	"time"

	"github.com/felixge/fgprof"

	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// minDuration lets fgprof take a few samples. It divides by their rate, and
// panics if that rounds to zero.
const minDuration = 50 * time.Millisecond

func init() {
	capture.HasWall.Store(true)
	capture.Register(start)
}

func start(c *capture.Capture) capture.Part {
	if !c.Config.Wall {
		return capture.Part{}
	}
	// Created now, so that a bad path is reported before the run and not after.
	file, err := c.Config.File(cmp.Or(c.Config.WallOutput, "gonvtx-wall-%p.pprof")).Create()
	if err != nil {
		sys.Warn("cannot write the wall profile: " + err.Error())
		return capture.Part{}
	}
	began, stop := time.Now(), fgprof.Start(file, fgprof.FormatPprof)
	// The timeline is whole without it, so its failure is not the capture's.
	return capture.Part{Stop: func() error {
		defer func() {
			if recover() != nil {
				file.Close()
				sys.Warn("cannot write the wall profile: fgprof took too few samples")
			}
		}()
		time.Sleep(minDuration - time.Since(began))
		if err := cmp.Or(stop(), file.Close()); err != nil {
			sys.Warn("cannot write the wall profile: " + err.Error())
		}
		return nil
	}}
}
