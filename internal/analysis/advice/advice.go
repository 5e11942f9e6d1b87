// Package advice turns the predictions of package bottleneck into remedies.
//
// A remedy needs a recorded fact: a cause, a count, a setting, or a frame of the runtime or the
// standard library. The name of anybody else's function is no fact. Each file finds one sort:
//
//   - hints.go: work that the runtime or the standard library does under a line, which can shrink;
//   - waits.go: waits that can end;
//   - stages.go: work that can overlap the GPU's, or have more goroutines;
//   - collector.go: ways to collect less.
//
// The model gives each its speedup, and so its place in the order.
package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/bottleneck"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// These kinds ask for no change.
const (
	Paced    = "paced"
	NoDemand = "no_demand"
)

// A Remedy is one change at one place.
type Remedy struct {
	Kind string // a word that stays the same when the text is reworded, since users store it
	// Step is the change in one sentence. Details says more of how, and gives the evidence.
	Step, Details string
	Expect        string // the prediction in words
	Place         profile.Place
	// Speedup is for the whole run. It is nil where the model cannot say.
	Speedup   *bottleneck.Range
	NextLimit string
	Saves     int64             // the time that was measured for its causes
	Env       map[string]string // the variables to set, if it is a setting

	effort    effort
	gain      bottleneck.Prediction
	isForGC   bool
	isForever bool // it holds whatever it gains in this run
}

// Text is the change and its evidence.
func (r *Remedy) Text() string { return strings.TrimSpace(r.Step + " " + r.Details) }

func (r *Remedy) String() string { return strings.TrimSpace(r.Text() + " " + r.Expect) }

// An effort says how much of the program a change touches.
type effort int

const (
	edit        effort = iota // a setting, or a few lines at one place
	restructure               // new goroutines, or new arrangements outside the program
	invent                    // the report knows where, but not how
)

// An adviser collects the remedies of one model.
type adviser struct {
	*bottleneck.Model
	// Several sorts of remedy start from the results of measure and chargeGarbage.
	measured, charges profile.Samples
	found             []*Remedy
}

const (
	// A change that cannot reach leastGain is not worth the trouble, and the noise of a run would hide it.
	leastGain = 1.07
	// With less of the lost time than leastStake, it is not what a reader should look at first.
	leastStake = 0.1
	// Nobody makes more than mostRemedies changes before profiling again.
	mostRemedies = 4
	// A simpler change goes first if it can save alike of the time that a harder one does in the middle of its range.
	alike = 2.0 / 3
	// One that cannot save aside of that is better judged from a new profile.
	aside = 1.0 / 3
)

// For returns the remedies of some models of one profile, in the order in which to try them.
func For(models []*bottleneck.Model) (all []*Remedy) {
	for i, m := range models {
		a := &adviser{Model: m}
		a.advise()
		for _, r := range a.inOrder() {
			isRepeat := slices.ContainsFunc(all, func(earlier *Remedy) bool {
				return earlier.Kind == r.Kind && earlier.Place.Function() == r.Place.Function()
			})
			// Beside a GPU, a request is expected to work and to wait. Only the collector has no business in it.
			isAside := i > 0 && m.Subject == bottleneck.Requests
			// The same goes for ranges that are only a small part of what the program does.
			isExpected := (isAside || m.IsMinor()) && !r.isForGC || r.Place.Samples.Mostly(m.Profile.MayBeWork)
			// gonvtx tune tries every setting, however far down it is.
			if isRepeat || isExpected || len(all) >= mostRemedies && r.Env == nil {
				continue
			}
			a.expect(r, isAside)
			all = append(all, r)
		}
	}
	return all
}

func (a *adviser) advise() {
	switch {
	case a.Source != nil:
		a.onSource()
	case a.Subject == bottleneck.Gaps && a.LacksDemand():
		a.onNoDemand()
	default:
		a.measured, a.charges = a.measure(), a.chargeGarbage()
		a.onHints()
		a.onWaits()
		a.onCollector()
		a.onStages()
		a.onOwnCode()
	}
}

// add takes a remedy's words as a change, whose first sentence must stand alone, and its evidence. {site} is the place.
func (a *adviser) add(r Remedy, change, evidence string) {
	step, more, _ := strings.Cut(change, ". ")
	fill := strings.NewReplacer("{site}", r.Place.String(), "the GPU", "the "+a.Profile.DeviceWord()).Replace
	r.Step = fill(strings.TrimSuffix(step, ".") + ".")
	r.Details = strings.TrimSpace(fill(more) + " " + evidence)
	isWorthIt := r.gain.Subject.High >= leastGain && (a.Fits || profile.Ratio(r.Saves, a.Lost.Time()) >= leastStake)
	if r.isForever || isWorthIt && !a.isHealthy(&r) {
		a.found = append(a.found, &r)
	}
}

// isHealthy reports whether the GPU is the limit already. Only a change to the GPU's own work can gain then.
func (a *adviser) isHealthy(r *Remedy) bool {
	return a.Subject == bottleneck.Gaps && profile.Ratio(a.Busy(), a.Length) >= nearlyAll && r.Place.Samples.Main().Kind != profile.Work
}

