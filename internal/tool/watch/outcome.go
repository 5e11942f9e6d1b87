package watch

// An outcome says how a window went. Its name is a label's value, so none may change.
type outcome string

const (
	ok         outcome = "ok"
	noWork     outcome = "no_work"
	distorted  outcome = "distorted"
	incomplete outcome = "incomplete"
	noGPU      outcome = "no_gpu"
	busy       outcome = "busy"
	failed     outcome = "failed"
)

// outcomes is in order from the best to the worst.
var outcomes = []outcome{ok, noWork, distorted, incomplete, noGPU, busy, failed}
