package gpu

import "github.com/gonvtx/gonvtx/internal/event"

// A graphJoiner joins a graph's work to its launch where CUPTI fails to. Before
// CUDA 13.1 Update 1, their correlations can be wrong in any capture but a process's
// first. All launches of a graph would then pass for one, and the gaps between
// them for gaps inside the graph.
//
// CUPTI writes the work of a launch just before the launch's own record. So work
// whose correlation cannot be right gets a new one, and so does the next graph
// launch in its buffer. Correlations that can be right are left alone.
type graphJoiner struct {
	// stale is the newest correlation of earlier captures, or 0, and newest that of any so far.
	stale, newest uint32
	lastCall      uint32 // the correlation of the buffer's latest call, as CUPTI gave it
	pending       uint32 // the new correlation of work whose launch is still to come, or 0
	made          uint32 // how many new ones there have been
}

// isNewer compares two correlations, which wrap around.
func isNewer(a, b uint32) bool { return int32(a-b) > 0 }

// beginCapture must be called before each capture's records.
func (j *graphJoiner) beginCapture() { *j = graphJoiner{stale: j.newest, newest: j.newest} }

// endBuffer says that the next record has nothing to do with the last.
func (j *graphJoiner) endBuffer() { j.lastCall, j.pending = 0, 0 }

func (j *graphJoiner) noteWork(r *event.GPURecord) {
	isStale := j.stale != 0 && !isNewer(r.Correlation, j.stale)
	if r.Graph == 0 || r.Correlation != 0 && r.Correlation != j.lastCall && !isStale {
		return
	}
	if j.pending == 0 {
		// No capture lasts until CUPTI's own have come half way round.
		j.made++
		j.pending = j.stale + 1<<31 + j.made
	}
	r.Correlation = j.pending
}

func (j *graphJoiner) noteCall(role callRole, r *event.GPURecord) {
	j.lastCall = r.Correlation
	if r.Correlation != 0 && (j.newest == 0 || isNewer(r.Correlation, j.newest)) {
		j.newest = r.Correlation
	}
	if role == launchesGraph && j.pending != 0 {
		r.Correlation, j.pending = j.pending, 0
	}
}
