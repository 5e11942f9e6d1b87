package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// Advice is one remedy, applied to one place.
type Advice struct {
	Kind string // a word that stays the same when the text is reworded
	Text string // the change, and then the evidence
	// Saves is the time at stake, as it was measured. The change can gain less, or more.
	Saves int64
	// Env holds the variables to set, such as GOGC, if the remedy is a setting.
	Env map[string]string

	stake    string  // Saves as a sentence
	step     string  // the change in one sentence
	function string  // that it is about
	site     string  // that function, with its line and its caller
	gain     float64 // the part of the time that it is likely to gain, by which advice is ordered
}

func (a Advice) String() string { return strings.TrimSpace(a.Text + " " + a.stake) }

// Parts returns the change in one sentence, and the rest of String.
func (a Advice) Parts() (step, rest string) {
	return a.step, strings.TrimSpace(strings.TrimPrefix(a.String(), a.step))
}

// Brief is the change and what is at stake, without the evidence.
func (a Advice) Brief() string { return a.step + " " + a.stake }

// A finding is the evidence for a remedy at one place.
type finding struct {
	at    *culprit // nil if the remedy is about no one place
	stake int64    // the time that was measured
	// gain is the time that the change would remove if it worked in full. If it is 0, that is all of stake.
	gain  float64
	facts facts
	// isBusyTime says that the GPU was busy for the stake, and not idle.
	isBusyTime bool
}

// facts holds the words that take the place of the names in braces in a remedy's text.
type facts map[string]string

func (f facts) fill(text string) string {
	var pairs []string
	for name, value := range f {
		pairs = append(pairs, "{"+name+"}", value)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// An adviser finds the evidence for remedies in a focus.
type adviser struct {
	*focus
	mechanisms []mechanismCost
	stages     []stage
	cCalls     []finding // the functions that make many small C calls
	handOffs   []finding // the time that went to passing small items between goroutines
	// crowd reads every wait of the run, so it does that once, and only if it is asked.
	crowd func() *crowd
}

const (
	// maxAdvice is as many changes as anyone makes before profiling again.
	maxAdvice = 6
	// worthASecondStep is the part of the first advice's gain from which it names the next one too.
	worthASecondStep = 1.0 / 3
)

func (f *Findings) advise() {
	var all []Advice
	for _, s := range f.focuses() {
		all = append(all, s.advise()...)
	}
	slices.SortStableFunc(all, func(a, b Advice) int { return cmp.Compare(b.gain, a.gain) })
	for _, advice := range all {
		isRepeat := slices.ContainsFunc(f.Advice, func(earlier Advice) bool {
			return earlier.Kind == advice.Kind && earlier.function == advice.function
		})
		// gonvtx tune tries every setting, however far down it is.
		if !isRepeat && (len(f.Advice) < maxAdvice || advice.Env != nil) {
			f.Advice = append(f.Advice, advice)
		}
	}
	if len(f.Advice) > 1 && f.Advice[1].gain >= worthASecondStep*f.Advice[0].gain {
		step := f.Advice[1].step
		if first, second := f.Advice[0], f.Advice[1]; first.function != "" && first.site == second.site {
			step = strings.Replace(step, second.site, ShortName(second.function), 1)
		}
		f.Advice[0].stake += " As a second step, " + strings.ToLower(step[:1]) + step[1:]
	}
}

func (s *focus) advise() (advice []Advice) {
	a := &adviser{focus: s}
	a.crowd = sync.OnceValue(a.findCrowd)
	a.mechanisms = a.findMechanisms(remedies)
	a.stages = a.findStages()
	a.cCalls = a.findCCalls()
	a.handOffs = a.findHandOffs()
	for i := range remedies {
		r := &remedies[i]
		for _, found := range r.evidence(a, r) {
			advice = append(advice, a.write(r, found))
		}
	}
	return advice
}

func (a *adviser) write(r *remedy, found finding) Advice {
	all := facts{"site": found.at.name(), "cycles": words.Count(a.heap.Cycles, "cycle")}
	for name, value := range found.facts {
		all[name] = value
	}
	step, _, _ := strings.Cut(r.change, ". ")
	advice := Advice{
		Kind:  r.kind,
		Text:  all.fill(r.change + " " + r.because),
		Saves: found.stake,
		stake: a.stakeSentence(found),
		step:  all.fill(strings.TrimSuffix(step, ".") + "."),
		gain:  a.weight * r.ease * cmp.Or(found.gain, float64(found.stake)) / float64(max(a.span, 1)),
	}
	if found.at != nil {
		advice.function = found.at.Function()
		advice.site = found.at.name()
	}
	if found.at != nil && a.isAfterTheLimit(found.at) {
		advice.gain *= little
	}
	if r.setting != "" {
		advice.Env = map[string]string{r.setting: all["value"]}
	}
	return advice
}

func (a *adviser) stakeSentence(found finding) string {
	amount, share := words.Duration(found.stake), words.Percent(found.stake, a.span)
	switch {
	case a.device == nil:
		return fmt.Sprintf("At stake: %s (%s of the time inside %q).", amount, share, a.findings.Request.Name)
	case found.isBusyTime:
		return fmt.Sprintf("At stake: %s of the GPU's time (%s).", amount, share)
	}
	return fmt.Sprintf("At stake: %s idle (%s of the GPU's time).", amount, share)
}
