package bottleneck

import (
	"cmp"
	"math"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A Subject is the time that a model is about.
type Subject uint8

const (
	Gaps     Subject = iota // the steady state of the most idle device
	StartUp                 // the time before that
	Requests                // the inside of the ranges that the profile has in focus
)

// A Model is one subject of a profile, as stages and bounds.
type Model struct {
	Subject Subject
	Profile *profile.Profile
	Process *profile.Process
	Heap    *profile.Heap
	Length  int64
	// Lost is the part of Length in which the GPU waited. Own is all that the goroutines did, and Work what the GPU did.
	Lost, Own, Work profile.Samples
	Steps           int
	Stages          []*Stage
	// Source is the waits by which a steady source sets the pace, if one does.
	Source profile.Samples
	// Limit is what bounds the run as it is.
	Limit Limit
	// Fits is false if the largest bound is far from Length, so that the model has missed something.
	Fits bool

	others     int64           // the time of the rest of the run, which no move changes
	unevenness float64         // of the steps
	background map[string]bool // the roles that only take CPUs from the stages
	launchers  map[*event.Frame]bool
	loop       map[string]bool
	// tracerShares has the part of each function's own time that was Go's tracer's.
	tracerShares map[*profile.Sample]float64
}

// Of returns a model of each subject that gets advice, the most important first.
func Of(p *profile.Profile) (models []*Model) {
	isAboutRequests := p.IsAboutFocus && !p.FocusIsWork()
	gpu := p
	if isAboutRequests {
		gpu = p.GPU
	}
	if gpu != nil && len(gpu.Devices) > 0 {
		gaps := ofGaps(gpu)
		// What no program can avoid, or what has no place, does not make start-up the subject.
		up := ofStartUp(gpu)
		placed := up.Lost.Where(func(s *profile.Sample) bool { return s.Frame != nil && s.Basis != profile.Between }).Time()
		if placed > gpu.Span.Len()-gpu.Of(profile.BeforeWork).Time()-gpu.Stalled().StartUp.Len() && !gaps.IsServer() {
			models = append(models, up)
		}
		models = append(models, gaps)
	}
	// Ranges that the user named to stand for work get advice on their gaps alone.
	if isAboutRequests || p.Focus != "" && p.Focus != p.Between {
		models = append(models, ofRequests(p))
	}
	return models
}

func newModel(subject Subject, p *profile.Profile, phase profile.Phase) *Model {
	m := &Model{Subject: subject, Profile: p, Process: p.Subject(), loop: p.Loop(), launchers: map[*event.Frame]bool{}}
	m.Heap = &m.Process.SteadyHeap
	m.Own = m.InProcess(profile.Own).Where(profile.During(phase))
	gpu := cmp.Or(p.GPU, p)
	for _, s := range slices.Concat(gpu.Of(profile.Work), gpu.Idle().Where(profile.Because(profile.CUDAAPI))) {
		m.launchers[s.Frame] = s.Frame != nil
	}
	return m
}

func ofGaps(p *profile.Profile) *Model {
	m, d := newModel(Gaps, p, profile.Steady), p.Stalled()
	m.Length = max(d.Length-d.StartUp.Len(), 1)
	m.Lost = p.Of(profile.Gap, profile.ShortGap).Where(d.Has).Where(profile.During(profile.Steady))
	if p.FocusIsWork() {
		m.Lost = append(m.Lost, m.InProcess(profile.InRange).Where((*profile.Sample).IsDelay)...)
	}
	m.Work = p.Of(profile.Work).Where(d.Has)
	m.Steps, m.unevenness = max(d.Steps, 1), d.Unevenness
	if m.Lost.Mostly(func(s *profile.Sample) bool { return s.IsBrief }) {
		m.Steps = max(d.LaunchCount, 1)
	}
	m.findStages()
	m.findSource()
	// A server's speed is its requests a second, however long it took to start.
	if !m.IsServer() {
		m.findOthers()
	}
	m.settle()
	return m
}

func (m *Model) findOthers() {
	attaching := m.InProcess(profile.BeforeWork).Where(profile.Because(profile.Profiler)).Time()
	m.others = m.Profile.BeforeHooks + max(m.Profile.Span.Len()-m.Length-attaching, 0)
}

// driverStart is the most that it takes to load CUDA's driver and libraries. So little time in C before the first kernel is taken for that.
const driverStart = 2_000_000_000

// ofStartUp leaves out the start of CUDA itself.
func ofStartUp(p *profile.Profile) *Model {
	m := newModel(StartUp, p, profile.StartUp)
	m.Lost = m.InProcess(profile.BeforeWork, profile.Gap, profile.ShortGap).Where(profile.During(profile.StartUp))
	inC := m.Lost.Where(profile.Because(profile.Native)).Time()
	m.Lost = m.Lost.Without(func(s *profile.Sample) bool {
		return s.Cause == profile.CUDAAPI || s.Cause == profile.Profiler || s.Cause == profile.Native && p.HasWork && inC <= driverStart
	})
	m.Length, m.Steps = max(m.Lost.Time(), 1), 1
	m.findOthers()
	m.Heap = &m.Process.Heap
	m.settle()
	return m
}

func ofRequests(p *profile.Profile) *Model {
	m, r := newModel(Requests, p, profile.Steady), p.Range(p.Focus)
	m.Length, m.Steps = max(r.CPU, 1), r.Count
	// A request is meant to wait for its work on the GPU.
	m.Lost = p.Of(profile.InRange).Without(func(s *profile.Sample) bool {
		return s.Cause == profile.CUDAAPI && !s.IsPageable || s.Cause == profile.Native && m.Launches(s)
	})
	m.settle()
	return m
}

// InProcess returns the samples of those kinds from the model's process.
func (m *Model) InProcess(kinds ...profile.Kind) profile.Samples {
	return m.Profile.Of(kinds...).Where(func(s *profile.Sample) bool { return s.PID == m.Process.PID })
}

// IsMinor reports whether the subject is ranges that nobody asked about, and that take under a tenth of the program's CPU time.
func (m *Model) IsMinor() bool {
	p, costs := m.Profile, m.Process.Overhead
	isGuess := m.Subject == Requests && !p.IsAsked() && !p.Range(p.Focus).IsServed
	return isGuess && costs != nil && 10*m.Length < costs.ProcessCPU
}

// Busy returns the time in which the GPU worked.
func (m *Model) Busy() int64 { return max(m.Length-m.Lost.Time(), 0) }

// Launches reports whether a sample is at a line that calls CUDA, and not in code between launches.
func (m *Model) Launches(s *profile.Sample) bool {
	return m.launchers[s.Frame] && (s.Callee == nil || m.loop[s.Callee.Function])
}

// IsLaunching reports whether a sample's time is what it costs to hand the GPU a piece of work, and to wait for it.
func (m *Model) IsLaunching(s *profile.Sample) bool {
	// A long time in the C call that launches is the library's own work.
	isCode := s.Cause == profile.Running || s.Cause == profile.Native && (s.IsBrief || s.Kind == profile.Own)
	return s.Kind != profile.Work && (s.Cause == profile.CUDAAPI || isCode && m.Launches(s))
}

// IsServer reports whether the GPU's work comes from a server's requests.
func (m *Model) IsServer() bool {
	// Handlers that are always waiting for a worker's answer never keep the GPU waiting, and so are no stage.
	queued := m.Own.Where(func(s *profile.Sample) bool { return profile.IsHandler(s.Goroutine) && m.isHeldByStage(s) })
	return 2*queued.Time() > m.Length || slices.ContainsFunc(m.Stages, func(st *Stage) bool { return profile.IsHandler(st.Role) })
}

// misfit is how far the largest bound may be from the run's length. The bounds come from samples, and are good to a tenth or so.
const misfit = 0.25

func (m *Model) settle() {
	m.findTracerShares()
	m.Limit = m.limitAfter(move{})
	m.Fits = math.Abs(m.Limit.time/m.lengthAlone()-1) <= misfit
}

// lengthAlone returns Length without what the profiler added.
func (m *Model) lengthAlone() float64 {
	length := float64(m.Length)
	for _, s := range m.Lost {
		length -= float64(s.Time) * m.profilersShare(s)
	}
	return max(length, 1)
}

func (m *Model) profilersShare(s *profile.Sample) float64 {
	if s.Cause == profile.Profiler && s.Kind != profile.Work { // work has no cause
		return 1
	}
	return m.tracerShares[s]
}

// mostTracer bounds the tracer's part of a function: an empty C call takes five times as long under it, and nothing is slowed more.
const mostTracer = 0.8

// findTracerShares divides the tracer's time among the functions by their calls, since it charges for each call and each wait.
func (m *Model) findTracerShares() {
	m.tracerShares = map[*profile.Sample]float64{}
	if m.Process.Overhead == nil {
		return
	}
	calls, all := m.InProcess(profile.Calls), m.InProcess(profile.Own)
	events := calls.Sum().Count + all.Sum().Count
	isRunning := profile.Because(profile.Running)
	tracer, running := map[string]int64{}, map[string]int64{}
	for _, s := range calls {
		tracer[s.Owner()] += profile.Scale(m.Process.Overhead.Tracer, s.Count, events)
	}
	for _, s := range all.Where(isRunning) {
		running[s.Owner()] += s.Time
	}
	for _, s := range slices.Concat(m.Lost, m.Own).Where(isRunning) {
		if owner := s.Owner(); running[owner] > 0 {
			m.tracerShares[s] = min(profile.Ratio(tracer[owner], running[owner]), mostTracer)
		}
	}
}

// Growth returns how many times longer some samples of gaps were in the last quarter of the run than in
// the first, for the same work of the GPU. It is 0 unless they grew from each quarter to the next.
func (m *Model) Growth(samples profile.Samples) float64 {
	const quarter = profile.SliceCount / 4
	if m.Subject != Gaps || m.Steps < profile.SliceCount {
		return 0
	}
	d := m.Profile.Stalled()
	inQuarter := func(samples profile.Samples, i int) (ns int64) {
		for _, s := range samples {
			for _, part := range s.Slices[i*quarter:][:quarter] {
				ns += part
			}
		}
		return ns
	}
	idle := m.Profile.Idle().Where(d.Has)
	var paces []float64
	for i := range 4 {
		paces = append(paces, profile.Ratio(inQuarter(samples, i), d.Span.Len()/4-inQuarter(idle, i)))
	}
	if paces[0] <= 0 || !slices.IsSorted(paces) {
		return 0
	}
	return paces[3] / paces[0]
}
