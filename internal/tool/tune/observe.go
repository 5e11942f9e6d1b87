package tune

import (
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/advice"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/sys"
	"github.com/gonvtx/gonvtx/internal/tool/trial"
)

// An observation is what the profiled run says about the program.
type observation struct {
	// The settings in force. gcPercent is negative if the GC is off, and memoryLimit is 0 if there is none.
	gcPercent   int
	memoryLimit uint64
	maxProcs    int
	cpus        int // that the program may use

	collects    bool   // allocation started GC cycles
	live        uint64 // the heap that a cycle leaves
	allocated   uint64 // in the whole run, or 0 if that is unknown
	waitsForCPU bool   // goroutines waited for a P

	advised    []*advice.Remedy // the report's settings
	codeAdvice []string         // its other advice
	run        trial.Run        // the profiled one; it is zero if that failed
}

// guess stands in for a profile, with what the environment and the peak memory of a plain run say.
func guess(peak uint64) *observation {
	cpus := usableCPUs(runtime.NumCPU(), int(sys.ThisContainer().MilliCPUs))
	p := &observation{gcPercent: defaultGCPercent, maxProcs: runtime.GOMAXPROCS(0), cpus: cpus, waitsForCPU: true}
	// This command has the program's environment, so its own runtime has read the same variables.
	if percent, err := strconv.Atoi(os.Getenv(gcPercentVariable)); err == nil {
		p.gcPercent = percent
	} else if os.Getenv(gcPercentVariable) == "off" {
		p.gcPercent = -1
	}
	p.memoryLimit, _ = capture.ParseSize(os.Getenv(limitVariable))
	p.collects = true
	p.live = peak * 100 / uint64(100+max(p.gcPercent, 0))
	return p
}

func usableCPUs(cpus, containerMilliCPUs int) int {
	if containerMilliCPUs > 0 {
		return min(cpus, (containerMilliCPUs+999)/1000)
	}
	return cpus
}

// worthMorePs is the share of the run that goroutines must wait for a P before more Ps are tried.
// Every program waits a little, since waking a P takes time.
const worthMorePs = 0.02

// read takes what the findings know, and leaves the rest as it was guessed.
func (p *observation) read(profiled trial.Profiled) {
	p.run = profiled.Run
	f := profiled.Findings
	for _, remedy := range f.Verdict.Remedies {
		if len(remedy.Env) > 0 {
			p.advised = append(p.advised, remedy)
		} else {
			p.codeAdvice = append(p.codeAdvice, remedy.String())
		}
	}
	heap := f.Subject().Heap
	s := heap.Settings
	if s == nil {
		return
	}
	p.gcPercent, p.memoryLimit, p.maxProcs = s.GCPercent, s.MemoryLimit, heap.MaxProcs
	p.cpus = usableCPUs(s.CPUs, s.ContainerMilliCPUs)
	p.collects, p.live, p.allocated = heap.Cycles > heap.Forced, heap.Live, f.Allocated()
	var waited int64
	for _, g := range f.StalledRoles() {
		waited += g.Lost.By[profile.Runnable] + g.Lost.By[profile.RunnableGC]
	}
	p.waitsForCPU = time.Duration(waited).Seconds() >= worthMorePs*p.run.Time.Seconds()
}
