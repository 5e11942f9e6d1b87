// Package trialtest has a machine for the tests of gonvtx prove and gonvtx tune. It has no clock, and runs nothing.
package trialtest

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/gonvtx/gonvtx/internal/tool/child"
	"github.com/gonvtx/gonvtx/internal/tool/trial"
)

// A Machine is a trial.Machine whose programs take the time that Program says.
type Machine struct {
	// Program returns a run as it would go on a quiet machine, with no limits.
	Program func(child.Command) (trial.Run, error)
	// Noise is the mean part by which a run is slower than that.
	Noise  float64
	Random *rand.Rand

	elapsed time.Duration
}

// Measure returns a run at once. Its figure is a rate: the faster the run, the higher.
func (m *Machine) Measure(_ context.Context, command child.Command, most trial.Limits) (trial.Run, error) {
	r, err := m.Program(command)
	r.Time = time.Duration(float64(r.Time) * (1 + m.Noise*m.Random.ExpFloat64()))
	r.Figure = 100 / r.Time.Seconds()
	m.elapsed += min(r.Time, most.Time)
	if r.Peak > most.Memory {
		r.Status = trial.OverMemory
	} else if r.Time > most.Time {
		r.Status = trial.TimedOut
	}
	return r, err
}

// Elapsed returns the time of all runs so far.
func (m *Machine) Elapsed() time.Duration { return m.elapsed }

// Toss tosses a coin.
func (m *Machine) Toss() bool { return m.Random.IntN(2) == 0 }