// saved returns the part of the time that a speedup saves.
func saved(speedup float64) float64 { return 1 - 1/max(speedup, 1) }

// middle returns the part of the time that a remedy saves in the middle of its range.
func (r *Remedy) middle() float64 { return saved(r.gain.Subject.Middle()) }

// likely returns the part that it can be counted on to save. A change that has yet to be invented may not be found.
func (r *Remedy) likely() float64 {
	if r.effort == invent {
		return saved(r.gain.Subject.Low)
	}
	return r.middle()
}

// inOrder puts the largest likely gain first, but lets a simpler change go before a harder one that gains alike.
func (a *adviser) inOrder() (ordered []*Remedy) {
	left := a.found
	slices.SortStableFunc(left, func(x, y *Remedy) int { return cmp.Compare(y.likely(), x.likely()) })
	if len(left) > 0 {
		least := aside * left[0].likely()
		left = slices.DeleteFunc(left, func(r *Remedy) bool { return !r.isForever && r.Env == nil && saved(r.gain.Subject.High) < least })
	}
	for len(left) > 0 {
		next := 0
		for i, r := range left {
			if r.effort < left[next].effort && saved(r.gain.Subject.High) >= alike*left[0].middle() {
				next = i
			}
		}
		r := left[next]
		// To say that a function should do less adds nothing to saying how.
		isSaid := r.effort == invent && slices.ContainsFunc(ordered, func(earlier *Remedy) bool {
			return earlier.effort == edit && earlier.Place.Function() == r.Place.Function()
		})
		if !isSaid {
			ordered = append(ordered, r)
		}
		left = slices.Delete(left, next, next+1)
	}
	return ordered
}

func (a *adviser) expect(r *Remedy, isAside bool) {
	switch {
	case r.Kind == Paced || r.Kind == NoDemand:
		return
	case !a.Fits:
		r.Expect = "gonvtx cannot predict the gain, because its model does not reproduce this run."
		return
	}
	r.NextLimit = a.name(r.gain.Next)
	what := "the speed"
	if a.Subject == bottleneck.Requests {
		what = fmt.Sprintf("the speed inside %q", a.Profile.Focus)
	} else if a.IsServer() {
		what = "the requests a second, if clients are waiting"
	}
	r.Expect = fmt.Sprintf("Expect %s times %s.", Times(r.gain.Run), what)
	// With less than a quarter between them, the two figures tell the same story.
	if a.Subject == bottleneck.Gaps && r.gain.Subject.High > 1.25*r.gain.Run.High {
		r.Expect += fmt.Sprintf(" The steady work is only a part of this run, so a longer one gains more, up to %.1f times.", r.gain.Subject.High)
	}
	r.Expect += fmt.Sprintf(" After that, the limit is %s.", r.NextLimit)
	if !isAside {
		r.Speedup = &r.gain.Run
	}
}

// Times formats a speedup, as in "2.1 to 2.4".
func Times(r bottleneck.Range) string {
	if r.High < 1.5 {
		return fmt.Sprintf("%.2f to %.2f", r.Low, r.High)
	}
	return fmt.Sprintf("%.1f to %.1f", r.Low, r.High)
}

// name completes "the limit is".
func (a *adviser) name(limit bottleneck.Limit) string {
	switch {
	case limit.Kind == bottleneck.ByCPUs:
		return "the number of CPUs"
	case a.Subject == bottleneck.StartUp:
		return "the rest of the run"
	case limit.Kind == bottleneck.ByGPU:
		return "the " + a.Profile.DeviceWord()
	case limit.Samples.Mostly((*profile.Sample).AwaitsDemand):
		return "the rate of requests"
	case limit.Samples.Mostly(a.IsLaunching):
		return "the cost of launching"
	}
	function := cmp.Or(profile.ShortName(a.Profile.PlaceOf(limit.Samples).Function()), "the rest of the code")
	if limit.Kind == bottleneck.ByTurns && a.Subject == bottleneck.Gaps {
		return function + ", which takes turns with the " + a.Profile.DeviceWord()
	}
	return function
}

// measure returns the samples that say where the time goes: those of each stage, and the rest of the gaps.
func (a *adviser) measure() profile.Samples {
	all := a.Lost.Where(func(s *profile.Sample) bool { return a.StageOf(s) == nil })
	for _, st := range a.Stages {
		all = append(all, st.Samples()...)
	}
	return all
}

// whole turns a test for samples into a removal's share.
func whole(match func(*profile.Sample) bool) func(*profile.Sample) float64 {
	return func(s *profile.Sample) float64 {
		if match(s) {
			return 1
		}
		return 0
	}
}

// The low end of a removal's range. Nobody can tell how much of some code will go, so it is half.
// What goes by deleting a call is nearly all: the rest is for whatever takes its place.
const half, nearlyAll = 0.5, profile.NearlyAll
