package coverage

import (
	"fmt"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

// noteCUPTI says what the recorder did not see of the GPU.
func (f *checker) noteCUPTI() {
	for _, p := range f.Processes {
		prefix := ""
		if len(f.Processes) > 1 {
			prefix = fmt.Sprintf("Process %d: ", p.PID)
		}
		if p.GPUUnavailable != "" {
			f.note("%sThe program uses CUDA, and its GPU work was not recorded: %s.", prefix, p.GPUUnavailable)
			// Ranges that the user named as the work need no GPU.
			f.Complete = f.Complete && f.Profile.Between != profile.DefaultBetween && f.Profile.Between != ""
		}
		var unseen, span int64
		for _, d := range f.Devices {
			if d.Process == p {
				unseen += d.Unseen
				span += d.Span.Len()
			}
		}
		reasons, isFault := f.gpuLosses(p.Process)
		// Every window ends with work under way, and a moment at either end is always unseen.
		isMuch := profile.Ratio(unseen, span) >= leastUnseen
		f.Complete = f.Complete && !isFault && !isMuch
		switch {
		case reasons == "" && isMuch:
			reasons = "The recording ends before all of the GPU's work was written"
		case reasons == "":
			continue
		}
		if unseen == 0 {
			f.note("%s%s. That is outside the time that was analysed.", prefix, reasons)
			continue
		}
		f.note("%s%s. So %s (%s of the GPU's time) is left out, and counts as neither idle nor busy.",
			prefix, reasons, words.Duration(unseen), words.Percent(unseen, span))
	}
}

// gpuLosses counts the records that are missing from the window, in a sentence without its full stop.
// isFault is false if they are only work that the end of the capture cut off.
func (f *checker) gpuLosses(p *model.Process) (reasons string, isFault bool) {
	counts := map[string]int{}
	for _, loss := range p.GPULosses {
		if !loss.Touches(f.Window) {
			continue
		}
		if loss.Reason != event.GPULostUnfinished && loss.Reason != event.GPULostUntraced {
			loss.Reason = event.GPULostDropped // a later release may know of more reasons
		}
		counts[loss.Reason] += max(loss.Count, 1)
	}
	var sentences []string
	if n := counts[event.GPULostDropped]; n > 0 {
		sentences = append(sentences, "CUPTI dropped at least "+words.Count(n, "record"))
	}
	if n := counts[event.GPULostUntraced]; n > 0 {
		sentences = append(sentences, "CUPTI left out "+words.Count(n, "kernel")+" that the program launched")
	}
	isFault = len(sentences) > 0
	if n := counts[event.GPULostUnfinished]; n > 0 {
		sentences = append(sentences, "The capture ended before "+words.Count(n, "piece")+" of GPU work had finished")
	}
	return strings.Join(sentences, ". "), isFault
}
